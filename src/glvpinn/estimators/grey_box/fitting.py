"""From a study to a `Fit`: search, test on held-out subjects, and sample the model that stands."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from glvpinn.core.correction import Term
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.formula import constant_count
from glvpinn.core.lookup import look_up
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study
from glvpinn.estimators.grey_box.ceiling import ceiling_over
from glvpinn.estimators.grey_box.library import CONSTANT_MEAN, TERM_SDS, families, term_part
from glvpinn.estimators.grey_box.likelihood import Corrected
from glvpinn.estimators.grey_box.misfit import FEWEST_SUBJECTS, hold_out, time_series
from glvpinn.estimators.grey_box.model import Model
from glvpinn.estimators.grey_box.screening import step_states
from glvpinn.estimators.grey_box.search import Search
from glvpinn.estimators.grey_box.settings import GreyBoxSettings
from glvpinn.estimators.posterior.course import Scaled
from glvpinn.estimators.posterior.filtered import find_peak, sample_around, small_matrices
from glvpinn.estimators.posterior.old_selection import Candidate

log = logging.getLogger(__name__)

DRAWS = 400  # of a model with parts, whose gradients are several times slower
UNTESTED = (
    f"Whether gLV misses anything can only be tested with {FEWEST_SUBJECTS} or more subjects. "
    "This is the plain gLV fit."
)


def fit_grey_box(study: Study, settings: GreyBoxSettings, seed: int) -> Fit:
    known = _known_terms(study, settings)
    testable = len(time_series(study)) >= FEWEST_SUBJECTS
    with small_matrices():
        peak, model = find_peak(study, settings), None
        scaled = peak.likelihood.scaled
        facts: dict[str, Any] = {"misfit_detected": None}
        if known:
            model = _told(_plain(peak, settings, scaled), known, settings)
        elif testable:
            model, facts = _tested(peak, settings, seed)
        if model:
            peak = replace(peak, likelihood=model.likelihood, prior=model.prior, point=model.point)
            if settings.sampler == "short":
                settings = settings.model_copy(update={"draws": settings.draws or DRAWS})
        fit = sample_around(peak, settings, seed)
    warnings = fit.warnings if known or testable else (*fit.warnings, UNTESTED)
    return replace(fit, diagnostics=facts | fit.diagnostics, warnings=warnings)


def _tested(
    peak: Candidate, settings: GreyBoxSettings, seed: int
) -> tuple[Model | None, dict[str, Any]]:
    """The searched model if it passes the test, and the test's outcome."""

    def refit(some: Scaled) -> tuple[Model, Model]:
        plain, search = _prepared(peak, settings, seed, some)
        model = search.grown(plain)
        # Revising takes three quarters of the time, which a large model cannot spare in each fold.
        return plain, search.revised(model) if model.joint else model

    log.info("Searching for terms beyond gLV")
    plain, search = _prepared(peak, settings, seed, peak.likelihood.scaled)
    if not (model := search.grown(plain)).parts:
        return None, {"misfit_detected": False}
    held_out = hold_out(peak.likelihood.scaled, refit, settings.folds)
    passed = held_out.p_value < settings.false_alarms
    facts = {
        "misfit_detected": passed and bool((model := search.revised(model)).parts),
        "misfit_p_value": held_out.p_value,
        "subjects_tested": len(held_out.gains),
        "subjects_improved": int((held_out.gains > 0).sum()),
    }
    if not facts["misfit_detected"]:
        return None, facts
    identities = [part.term.identity for part in model.parts]
    model = model.annotated({i: {"stability": held_out.shares.get(i, 0.0)} for i in identities})
    return model.refitted(sorted(model.parts, key=lambda part: -part.term.support)), facts


def _plain(peak: Candidate, settings: GreyBoxSettings, scaled: Scaled) -> Model:
    """gLV refitted to these subjects, with its prior's and its noise's own unknowns."""
    likelihood = peak.likelihood.on(scaled)
    x = step_states(likelihood, peak.point)
    ceiling = ceiling_over(x, scaled, settings.ceiling, settings.ceiling_weight)
    blank = Corrected(scaled, likelihood.kind, (), ceiling)
    blank.reach = likelihood.reach
    return Model(blank, peak.prior, peak.prior, peak.point).refitted(())


def _prepared(
    peak: Candidate, settings: GreyBoxSettings, seed: int, scaled: Scaled
) -> tuple[Model, Search]:
    plain, knowledge = _plain(peak, settings, scaled), peak.prior.knowledge
    x = step_states(plain.likelihood, plain.point)
    acting = (knowledge.free & scaled.study.informed)[:, 1 : 1 + len(x)]
    candidates = families(settings, scaled, acting, x, stream(seed, "network"))
    return plain, Search(candidates, settings.most_terms)


def _known_terms(study: Study, settings: GreyBoxSettings) -> list[Term]:
    terms = []
    for known in settings.known_terms:
        target, *sources = (
            study.taxa.index(look_up(name, study.taxa, "known_terms", "taxon"))
            for name in (known.target, *known.sources)
        )
        terms.append(Term(known.form, settings.formulas[known.form], target, tuple(sources)))
    return terms


def _told(plain: Model, terms: list[Term], settings: GreyBoxSettings) -> Model:
    x, scaled = step_states(plain.likelihood, plain.point), plain.likelihood.scaled
    parts = []
    for term in terms:
        part = term_part(term, (CONSTANT_MEAN,) * constant_count(term.formula), x, scaled)
        if not 0 < part.size < np.inf:
            raise InputError(
                f"known_terms: '{term.formula}' is zero or has no value on these data."
            )
        part.sd[0] = TERM_SDS[0] * np.exp(plain.point.hierarchy.log_pace)
        parts.append(part)
    # Without the linear effects, the start could be far from the data.
    model = plain.refitted(parts)
    pairs = zip(model.parts, settings.known_terms, strict=True)
    return model.refitted([replace(part, replaces=known.replaces) for part, known in pairs])
