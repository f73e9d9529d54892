"""The names that columns go by, and looking up the names that users type."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from glvpinn.core.lookup import look_up


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# In order of preference.
TIME = _words(
    "time t day hour hr h minute min week month year generation passage transfer measurement "
    "timepoint timestamp datetime date tag zeit jour temps tiempo dia datum"
)
SUBJECT = _words(
    "subject hostsubject mouse mice animal rat host patient participant individual person infant "
    "flask vessel reactor bioreactor chemostat microcosm mesocosm well tube culture series "
    "trajectory unit plot site lake tank donor"
)
SAMPLE = ("id", "sample")
REPLICATE = _words("replicate rep biologicalreplicate biorep repeat run trial")
GROUP = _words("group treatment condition population experiment community consortium cohort arm")
WHO = (*SUBJECT, *SAMPLE, *REPLICATE, *GROUP)
TAXON = _words("taxon taxa species strain otu asv feature organism microbe genus variable name")
VALUE = _words(
    "value abundance absoluteabundance density concentration count cfu cell od od600 biomass "
    "read relativeabundance quantity amount"
)
TOTAL = re.compile(r".*qpcr.*|(total)?(biomass|(bacterial|microbial)?load)\d*")
PERTURBATION = re.compile(
    r"(?<![a-z])(signal|perturb[a-z]*|antibiotics?|abx|drug|dose|diet|treat(ed|ment))(?![a-z])",
    re.I,
)
PROPORTION = re.compile(r"%|percent|proportion|fraction|rel(ative)?[\W_]*abund", re.IGNORECASE)
PERCENT = re.compile(r"%|percent", re.IGNORECASE)
LOGARITHM = re.compile(r"(?<![A-Za-z])([Ll]og(?![a-z])|LOG(?![A-Za-z])|(?i:ln(?![a-z\d])))")
DERIVED = re.compile(r"^total(?![a-z])|[\W_](sd|se|sem|std|stdev|error)\)?$", re.IGNORECASE)
# These name a subject in one study, and are counted in another.
LIVING = _words("host mouse mice rat animal population community culture")
# Often measured beside the taxa. Fitting one as a taxon would distort every interaction.
NOT_A_TAXON = _words(
    "ph temp temperature weight bodyweight age sex cage batch plate note comment remark index row "
    "total sum totalread totalcount totalod totalcfu totalabundance depth read librarysize "
    "od od600 dilution volume oxygen "
    "acetate butyrate propionate lactate succinate formate ethanol glucose"
)

_UNIT = re.compile(r"[(\[].*?[)\]]")
_BARE_UNIT = re.compile(r"[\W_]+(in[ _])?([km]?g|g/l|[mµu]?[lm]|(deg)?c|value|level)$", re.I)
_TIME_PHRASE = re.compile(
    r"(elapsed|sampling|sample|collection|study|experiment(al)?)(time|day|date|week|hour).*"
    r"|time(in)?(d|h|s|hrs?|mins?|secs?|(day|hour|minute|second|week|month|year)s?|elapsed)"
    r"|(time|day|hour|week|month|year)s?(since|post|after|of|from|relative).*|dpi|hpi"
)


@lru_cache(maxsize=4096)
def key(label: str) -> str:
    """A column's name without case, spacing, punctuation or a unit in brackets."""
    if label.startswith(("=", "+", "-", "@", "<")):
        return label
    return re.sub(r"[\W_]", "", _UNIT.sub("", label).casefold())


def rank(label: str, vocabulary: Sequence[str]) -> int | None:
    """The place of `label` in `vocabulary`, allowing for a plural and endings such as ID."""
    name = key(label)
    stem = re.sub(r"(?<=...)(s|id|name|number|no|nr)$", "", name)
    if vocabulary is TIME:
        # One letter is as likely a taxon: A, B, … H.
        if label == "H":
            return None
        if _TIME_PHRASE.fullmatch(name):
            return TIME.index("date" if "date" in name else "day")
        if name == "measurement":
            return None
        stem = "hr" if name == "hrs" else stem
    return next((vocabulary.index(word) for word in (name, stem) if word in vocabulary), None)


def matching(labels: Iterable[str], vocabulary: Sequence[str]) -> list[str]:
    """The labels that are in `vocabulary`, the preferred first."""
    ranks = {label: rank(label, vocabulary) for label in labels}
    found = {label: place for label, place in ranks.items() if place is not None}
    return sorted(found, key=found.__getitem__)


def is_covariate(label: str) -> bool:
    """Whether it names something else than a taxon, as 'Body weight g' and 'Blautia_sd' do."""
    bare = _BARE_UNIT.sub("", label)
    return bool(DERIVED.search(label)) or rank(bare, NOT_A_TAXON) is not None


def check_excluded(excluded: Iterable[str], choices: Sequence[str]) -> None:
    for name in excluded:
        look_up(name, choices, "--exclude", "taxon or column")


def natural(name: str) -> list[str | int]:
    """A sort key under which m2 comes before m10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
