"""What a fit found, in plain sentences, for the top of the report and for the terminal."""

from glvpinn.core.fit import Fit
from glvpinn.core.words import counted, listing
from glvpinn.evaluation.stability import Stability
from glvpinn.report.effects import Effect, strongest
from glvpinn.report.equations import misfit_verdict
from glvpinn.report.intervals import Keystone
from glvpinn.report.words import exact_percent, percent

NAMED = 3
NOT_CONVERGED = "The fit has not converged. Treat every number as provisional."


def headline(fit: Fit, effects: list[Effect]) -> str:
    if not fit.usable:
        return f"The fit {fit.status}, so there are no estimates."
    between = [effect for effect in effects if effect.between_taxa]
    free = [effect for effect in between if effect.is_linear_and_free]
    if not between:
        return "With one taxon, there are no interactions between taxa to estimate."
    if not free and fit.estimate.correction:
        return "No interaction between taxa is linear."
    if not free:
        return "This fit holds every interaction between taxa at zero."
    if fit.draws is None:
        return (
            f"This method estimates {len(free):,} interactions between taxa, "
            "but cannot say which of them the data determine."
        )
    if fit.status != "ok" and fit.false_sign_rate is not None:
        return "No interaction gets a sign, because the fit has not converged."
    signed = f"{sum(effect.signed for effect in free):,} of {len(free):,}"
    small = sum(effect.verdict == "negligible" for effect in free)
    rest = f", and find {small:,} negligible" if small else ""
    kind = "linear interactions" if fit.estimate.correction else "interactions"
    return f"The data determine the sign of {signed} {kind} between taxa{rest}."


def sign_rule(fit: Fit, effects: list[Effect]) -> str:
    """What the signs in the headline are worth, or nothing where no rate governs any."""
    if fit.false_sign_rate is None or not any(e.signed and e.between_taxa for e in effects):
        return ""
    rate = exact_percent(fit.false_sign_rate)
    return f"If the model holds, at most {rate} of these signs are expected to be false."


def cautions(fit: Fit) -> list[str]:
    return [*([NOT_CONVERGED] if fit.status == "not_converged" else []), *fit.warnings]


def tally(effects: list[Effect]) -> dict[str, int]:
    """How many interactions between taxa have each verdict."""
    verdicts = [e.verdict for e in effects if e.between_taxa and e.is_linear_and_free]
    kinds = ("positive", "negative", "negligible", "undetermined")
    return {kind: verdicts.count(kind) for kind in kinds}


def findings(
    fit: Fit, effects: list[Effect], stability: Stability, keystones: list[Keystone]
) -> list[tuple[str, str]]:
    """(topic, sentence) for a fit that has estimates."""
    found = [("Beyond gLV", verdict)] if (verdict := misfit_verdict(fit)) else []
    if fit.draws is None:
        found.append(("No intervals", "Fit with the method “posterior” to get verdicts."))
    else:
        if clear := [e for e in strongest(effects) if e.between_taxa and e.signed][:NAMED]:
            claims = (
                f"{e.source} {'promotes' if e.promotes else 'inhibits'} {e.target}" for e in clear
            )
            found.append(("Strongest", "; ".join(claims) + "."))
        found.extend(
            (f"Effect of {name}", _response(name, effects)) for name in fit.study.perturbations[:6]
        )
    found.append(("Stability", _settling(fit, stability)))
    if keystones and keystones[0].first > 0:
        found.append(("Keystone", _keystone(fit, keystones[0])))
    return found


def _response(perturbation: str, effects: list[Effect]) -> str:
    own = [e for e in strongest(effects) if (e.kind, e.source) == ("susceptibility", perturbation)]
    parts = []
    for verdict, verb in (("negative", "Inhibits"), ("positive", "Promotes")):
        if names := [effect.target for effect in own if effect.verdict == verdict]:
            parts.append(f"{verb} {listing(names, NAMED)}.")
    if unknown := sum(effect.verdict == "undetermined" for effect in own):
        parts.append(f"Its effect on {counted(unknown, 'taxon', 'taxa')} is undetermined.")
    return " ".join(parts) or "Its effect on every taxon is negligible."


def _settling(fit: Fit, stability: Stability) -> str:
    whole = stability.whole
    if fit.draws is None:
        if whole.settled[0]:
            return "Left alone, the estimated community settles to a stable state."
        fate = "grows without limit" if whole.runaway[0] else "does not settle"
        return f"Left alone, the estimated community {fate}."
    settles = f"Left alone, the community settles in {percent(whole.settled.mean())} of draws"
    if whole.runaway.any():
        return f"{settles}, and grows without limit in {percent(whole.runaway.mean())}."
    return f"{settles}."


def _keystone(fit: Fit, first: Keystone) -> str:
    if fit.draws is None:
        return f"By the estimates alone, removing {first.taxon} changes the other taxa most."
    share = f"{percent(first.first)} of the draws that settle"
    if first.first < 0.5:
        return f"None stands out. {first.taxon} ranks first most often, but only in {share}."
    return f"Removing {first.taxon} changes the other taxa most in {share}."
