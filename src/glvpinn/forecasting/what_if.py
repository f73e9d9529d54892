"""The answer to a what-if question: forecasts with and without the change, and their bands."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.study import Study, Subject
from glvpinn.forecasting.forward import CEILING, Forecast, simulate_forward
from glvpinn.forecasting.scenario import Scenario, designs

if TYPE_CHECKING:
    import pandas as pd

BAND = (0.025, 0.975)
MOST_VALUES = 25_000_000


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """Draws that blow up are held at `ceiling` and stay in the bands."""

    study: Study
    scenario: Scenario
    design: Subject
    forecast: Forecast
    as_studied: Forecast | None  # the same draws without the changes, if there are any
    # (draws, times, taxa): what the changes do under each draw, in a model without noise.
    # Two noisy forecasts would differ by chance too.
    change: Floats | None
    ceiling: float
    warnings: tuple[str, ...]

    @property
    def blow_up_share(self) -> float:
        return float(self.forecast.capped.mean())

    def table(self) -> "pd.DataFrame":
        """The rows of forecast.csv: medians and 95% bands, one row a time and taxon."""
        import pandas as pd

        states = self.forecast.states
        columns = {"median": median(self.forecast)}
        columns["lower"], columns["upper"] = band(states)
        columns["measured_lower"], columns["measured_upper"] = band(self.forecast.observations)
        if self.as_studied is not None and self.change is not None:
            columns["as_studied"] = median(self.as_studied)
            columns["change"] = np.median(self.change, axis=0)
            columns["change_lower"], columns["change_upper"] = band(self.change)
        index = pd.MultiIndex.from_product(
            [self.forecast.times, self.study.taxa], names=["time", "taxon"]
        )
        return pd.DataFrame({k: cells.ravel() for k, cells in columns.items()}, index).reset_index()

    def __repr__(self) -> str:
        sizes = f"until={self.forecast.times[-1]:g}, draws={len(self.forecast.states)}"
        return f"WhatIf(subject={self.design.name!r}, {sizes}, blow_up_share={self.blow_up_share})"


def median(forecast: Forecast) -> Floats:
    """Unlike `Forecast.point`, which suits the scores, this always lies inside the band."""
    return np.median(forecast.states, axis=0)


def band(draws: Floats) -> Floats:
    """The lower and upper end of the 95% band. One draw has none."""
    if len(draws) == 1:
        return np.full((2, *draws.shape[1:]), np.nan)
    return np.quantile(draws, BAND, axis=0)


def what_if(fit: Fit, scenario: Scenario, draws: int, seed: int) -> WhatIf:
    fit.require_estimates("forecast from")
    as_studied, design = designs(fit, scenario)
    if not 1 <= draws <= (most := MOST_VALUES // design.abundances.size):
        raise InputError(f"draws: choose from 1 to {most:,} for this many taxa and times.")
    # A large inoculum is not a blow-up.
    ceiling = CEILING * fit.study.with_subjects([*fit.study.subjects, design]).largest_total
    run = partial(simulate_forward, draws=draws, seed=seed, ceiling=ceiling)
    forecast = run(fit, design)
    reference = change = None
    if scenario.changes_design:
        reference, calm = run(fit, as_studied), _without_noise(fit)
        change = run(calm, design).states - run(calm, as_studied).states
    scenario = scenario.model_copy(
        update={"subject": design.name, "until": float(forecast.times[-1])}
    )
    warnings = (*fit.warnings, *_extrapolations(fit, design))
    if scenario.changes_design and _alike(fit.study, design, as_studied):
        warnings += ("Within these times, the changes leave the design as it was studied.",)
    return WhatIf(fit.study, scenario, design, forecast, reference, change, ceiling, warnings)


def _without_noise(fit: Fit) -> Fit:
    """Offsets and time courses stay. One seed gives any two designs the same ones."""
    if (variation := fit.variation) is not None:
        variation = replace(variation, loadings=variation.loadings[..., :0])
    return replace(fit, noise=None, variation=variation)


def _alike(study: Study, first: Subject, second: Subject) -> bool:
    one, other = (study.inputs(design, design.times[:-1]) for design in (first, second))
    return np.array_equal(one, other) and np.array_equal(first.abundances, second.abundances)


def _extrapolations(fit: Fit, design: Subject) -> list[str]:
    study, warnings = fit.study, []
    if fit.draws is None and fit.members is None:
        warnings.append(f"The method '{fit.method}' gives no intervals for its parameters.")
    if unseen := int((replace(study, subjects=(design,)).informed & ~study.informed).sum()):
        warnings.append(
            f"The forecast rests on parameters that the data say nothing about ({unseen} of "
            "them), because some taxa or perturbations never met in the study."
        )
    doses = np.abs(study.inputs(design, design.times)).max(axis=0)
    warnings.extend(
        f"The dose of {name} exceeds any in the study. Its effect is taken to be proportional."
        for name, dose, largest in zip(study.perturbations, doses, study.largest_doses, strict=True)
        if dose > largest
    )
    return warnings
