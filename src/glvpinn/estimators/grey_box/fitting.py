"""From a study to a `Fit`: search, test on held-out subjects, and sample the model that stands."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Term
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.formula import constant_count
from glvpinn.core.lookup import look_up
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study
from glvpinn.estimators.grey_box.ceiling import ceiling_over
from glvpinn.estimators.grey_box.library import TERM_SDS, families, term_part
from glvpinn.estimators.grey_box.misfit import FEWEST_SUBJECTS, hold_out, time_series
from glvpinn.estimators.grey_box.model import ROUNDS, Fitted
from glvpinn.estimators.grey_box.parts import CONSTANT_MEAN
from glvpinn.estimators.grey_box.search import Search
from glvpinn.estimators.grey_box.settings import GreyBoxSettings
from glvpinn.estimators.posterior.fitting import sample_around, small_matrices
from glvpinn.estimators.posterior.selection import find_peak, with_suited_course
from glvpinn.inference.search import Peak

log = logging.getLogger(__name__)

UNTESTED = (
    f"Whether gLV misses anything can only be tested with {FEWEST_SUBJECTS} or more subjects. "
    "This is the plain gLV fit."
)


def fit_grey_box(study: Study, settings: GreyBoxSettings, seed: int) -> Fit:
    known = _known_terms(study, settings)
    testable = len(time_series(study)) >= FEWEST_SUBJECTS
    with small_matrices():
        peak, model = find_peak(study, settings), None
        facts: dict[str, Any] = {"misfit_detected": None}
        if known:
            model = _told(_plain(peak, settings), known, settings)
        elif testable:
            model, facts = _tested(_plain(peak, settings), settings, seed)
        # What passed for a time course may have been the terms.
        fit = sample_around(with_suited_course(model.peak) if model else peak, settings, seed)
    warnings = fit.warnings if known or testable else (*fit.warnings, UNTESTED)
    return replace(fit, diagnostics=facts | fit.diagnostics, warnings=warnings)


def _tested(
    plain: Fitted, settings: GreyBoxSettings, seed: int
) -> tuple[Fitted | None, dict[str, Any]]:
    """The searched model if it passes the test, and the test's outcome."""
    log.info("Searching for terms beyond gLV")
    search = _search(plain, settings, seed)
    # Otherwise a part would get the credit for the rest of gLV's own climb.
    if not plain.peak.settled:
        plain = plain.climbed(plain.peak.model, plain.peak.state, ROUNDS)
    if not (model := search.run(plain)).parts:
        return None, {"misfit_detected": False}
    held_out = hold_out(plain, partial(search.run, thorough=False), settings.folds)
    passed = held_out.p_value < settings.false_alarms
    facts = {
        "misfit_detected": passed and bool((model := search.supported(model)).parts),
        "misfit_p_value": held_out.p_value,
        "subjects_tested": len(held_out.gains),
        "subjects_improved": int((held_out.gains > 0).sum()),
    }
    if not facts["misfit_detected"]:
        return None, facts
    parts = [
        replace(p, term=replace(p.term, stability=held_out.shares.get(p.term.identity, 0.0)))
        for p in model.parts
    ]
    return model.relabelled(parts), facts


def _plain(peak: Peak, settings: GreyBoxSettings) -> Fitted:
    scaled = peak.model.grid.scaled
    ceiling = ceiling_over(_states(peak), scaled, settings.ceiling, settings.ceiling_weight)
    return Fitted(peak, peak.model.prior, ceiling)


def _search(plain: Fitted, settings: GreyBoxSettings, seed: int) -> Search:
    scaled, x = plain.peak.model.grid.scaled, _states(plain.peak)
    acting = (plain.plain.knowledge.free & scaled.study.informed)[:, 1 : 1 + x.shape[1]]
    candidates = families(settings, scaled, acting, x, stream(seed, "network"))
    return Search(candidates, settings.most_terms)


def _states(peak: Peak) -> Floats:
    """(nodes, taxa): scaled abundances along the paths."""
    return np.exp(peak.state.path) * peak.model.grid.present


def _known_terms(study: Study, settings: GreyBoxSettings) -> list[Term]:
    terms = []
    for known in settings.known_terms:
        target, *sources = (
            study.taxa.index(look_up(name, study.taxa, "known_terms", "taxon"))
            for name in (known.target, *known.sources)
        )
        terms.append(Term(known.form, settings.formulas[known.form], target, tuple(sources)))
    return terms


def _told(plain: Fitted, terms: list[Term], settings: GreyBoxSettings) -> Fitted:
    x, scaled = _states(plain.peak), plain.peak.model.grid.scaled
    parts = []
    for term in terms:
        part = term_part(term, (CONSTANT_MEAN,) * constant_count(term.formula), x, scaled)
        if not 0 < part.size < np.inf:
            raise InputError(
                f"known_terms: '{term.formula}' is zero or has no value on these data."
            )
        part.sd[0] = TERM_SDS[0] * np.exp(plain.peak.state.hierarchy.log_pace)
        parts.append(part)
    # Without the linear effects, the start could be far from the data.
    model = plain.refitted(parts)
    pairs = zip(model.parts, settings.known_terms, strict=True)
    return model.refitted([replace(part, replaces=known.replaces) for part, known in pairs])
