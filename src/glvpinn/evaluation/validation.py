"""Forecast held-out subjects with a method and with the baselines."""

import logging
import time
from typing import Any

import numpy as np
import pandas as pd

from glvpinn.core.fit import Fit
from glvpinn.core.seeds import derive_seed
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.method import Method, named_method
from glvpinn.estimators.run import run_method
from glvpinn.evaluation.baselines import MODEL_FREE
from glvpinn.evaluation.protocol import design_of, folds_of, score
from glvpinn.forecasting.forward import simulate_forward

log = logging.getLogger(__name__)

BASELINES = ("persistence", "mean_of_others", "no_interactions", "ridge")
COLUMNS = ("method", "subject", "log10_rmse", "relative_rmse", "coverage90")
EXTRAS = ("capped", "status", "fold", "seconds")
DRAWS = 400


def validate(study: Study, method: Method | str = "posterior", seed: int = 0) -> pd.DataFrame:
    """The scores of `method` and of the four baselines, one row a method and subject."""
    method = named_method(method) if isinstance(method, str) else method
    rivals = [rival for name, rival in baselines_for(method).items() if name != method.name]
    scores = [validate_method(study, each, seed) for each in (method, *rivals)]
    return pd.concat(scores, ignore_index=True)


def baselines_for(method: Method) -> dict[str, Method | str]:
    """Those that need no model are given by name."""
    baselines = {name: name if name in MODEL_FREE else named_method(name) for name in BASELINES}
    entry = method.as_entry()
    if "interactions" in entry:  # The method stands on the same engine.
        # Otherwise a difference in the rest of the model would pass for an effect of interactions.
        alike: dict[str, Any] = {key: entry[key] for key in ("noise", "model") if key in entry}
        baselines["no_interactions"] = named_method("no_interactions", alike)
    return baselines


def validate_method(study: Study, method: Method | str, seed: int) -> pd.DataFrame:
    """The scores of one method or baseline, one row a subject.

    `capped` is the share of draws that ran into the ceiling, and `seconds` the time of the fold's
    fit. A fit that failed has its `status`, and no scores.
    """
    if isinstance(method, str) and method not in MODEL_FREE:
        method = named_method(method)
    name = method if isinstance(method, str) else method.name
    floor, folds = study.floor, folds_of(study)
    rows = {}
    for number, fold in enumerate(folds):
        clock = time.perf_counter()
        if isinstance(method, str):
            points = [MODEL_FREE[method](subject, fold.training) for subject in fold.held_out]
            seconds = time.perf_counter() - clock
            results = [
                score(subject, point, floor) | {"capped": 0.0, "status": "ok"}
                for subject, point in zip(fold.held_out, points, strict=True)
            ]
        else:
            log.info("%s: fold %d of %d", name, number + 1, len(folds))
            fit = run_method(fold.training, method, derive_seed(seed, "fold", number))
            seconds = fit.seconds
            results = [_forecast(fit, fold.training, s, floor, seed) for s in fold.held_out]
        for subject, result in zip(fold.held_out, results, strict=True):
            labels = {"method": name, "subject": subject.name, "fold": number, "seconds": seconds}
            rows[subject.name] = labels | result
    ordered = [rows[subject.name] for subject in study.subjects]
    return pd.DataFrame(ordered, columns=[*COLUMNS, *EXTRAS])


def _forecast(
    fit: Fit, training: Study, subject: Subject, floor: float, seed: int
) -> dict[str, Any]:
    if not fit.usable:
        return {"status": fit.status}
    design = design_of(subject, training)
    forecast = simulate_forward(
        fit, design, draws=DRAWS, measured_start=True, seed=derive_seed(seed, subject.name)
    )
    if not np.isfinite(forecast.point).all():
        return {"status": "diverged"}
    observations = forecast.observations if len(forecast.observations) > 1 else None
    scores = score(subject, forecast.point, floor, observations)
    return scores | {"capped": float(forecast.capped.mean()), "status": fit.status}
