"""Train the networks, and summarise each by the gLV model that is nearest to it on the data."""

from dataclasses import replace
from functools import reduce
from operator import itemgetter

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Correction, Layer
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study
from glvpinn.estimators.neural_ode import NeuralOdeSettings
from glvpinn.estimators.neural_ode.community import Community
from glvpinn.forecasting.scenario import fitted_samples
from glvpinn.hybrid.ensembles.settings import Standard
from glvpinn.hybrid.ensembles.standard import TooFewMembers, standard_ensemble
from glvpinn.hybrid.series import Series

ANY_LOSS = 1e30
FAR_OFF = (
    "The networks fit the data little better than a community that stands still. "
    "Try more adam_steps and iterations."
)
SUMMARY = (
    "The parameters are those of the gLV model nearest to the networks over the samples. "
    "Forecasts use the networks themselves."
)


def fit_neural_ode(study: Study, settings: NeuralOdeSettings, seed: int) -> Fit:
    community, blank = Community(study), Fit.without_estimate(study, "failed", "")
    model = community.model(settings.width)
    training = Standard(
        members=settings.networks,
        most_starts=2 * settings.networks,
        threshold=ANY_LOSS,
        tolerance=1e-4,
        patience=100,
        **settings.model_dump(include={"adam_steps", "iterations"}),
    )
    initial = community.starts(model, training.most_starts, seed, output_scale=0.1)
    series = community.series(blank)
    try:
        ensemble = standard_ensemble(model, series, (), training, initial=initial)
    except TooFewMembers:
        return Fit.without_estimate(study, "diverged", "Most networks blew up in training.")
    layers = community.layer(model, ensemble.parameters)
    singles = [layers.map(itemgetter(k)) for k in range(len(ensemble))]
    total = reduce(Layer.beside, singles)
    x = np.vstack([fitted_samples(blank, index) for index in range(len(study.subjects))])
    u = np.vstack([study.inputs(subject, subject.times) for subject in study.subjects])
    members = _summarised(layers, x, u)
    follows = ensemble.losses.mean() < _loss_at_rest(series) / 2
    return Fit(
        study,
        _summarised(replace(total, outputs=total.outputs / len(ensemble)), x, u),
        status="ok" if follows else "not_converged",
        sd=Parameters.from_matrix(members.as_matrix().std(axis=0, ddof=1)),
        members=members,
        warnings=(SUMMARY,) if follows else (FAR_OFF, SUMMARY),
        diagnostics={"losses": ensemble.losses.tolist(), **ensemble.facts},
    )


def _loss_at_rest(series: list[Series]) -> float:
    errors = (seen - float(s.start[name]) for s in series for name, seen in s.observed.items())
    return float(sum(np.ma.masked_invalid(error**2).mean() or 0 for error in errors))


def _summarised(network: Layer, x: Floats, u: Floats) -> Parameters:
    """Regress each taxon's rate on (1, x, u), over the samples at which it is present."""
    no_terms = np.empty((*network.biases.shape[:-1], 0, 3))
    correction = Correction((), no_terms, network, alone=True)
    rates, units = correction.rate(x.T, u.T), np.append(1, network.scales)
    linear = np.column_stack([np.ones(len(x)), x, u]) / units
    rows = [
        rates[..., taxon, there] @ np.linalg.pinv(linear[there]).T / units
        for taxon, there in enumerate(x.T > 0)
    ]
    return replace(Parameters.from_matrix(np.stack(rows, axis=-2)), correction=correction)
