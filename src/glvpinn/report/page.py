"""report.html: one file with no scripts, which loads nothing and so works offline."""

import json
import math
from functools import cache
from typing import Any

import jinja2
import numpy as np

from glvpinn.core.fit import Fit
from glvpinn.core.words import counted, listing, shortened
from glvpinn.evaluation.residuals import equation_curve, noise_scale, structured_taxa
from glvpinn.evaluation.signs import largest_chance
from glvpinn.evaluation.stability import assess_stability
from glvpinn.io.saved_versions import versions
from glvpinn.report import findings, words
from glvpinn.report.chart import Axis
from glvpinn.report.effects import Effect, effects_of, strongest
from glvpinn.report.equations import equations
from glvpinn.report.heat_map import heat_map
from glvpinn.report.intervals import LEFT, RIGHT, Spread, effect_table, keystones
from glvpinn.report.network import network
from glvpinn.report.residual_charts import residual_charts
from glvpinn.report.trajectories import SPAN_STYLES, trajectory_charts
from glvpinn.report.variation import variation_view


def render_report(fit: Fit) -> str:
    study, scale, effects = fit.study, noise_scale(fit), effects_of(fit)
    solved = tuple(equation_curve(fit, k) for k in range(len(study.subjects)) if fit.usable)
    fitted = fit.trajectories if fit.usable else ()
    contents: dict[str, Any] = {
        "fit": fit,
        "study": study,
        "samples": sum(len(subject.times) for subject in study.subjects),
        "logarithmic": scale.floor is not None,
        "headline": findings.headline(fit, effects),
        "sign_rule": findings.sign_rule(fit, effects),
        "cautions": findings.cautions(fit),
        "equations": equations(fit),
        "subjects": trajectory_charts(study, scale, fitted, solved),
        "span_styles": SPAN_STYLES,
        "diagnostics": {key: value for key, value in fit.diagnostics.items() if key != "reading"},
        "versions": versions(),
    }
    if fit.usable:
        contents |= _estimates(fit, effects)
        contents["residuals"] = residual_charts(fit, fitted or solved, scale)
        plain = fit.estimate.correction is None and "misfit_detected" not in fit.diagnostics
        contents["structured"] = structured_taxa(study, solved, scale) if plain else []
    return _templates().get_template("report.html").render(contents)


def _estimates(fit: Fit, effects: list[Effect]) -> dict[str, Any]:
    stability = assess_stability(fit)
    ranking = keystones(fit.study, stability)
    whole = stability.whole
    free = [effect for effect in strongest(effects) if not effect.fixed_at_zero]
    changes = np.array([0.0, *(end for k in ranking for end in vars(k.change).values())])
    return {
        "tally": findings.tally(effects),
        "findings": findings.findings(fit, effects, stability, ranking),
        "heat_map": heat_map(fit.study, effects),
        "network": network(fit.study, effects),
        "between_taxa": effect_table([e for e in free if e.between_taxa]),
        "responses": effect_table([e for e in free if e.kind == "susceptibility"]),
        "growth": effect_table([e for e in effects if e.kind == "growth"]),
        "variation": fit.variation
        and variation_view(fit.study, fit.estimate.growth, fit.variation),
        "largest_chance": largest_chance(fit.false_sign_rate or 0),
        "whole": whole,
        "survivors": Spread.of((whole.abundances[whole.settled] > 0).sum(axis=1).astype(float)),
        "return_time": Spread.of(whole.return_time),
        "keystones": ranking,
        "keystone_axis": Axis.around(changes, LEFT, RIGHT, pad=0.02),
    }


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return words.number(value, 4)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glvpinn.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    for function in (words.number, words.percent, words.exact_percent, counted, listing, shortened):
        environment.filters[function.__name__] = function
    environment.filters["as_text"] = _as_text
    environment.tests["known"] = math.isfinite
    return environment
