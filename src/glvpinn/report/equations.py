"""What a fit adds to gLV, as equations in the user's units, and the test behind them."""

from dataclasses import dataclass

from glvpinn.core.correction import Term
from glvpinn.core.fit import Fit
from glvpinn.core.formula import as_factor
from glvpinn.core.words import counted
from glvpinn.evaluation.term_table import term_table
from glvpinn.report.words import number


@dataclass(frozen=True)
class Equation:
    term: Term
    text: str
    intervals: str  # empty for a part of the network


def equations(fit: Fit) -> list[Equation]:
    """The named terms, and then the parts of the network. [A] is the abundance of A."""
    if (correction := fit.estimate.correction) is None:
        return []
    names, found = [f"[{taxon}]" for taxon in fit.study.taxa], []
    for term, row in zip(correction.terms, term_table(fit).to_dict("records"), strict=True):
        words = dict(zip(("x", "y", "own"), (names[taxon] for taxon in term.taxa), strict=True))
        words |= {"K": number(row["K"]), "L": number(row["L"]), "*": "·"}
        size = f"{'−' if row['estimate'] < 0 else '+'} {number(abs(row['estimate']))}"
        ends = [("coefficient", "lower", "upper"), *((c, f"{c}_lower", f"{c}_upper") for c in "KL")]
        intervals = ", ".join(
            f"{name} {number(row[lower])} to {number(row[upper])}"
            for name, lower, upper in ends
            if row[lower] <= row[upper]
        )
        added = f"{size} · {as_factor(term.formula, words)}"
        found.append(Equation(term, f"d log{names[term.target]}/dt = … {added}", intervals))
    for term in correction.unnamed:
        added = f"network({', '.join(names[source] for source in term.sources)})"
        found.append(Equation(term, f"d log{names[term.target]}/dt = … + {added}", ""))
    return found


def misfit_verdict(fit: Fit) -> str:
    """Empty unless the fit tested for anything beyond gLV."""
    facts = fit.diagnostics
    if facts.get("misfit_detected") is None:
        return ""
    if "misfit_p_value" not in facts:
        return "No misfit was detected: no candidate term improved on gLV."
    subjects = counted(facts["subjects_tested"], "held-out subject")
    test = f"{facts['subjects_improved']} of {subjects} (p = {number(facts['misfit_p_value'], 2)})"
    if facts["misfit_detected"]:
        return f"gLV misses something: further terms improved the prediction of {test}."
    return (
        f"No term beyond gLV is confirmed: the best candidates improved the prediction of {test}. "
        "More subjects could settle it."
    )
