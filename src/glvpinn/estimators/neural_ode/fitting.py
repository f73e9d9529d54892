"""Train the networks, and summarise each by the gLV model that is nearest to it on the data."""

from dataclasses import replace
from functools import reduce

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Correction, Layer
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.scenario import fitted_samples
from glvpinn.core.study import Study
from glvpinn.estimators.neural_ode import NeuralOdeSettings
from glvpinn.estimators.neural_ode.community import Community
from glvpinn.hybrid.ensembles.settings import Standard
from glvpinn.hybrid.ensembles.standard import TooFewMembers, standard_ensemble

ANY_LOSS = 1e30
SUMMARY = (
    "The parameters are those of the gLV model nearest to the networks over the samples. "
    "Forecasts use the networks themselves."
)


def fit_neural_ode(study: Study, settings: NeuralOdeSettings, seed: int) -> Fit:
    if study.duration <= 0:
        raise InputError("No subject was sampled at two different times. Rates need a series.")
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
    # Small networks start near a community that stands still, which the solver can always follow.
    initial = model.draw(training.most_starts, seed)
    initial[:, -community.taxa * (settings.width + 1) :] /= 10
    try:
        ensemble = standard_ensemble(model, community.series(blank), (), training, initial=initial)
    except TooFewMembers:
        return Fit.without_estimate(study, "diverged", "Most networks blew up in training.")
    layers = community.layer(model, ensemble.parameters)
    singles = [layers.map(lambda array, k=k: array[k]) for k in range(len(ensemble))]  # type: ignore[misc]
    total = reduce(Layer.beside, singles)
    x = np.vstack([fitted_samples(blank, index) for index in range(len(study.subjects))])
    u = np.vstack([study.inputs(subject, subject.times) for subject in study.subjects])
    members = _summarised(layers, x, u)
    return Fit(
        study,
        _summarised(replace(total, outputs=total.outputs / len(ensemble)), x, u),
        sd=Parameters.from_matrix(members.as_matrix().std(axis=0, ddof=1)),
        members=members,
        warnings=(SUMMARY,),
        diagnostics={"losses": ensemble.losses.tolist(), **ensemble.facts},
    )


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
