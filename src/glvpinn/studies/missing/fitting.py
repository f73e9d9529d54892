"""Fit a block of simulations, and score each fit on the series that it has not seen."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from glvpinn.core.correction import Term
from glvpinn.core.fit import Fit
from glvpinn.forecasting.forward import TINY, simulate_forward
from glvpinn.simulation.generator import ExtraTerms
from glvpinn.simulation.simulate import Simulation
from glvpinn.studies.blocks import Record, write_job
from glvpinn.studies.missing.settings import MissingTask
from glvpinn.studies.scored.fitting import Facts, scored_record

DRAWS = 200


def run_task(task_json: str, output: str) -> None:
    task = MissingTask.model_validate_json(task_json)
    write_job(output, task, records_of(task))


def records_of(task: MissingTask) -> Iterator[Record]:
    extra = task.series.generator.terms
    tell = partial(_true_terms, extra=extra) if task.told and extra else None
    return (scored_record(task, index, _scores, tell) for index in task.simulations)


def _scores(fit: Fit, simulation: Simulation) -> Facts:
    if not fit.usable:
        return {}
    searched = fit.diagnostics.get("misfit_detected") is not None
    found = search_scores(fit, simulation) if searched else {}
    return forecast_scores(fit, simulation, fit.seed) | found


def forecast_scores(fit: Fit, simulation: Simulation, seed: int) -> dict[str, float]:
    """Of the median and the 95% band, in log abundance, after the start."""
    forecasts = [simulate_forward(fit, test, draws=DRAWS, seed=seed) for test in simulation.tests]
    draws = np.log(np.hstack([forecast.states[:, 1:] for forecast in forecasts]).clip(TINY))
    truth = np.log(np.vstack([test.abundances[1:] for test in simulation.tests]))
    lower, median, upper = np.quantile(draws, [0.025, 0.5, 0.975], axis=0)
    scores = {"forecast_rmse": float(np.sqrt(np.mean((median - truth) ** 2)))}
    if len(draws) > 1:
        scores["coverage"] = float(np.mean((lower <= truth) & (truth <= upper)))
        scores["width"] = float(np.mean(upper - lower))
    return scores


def search_scores(fit: Fit, simulation: Simulation) -> dict[str, Any]:
    """Whether the best supported parts are the true terms, by name or by their taxa alone."""
    found, truth = fit.estimate.correction, simulation.truth.correction
    named, unnamed = (found.terms, found.unnamed) if found else ((), ())
    true = truth.terms if truth else ()
    scores = {
        "detected": fit.diagnostics["misfit_detected"],
        "false_terms": len(_keys(named) - _keys(true)),
    }
    if true:
        best = sorted((*named, *unnamed), key=lambda term: -term.support)[: len(true)]
        scores["taxa_found"] = {key[1:] for key in _keys(best)} == {key[1:] for key in _keys(true)}
        if true[0].form in fit.settings["library"]:
            scores["terms_found"] = _keys(best) == _keys(true)
    return scores


def _keys(terms: tuple[Term, ...] | list[Term]) -> set[tuple[str, int, frozenset[int]]]:
    return {(term.form, term.target, frozenset(term.sources)) for term in terms}


def _true_terms(simulation: Simulation, extra: ExtraTerms) -> dict[str, Any]:
    """Their forms and their taxa, for the fit that shows the limit."""
    taxa, truth = simulation.study.taxa, simulation.truth.correction
    known = [
        {
            "form": extra.form,
            "target": taxa[term.target],
            "sources": [taxa[source] for source in term.sources],
            "replaces": extra.replaces,
        }
        for term in (truth.terms if truth else ())
    ]
    return {"library": {extra.form: extra.formula}, "known_terms": known}
