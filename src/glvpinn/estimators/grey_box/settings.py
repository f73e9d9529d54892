"""What a user can tell the `grey_box` estimator."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from glvpinn.core.errors import suggest
from glvpinn.core.formula import Formula, source_count
from glvpinn.core.settings import Settings
from glvpinn.estimators.posterior.settings import PosteriorSettings

NETWORK = "network"  # the form of a part that has no name


class KnownTerm(Settings):
    """A term that is known to be there. Its size is still estimated."""

    form: str
    """A name in the library."""
    target: str
    """The taxon in whose rate it stands."""
    sources: tuple[str, ...] = ()
    """The taxa that the formula calls x and y."""
    replaces: bool = False
    """Whether the linear effects of those taxa on the target are zero."""


class GreyBoxSettings(PosteriorSettings):
    """The settings of `posterior`, and those of the search for what gLV misses."""

    library: dict[str, Formula | None] = Field({}, max_length=20)
    """Candidate terms by name, as formulas in x, y, own, K and L; null drops one."""
    network: bool = True
    """Whether a network may supply what the library cannot name."""
    most_terms: int = Field(8, ge=1, le=40)
    """The most terms and parts of the network, together."""
    paired_taxa: int = Field(12, ge=2, le=30)
    """Only this many of the most abundant taxa are tried in pairs."""
    folds: int | None = Field(None, ge=2, le=50)
    """Groups of subjects that the test holds out in turn; null is each of up to 8, or else 4."""
    false_alarms: float = Field(0.1, gt=0, le=0.5)
    """The level of that test."""
    ceiling: PositiveFloat | None = None
    """An abundance at which no taxon can grow; null is twice the largest total in the data."""
    ceiling_weight: NonNegativeFloat = 100
    """Weight of the penalty on growth at the ceiling."""
    known_terms: tuple[KnownTerm, ...] = ()
    """If given, exactly these are fitted, with no search and no test."""

    @property
    def formulas(self) -> dict[str, str]:
        return {form: formula for form, formula in self.library.items() if formula}

    @model_validator(mode="after")
    def _fits_the_library(self) -> Self:
        if NETWORK in self.library:
            raise ValueError(f"library: the name '{NETWORK}' is taken. Pick another")
        if not self.formulas and not self.network:
            raise ValueError("with no library and no network, nothing can be added to gLV")
        if len({(t.form, t.target, t.sources) for t in self.known_terms}) < len(self.known_terms):
            raise ValueError("known_terms: one is listed twice")
        for term in self.known_terms:
            if term.form not in self.formulas:
                remedy = suggest(term.form, self.formulas)
                raise ValueError(f"known_terms: the library has no '{term.form}'. {remedy}")
            if len(term.sources) != (count := source_count(self.formulas[term.form])):
                raise ValueError(f"known_terms: '{term.form}' takes {count} sources")
        return self
