"""The rows of terms.csv."""

import numpy as np
import pandas as pd

from glvpinn.core.fit import Fit
from glvpinn.core.formula import names_in

COLUMNS = ["target", "form", "source", "second_source", "estimate", "lower", "upper", "stability"]
COLUMNS += ["support", "formula", "K", "K_lower", "K_upper", "L", "L_lower", "L_upper"]


def term_table(fit: Fit) -> pd.DataFrame:
    """One row a named term, the best supported first, with 95% intervals."""
    correction, taxa, rows = fit.estimate.correction, fit.study.taxa, []
    if correction is None:
        return pd.DataFrame(columns=COLUMNS)
    values = np.full((3, *correction.values.shape), np.nan)
    values[0] = correction.values
    if fit.draws and fit.draws.correction and correction.terms:
        values[1:] = np.quantile(fit.draws.correction.values, [0.025, 0.975], axis=0)
    for term, (size, *constants) in zip(correction.terms, values.transpose(1, 2, 0), strict=True):
        sources = [*(taxa[source] for source in term.sources), "", ""][:2]
        row = [taxa[term.target], term.form, *sources, *size, term.stability, term.support]
        row.append(term.formula)
        for name, constant in zip("KL", constants, strict=True):
            row.extend(constant if name in names_in(term.formula) else [np.nan] * 3)
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)
