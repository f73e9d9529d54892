"""Simulate from a fit under the user's own design, refit, and measure coverage and power."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glvpinn.core.errors import InputError
from glvpinn.core.fit import USABLE, Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters, by_block
from glvpinn.core.seeds import derive_seed
from glvpinn.core.study import Study
from glvpinn.estimators.method import parse_method
from glvpinn.estimators.run import run_method
from glvpinn.evaluation.residuals import noise_scale
from glvpinn.evaluation.verdicts import fixed_by_settings, negligible_limits, nonlinear
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.forecasting.scenario import fitted_samples

log = logging.getLogger(__name__)

MOST_SIMULATIONS = 1000
CANDIDATES = 5  # for each simulation, since some communities blow up
BLOCKS = ("growth", "self_limitation", "interaction", "susceptibility")
MEASURES = ("coverage95", "power", "detected", "wrong_sign", "zeros_signed", "nonzero_coverage")


@dataclass(frozen=True, eq=False)
class Calibration:
    """The rows of calibration.csv and of calibration_parameters.csv."""

    summary: pd.DataFrame
    parameters: pd.DataFrame


def calibrate(fit: Fit, simulations: int = 10, seed: int = 0) -> Calibration:
    """Each simulation takes one draw as its truth, or the estimate where there are no draws."""
    fit.require_estimates("simulate from")
    if not 1 <= simulations <= MOST_SIMULATIONS:
        raise InputError(f"simulations: choose from 1 to {MOST_SIMULATIONS}, not {simulations}.")
    method = parse_method(fit.method, fit.settings)
    studies, blow_up_share = simulated_studies(fit, simulations, seed)
    scored, statuses, detections = [], [], []
    for count, (truth, study) in enumerate(studies):
        refit = run_method(study, method, derive_seed(seed, "refit", count))
        log.info("Simulation %d of %d: %s", count + 1, len(studies), refit.status)
        statuses.append(refit.status)
        detections.append(refit.diagnostics.get("misfit_detected"))
        scored.append(score(refit, truth).assign(simulation=count))
    rows = pd.concat(scored)
    summary = pd.DataFrame(_summaries(rows)).assign(
        n=len(statuses),
        n_failed=sum(status not in USABLE for status in statuses),
        n_not_converged=statuses.count("not_converged"),
        blow_up_share=blow_up_share,
    )
    if tested := [detected for detected in detections if detected is not None]:
        summary["misfit_detected"] = np.mean(tested)
    each = rows.groupby(["kind", "target", "source"], sort=False)
    parameters = each[list(MEASURES)].mean().assign(rmse=each["squared_error"].mean() ** 0.5)
    return Calibration(summary, parameters.reset_index())


def simulated_studies(
    fit: Fit, count: int, seed: int
) -> tuple[list[tuple[Parameters, Study]], float]:
    """Up to `count` truths with their data, and the share of candidates that blew up.

    The data have the times, gaps, starts, introductions and perturbations of the real ones.
    """
    truths = fit.some_draws(CANDIDATES * count)
    tries = CANDIDATES * count if fit.draws is None else len(truths.growth)
    # A forecast spaces its draws as `some_draws` does, so run k has truth k with its variation.
    source = replace(fit, members=None, noise=fit.noise or rough_noise(fit))
    subjects = fit.study.subjects
    runs = [
        simulate_forward(
            source,
            subject.with_abundances(fitted_samples(fit, index)),
            draws=tries,
            seed=derive_seed(seed, "calibration", subject.name),
        )
        for index, subject in enumerate(subjects)
    ]
    capped = np.any([run.capped for run in runs], axis=0)
    if not (sound := np.flatnonzero(~capped)).size:
        raise InputError(
            f"All {tries} simulations from this fit blow up, so it cannot stand in for the truth. "
            "Fit again with another method or fewer taxa."
        )
    studies = []
    for draw in sound[np.linspace(0, len(sound) - 1, min(count, len(sound))).astype(int)]:
        study = fit.study.with_subjects(
            s.with_abundances(np.where(np.isnan(s.abundances), np.nan, run.observations[draw]))
            for s, run in zip(subjects, runs, strict=True)
        )
        studies.append((truths.at(draw % len(truths.growth)), study))
    return studies, float(capped.mean())


def rough_noise(fit: Fit) -> Noise:
    """For a method that estimates none: the scatter of samples about their neighbours' chord."""
    study, scale = fit.study, noise_scale(fit)
    scatter = [np.empty((0, len(study.taxa)))]
    for subject in study.subjects:
        times, values = subject.times[:, None], scale(subject.readings)
        spans = times[2:] - times[:-2]
        early = np.divide(
            times[2:] - times[1:-1], spans, np.full(spans.shape, 0.5), where=spans > 0
        )
        chord = early * values[:-2] + (1 - early) * values[2:]
        scatter.append((values[1:-1] - chord) / np.sqrt(1 + early**2 + (1 - early) ** 2))
    # The median ignores the few places where the true curve bends sharply.
    levels = pd.DataFrame(np.vstack(scatter)).abs().median().to_numpy() / 0.6745
    if np.isnan(levels).all():
        raise InputError(
            f"The method '{fit.method}' estimates no noise, and series of two samples do not "
            "show it. Fit with the method 'posterior'."
        )
    levels = np.nan_to_num(levels)[None]
    if scale.floor is None:
        return Noise("additive", levels, np.zeros(len(study.taxa)), 0 * levels)
    return Noise("log", levels, scale.floor, 0 * levels)


def score(refit: Fit, truth: Parameters) -> pd.DataFrame:
    """One row a parameter. NaN marks what does not apply, such as power for a tiny effect."""
    table = refit.parameter_table()
    # Where a term beyond gLV links two taxa, their linear effect says nothing by itself.
    informed, true = by_block(refit.study.informed & ~nonlinear(truth)), truth.flat()
    matters = np.abs(true) > by_block(negligible_limits(replace(refit, estimate=truth)))
    assessed = informed & table.lower.notna() & ~by_block(fixed_by_settings(refit))
    covered = ((table.lower <= true) & (true <= table.upper)).astype(float)
    called = table.verdict.map({"positive": 1, "negative": -1}).fillna(0)
    own = (table.kind == "interaction") & (table.target == table.source)
    return table[["kind", "target", "source"]].assign(
        block=table.kind.mask(own, "self_limitation"),
        coverage95=covered.where(assessed),
        power=(called == np.sign(true)).astype(float).where(assessed & matters),
        detected=(called == np.sign(true)).astype(float).where(assessed & (true != 0)),
        wrong_sign=(called != np.sign(true)).astype(float).where(assessed & (called != 0)),
        zeros_signed=(called != 0).astype(float).where(assessed & (true == 0)),
        # Nearly every interval holds a true zero, which can hide how the real links fare.
        nonzero_coverage=covered.where(assessed & (true != 0)),
        squared_error=((table.estimate - true) ** 2).where(informed),
        squared_truth=np.where(informed & refit.usable, true**2, np.nan),
    )


def _summaries(rows: pd.DataFrame) -> Iterator[dict[str, str | float]]:
    for block in (*BLOCKS, "all"):
        if (chosen := rows if block == "all" else rows[rows.block == block]).empty:
            continue
        summary: dict[str, str | float] = {"block": block}
        for measure in MEASURES:
            # The parameters of one simulation err together, so simulations are the unit.
            totals = chosen.groupby("simulation")[measure].agg(["sum", "count"])
            summary[measure] = share = chosen[measure].mean()
            spread = (totals["sum"] - share * totals["count"]).sem(skipna=False)
            summary[f"{measure}_se"] = spread / max(totals["count"].mean(), 1e-9)
        mixed = block == "all"  # The blocks differ in their units.
        summary["rmse"] = np.nan if mixed else chosen.squared_error.mean() ** 0.5
        summary["true_rms"] = np.nan if mixed else chosen.squared_truth.mean() ** 0.5
        yield summary
