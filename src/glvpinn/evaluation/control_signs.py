"""Fit the data and their negative control, and count the signs in each."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit
from glvpinn.core.study import Study
from glvpinn.core.words import counted
from glvpinn.estimators.method import Method
from glvpinn.estimators.run import run_method
from glvpinn.evaluation.controls import control_for

log = logging.getLogger(__name__)

NO_INTERVALS = "The method gives no intervals, and so no signs to test."
TOLERATED = 0.2  # the control's signs over those of the data


@dataclass(frozen=True)
class NegativeControl:
    """Counts of interactions between taxa. Where no control was run, `note` says why."""

    control: str = "none"
    signs: int | None = None  # in the data
    pairs_tested: int | None = None  # those that the control parts; the next three count them only
    signs_tested: int | None = None
    control_signs: int | None = None
    same_signs: int | None = None  # of the data's signs, those that the control repeats
    status: str = ""
    control_status: str = ""
    note: str = ""

    def table(self) -> pd.DataFrame:
        """The one row of negative_control.csv."""
        return pd.DataFrame([vars(self)])

    def findings(self) -> list[str]:
        if self.control_signs is None or self.signs_tested is None:
            return [f"No negative control was run. {self.note}"]
        lines = [f"Negative control. {self.note} That destroys the coupling between taxa."]
        count = f"The data give {counted(self.signs or 0, 'signed interaction')}"
        if self.control_status != "ok":
            status = self.control_status.replace("_", " ")
            return [*lines, f"{count}. The control's fit is no test of them: it ended as {status}."]
        lines.append(
            f"{count}. Of the {self.pairs_tested:,} interactions that the control tests, the data "
            f"sign {self.signs_tested:,} and the control {self.control_signs:,}. "
            f"It repeats {self.same_signs:,} of the data's signs."
        )
        if self.control_signs > TOLERATED * self.signs_tested:
            lines.append("Signs arise here without any coupling. Treat the network as hypotheses.")
        elif self.signs_tested:
            lines.append("So the signs rest mostly on how the taxa move together.")
        return lines


def negative_control(study: Study, method: Method, seed: int) -> NegativeControl:
    """The data get the fit that `glvpinn fit` gives with this seed."""
    if method.as_entry().get("interactions") is False:
        return NegativeControl(note="The method holds every interaction between taxa at zero.")
    if isinstance(control := control_for(study, seed), str):
        return NegativeControl(note=control)
    log.info("Negative control: fitting all the data")
    fit = run_method(study, method, seed)
    if fit.usable and fit.draws is None:
        return NegativeControl(status=fit.status, note=NO_INTERVALS)
    if fit.status != "ok":
        note = f"The fit to all the data has no signs: it ended as {fit.status.replace('_', ' ')}."
        return NegativeControl(signs=0, status=fit.status, note=note)
    log.info("Negative control: fitting the %s data", control.kind)
    refit = run_method(control.study, method, seed)
    signs, tested = _signs(fit), control.parted
    real, false = signs[tested], _signs(refit)[tested]
    counts = (signs, tested, real, false, real * false > 0)
    total, pairs, among, in_control, same = (int(np.count_nonzero(each)) for each in counts)
    return NegativeControl(
        control.kind,
        signs=total,
        pairs_tested=pairs,
        signs_tested=among,
        control_signs=in_control,
        same_signs=same,
        status=fit.status,
        control_status=refit.status,
        note=control.description,
    )


def _signs(fit: Fit) -> Floats:
    """(target, source): +1 or −1 where an interaction between taxa has a sign, else 0."""
    table, taxa = fit.parameter_table(), len(fit.study.taxa)
    verdicts = table.verdict[table.kind == "interaction"].to_numpy().reshape(taxa, taxa)
    return ((verdicts == "positive") * 1.0 - (verdicts == "negative")) * (1 - np.eye(taxa))
