"""Study F's tables: one row a method and generator, and one a fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glvpinn.studies.scored.tables import COUNTS, write_both

KEYS = ["method", "generator"]
# Each share, as its numerator and denominator.
SHARES = {
    "false_share": ("false_signs", "signs"),
    "found_share": ("links_found", "links"),
    "coverage": ("intervals_covering", "intervals"),
    "zeros_signed_share": ("zeros_signed", "zeros"),
}
TOTALS = [name for part, whole in SHARES.values() for name in (whole, part)]
SCORES = ["taxa", "subjects", "samples", *TOTALS, "missing_terms", "seconds"]


def write_tables(task_json: str, outputs: Sequence[str]) -> None:
    write_both(task_json, outputs, KEYS, SCORES, summary)


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Shares pool the counts of all simulations. A share of nothing is left empty."""
    groups = fits.groupby(KEYS, sort=False)
    totals = groups[TOTALS].sum().astype(int)
    facts = groups.agg(missing_terms_share=("missing_terms", "mean"), **COUNTS)
    shares, errors = {}, {}
    for name, (part, whole) in SHARES.items():
        shares[name] = totals[part] / totals[whole]
        # The signs of one fit go together, so the error of this ratio is taken over simulations.
        pooled = groups[part].transform("sum") / groups[whole].transform("sum")
        residuals = fits.assign(residual=fits[part] - pooled * fits[whole]).groupby(KEYS).residual
        errors[f"{name}_se"] = residuals.std() * np.sqrt(residuals.size()) / totals[whole]
    table = facts[["n", "n_failed"]].assign(**shares).join(totals)
    rest = ["n_not_converged", "missing_terms_share", "seconds", "most_seconds"]
    return table.join(facts[rest]).assign(**errors).reset_index()
