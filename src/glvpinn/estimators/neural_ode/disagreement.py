"""Models that fit the data about as well as a fit does, and differ where a forecast goes."""

import logging
from dataclasses import replace

import numpy as np

from glvpinn.core.correction import Correction
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.estimators.neural_ode.community import Community
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.forecasting.scenario import Scenario, designs
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.joint import POOLED_TIMES
from glvpinn.hybrid.ensembles.mod import mod_ensemble
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.settings import Joint

log = logging.getLogger(__name__)

WIDTH = 16
SETTINGS = Joint(members=8, rounds=40, tolerance=1e-5)
MOST_TAXA, MOST_SERIES_VALUES = 30, 3000  # the work grows with the cube of the readings


def with_mod_members(fit: Fit, scenario: Scenario, seed: int) -> Fit:
    """The fit with `members` that each add a network of their own to its estimate."""
    fit.require_estimates("forecast from")
    study, estimate = fit.study, fit.estimate
    readings = sum(int(subject.observed[:POOLED_TIMES].sum()) for subject in study.subjects)
    if len(study.taxa) > MOST_TAXA or readings > MOST_SERIES_VALUES:
        raise InputError(
            f"MOD bands take at most {MOST_TAXA} taxa and {MOST_SERIES_VALUES:,} readings, of "
            f"up to {POOLED_TIMES} times a subject. This fit has {len(study.taxa)} and "
            f"{readings:,}. Fit fewer taxa or subjects."
        )
    community = Community(study)
    region, model = _visited(fit, scenario, community), community.model(WIDTH, estimate)
    log.info("Searching for models that fit the data and disagree on this forecast")
    trained = Ensemble(model, community.starts(model, 1, seed, output_scale=0), np.zeros(1), 0.0)
    try:
        ensemble = mod_ensemble(trained, community.series(fit), region, (), SETTINGS, seed)
    except InputError as error:  # Its remedies are settings that a forecast does not offer.
        raise InputError(
            "MOD bands need a fit whose equation can be solved through every series, and this "
            "one blows up or is too stiff. Use the usual bands."
        ) from error

    # Members that the fit has already keep their own disagreement.
    copies = fit.members or fit.estimate_alone().some_draws(1)
    copies = copies.map(lambda block: block[np.arange(len(ensemble)) % len(block)])
    correction = copies.correction or Correction((), np.empty((len(ensemble), 0, 3)))
    own, added = correction.network, community.layer(model, ensemble.parameters)
    correction = replace(correction, network=own.beside(added) if own else added)
    return replace(fit, members=replace(copies, correction=correction))


def _visited(fit: Fit, scenario: Scenario, community: Community) -> Region:
    """The box around the estimate's paths, with and without the scenario's changes."""
    calm = fit.estimate_alone()
    both = designs(fit, scenario)
    x = np.vstack([simulate_forward(calm, design, draws=1, seed=0).states[0] for design in both])
    u = np.vstack([fit.study.inputs(design, design.times) for design in both])
    box = Region.around(community.squashed(x, u), margin=0.1).bounds
    states = {name: (max(box[name][0], 0.0), box[name][1]) for name in list(box)[: community.taxa]}
    return Region({**box, **states})
