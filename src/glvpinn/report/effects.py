"""The parameter table, with every parameter in one unit: the change in its target's growth."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.fit import Fit
from glvpinn.evaluation.verdicts import fixed_by_settings
from glvpinn.report.words import number

SIGNED = ("positive", "negative")


@dataclass(frozen=True)
class Effect:
    """A row of parameters.csv, and its place in [μ | M | ε]."""

    kind: str
    target: str
    source: str
    estimate: float
    sd: float
    lower: float
    upper: float
    p_positive: float
    verdict: str
    row: int
    column: int
    level: float  # the source's typical abundance or largest dose
    fixed: bool = False  # by the settings
    p_nonzero: float = np.nan

    @property
    def size(self) -> float:
        return self.estimate * self.level

    @property
    def between_taxa(self) -> bool:
        return self.kind == "interaction" and self.source != self.target

    @property
    def fixed_at_zero(self) -> bool:
        return self.fixed and self.upper == 0

    @property
    def is_linear_and_free(self) -> bool:
        return not self.fixed_at_zero and self.verdict != "nonlinear"

    @property
    def signed(self) -> bool:
        return self.verdict in SIGNED

    @property
    def promotes(self) -> bool:
        """By the verdict where it has one, since a few far draws can turn a mean."""
        return self.verdict == "positive" if self.signed else self.size > 0

    @property
    def statement(self) -> str:
        """The estimate in words, for tooltips."""
        interval = f" (95%: {number(self.lower)} to {number(self.upper)})"
        return (
            f"{self.source} on {self.target}: {number(self.estimate)}"
            f"{'' if np.isnan(self.lower) else interval}, {self.verdict.replace('_', ' ')}"
        )


def effects_of(fit: Fit) -> list[Effect]:
    study = fit.study
    sources = [
        ("growth", ""),
        *(("interaction", name) for name in study.taxa),
        *(("susceptibility", name) for name in study.perturbations),
    ]
    columns = {source: column for column, source in enumerate(sources)}
    rows = {name: row for row, name in enumerate(study.taxa)}
    levels = [1.0, *study.typical_abundances.tolist(), *study.largest_doses.tolist()]
    fixed, effects = fixed_by_settings(fit), []
    for entry in fit.parameter_table().to_dict("records"):
        column = columns[entry["kind"], entry["source"]]
        row = rows[entry["target"]]
        entry["fixed"] = bool(fixed[row, column])
        effects.append(Effect(**entry, row=row, column=column, level=levels[column]))
    return effects


def strongest(effects: list[Effect]) -> list[Effect]:
    """Those of known sign first, then by size."""
    return sorted(effects, key=lambda effect: (not effect.signed, -abs(effect.size)))
