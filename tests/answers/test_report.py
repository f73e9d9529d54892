import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn import Fit, Study
from glvpinn.core.parameters import Parameters
from glvpinn.evaluation.residuals import noise_scale
from glvpinn.report.chart import Axis
from glvpinn.report.effects import effects_of
from glvpinn.report.heat_map import heat_map
from glvpinn.report.network import network
from glvpinn.report.page import render_report
from glvpinn.report.residual_charts import residual_charts
from glvpinn.report.variation import variation_view
from glvpinn.report.words import number, percent

SECTIONS = ["findings", "trajectories", "interactions", "network", "parameters", "residuals"]
SECTIONS += ["stability", "details"]
# Runs in a frame around the report, which itself allows no script.
INSPECTOR = """<iframe src="report.html" style="width:%dpx;height:800px"></iframe><script>
onload = () => {
  const page = frames[0].document, all = query => [...page.querySelectorAll(query)];
  all("details").forEach(fold => fold.open = true);
  const box = element => element.getBoundingClientRect();
  document.body.textContent = JSON.stringify({
    title: page.title,
    scripts: page.scripts.length,
    loaded: frames[0].performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    captions: all("#trajectories figcaption").map(caption => caption.textContent),
    curves: all("#trajectories path.fitted").map(curve => box(curve).width),
    hatched: box(page.querySelector(".heat-map .hatched")).width,
    clipped: all(".scroll svg text").filter(text => {
      const frame = box(text.closest(".scroll")), own = box(text);
      return own.width && (own.left < frame.left - 1 || own.top < frame.top - 1);
    }).map(text => text.textContent),
  });
};
</script>"""


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def assert_sound(page):
    assert not re.search(r"\b(nan|inf|None)\b", page.partition('id="details"')[0])
    assert not re.search(r'src=|<link|<script|@import|href="[^#]|url\([^#]', page)


def test_findings_come_first_and_count_the_verdicts(full_fit):
    draws = full_fit.draws.as_matrix()
    draws[:, 0, 2] = np.linspace(-1, 1, len(draws))
    draws[:, 1, 3] = np.linspace(-1, 1, len(draws))
    fit = replace(full_fit, draws=Parameters.from_matrix(draws), status="not_converged")
    page = render_report(replace(fit, false_sign_rate=None))
    assert sections(page) == SECTIONS
    opening = page.partition('<section id="trajectories"')[0]
    assert "The data determine the sign of 4 of 6 interactions" in opening
    assert "has not converged" in opening
    assert len(re.findall(r'<rect class="\w+ undetermined"', page)) == 2
    assert page.count('<g class="edge') == 4
    assert_sound(page)


def test_the_page_states_the_rule_for_signs(full_fit):
    page = render_report(replace(full_fit, false_sign_rate=0.025))
    for phrase in ("at most 2.5% of these signs", "exceeds 10%", "97.5% interval", "P(≠ 0)</th>"):
        assert phrase in page
    page = render_report(replace(full_fit, status="not_converged"))
    assert "<h1>No interaction gets a sign, because the fit has not converged." in page
    assert not re.search('<g class="edge|Strongest|of these signs|tag (posi|nega)tive', page)


def test_interactions_that_the_data_put_at_zero_are_negligible_not_fixed(full_fit):
    draws = replace(full_fit.draws, interactions=full_fit.draws.interactions * np.eye(3))
    fit = replace(full_fit, draws=draws)
    assert "sign of 0 of 6 interactions between taxa, and find 6 negligible" in render_report(fit)
    assert "holds every interaction" in render_report(
        replace(fit, settings={"interactions": False})
    )


@pytest.mark.filterwarnings("error")
def test_variation_is_shown_and_is_no_reason_to_doubt_the_equation(varied_fit):
    page = render_report(varied_fit)
    assert "variation" in sections(page)
    assert page.partition('id="variation"')[2].partition("</section>")[0].count("<figure") == 3
    assert "grey_box" not in page
    assert "grey_box" in render_report(replace(varied_fit, variation=None))
    assert_sound(page)
    view = variation_view(varied_fit.study, varied_fit.estimate.growth, varied_fit.variation)
    assert [row.course for row in view.taxa] == pytest.approx([0.6**0.5, 0, 0], abs=0.03)
    bare = replace(varied_fit.variation, courses=())
    assert_sound(render_report(replace(varied_fit, variation=bare)))


def test_every_kind_of_fit_has_a_page(full_fit, bare_fit):
    ensemble = replace(
        bare_fit, sd=bare_fit.estimate.map(np.abs), trajectories=full_fit.trajectories
    )
    exploding = replace(bare_fit, estimate=bare_fit.estimate.map(np.abs))
    empty = replace(bare_fit, estimate=bare_fit.estimate.map(np.zeros_like))
    for fit in (bare_fit, ensemble, exploding, empty):
        page = render_report(fit)
        assert sections(page) == SECTIONS
        assert "cannot say which" in page
        assert "95% band" not in page
        assert_sound(page)
    assert "grows without limit" in render_report(exploding)


def test_a_failed_fit_shows_its_reason_and_its_data(bare_fit):
    page = render_report(Fit.without_estimate(bare_fit.study, "diverged", "The loss overflowed."))
    assert sections(page) == ["findings", "trajectories", "details"]
    assert "The loss overflowed." in page
    assert page.count('class="dots"') == 9
    assert_sound(page)


@pytest.mark.filterwarnings("error")
def test_thin_studies(bare_fit, fit_around):
    first, second, _ = bare_fit.study.subjects
    never = np.array([-np.inf, 4, np.inf])
    absent = replace(
        first, introductions=never, abundances=first.abundances * (first.times[:, None] >= never)
    )
    single = replace(absent, name="once", times=second.times[:1], abundances=absent.abundances[:1])
    blank = replace(second, introductions=np.full(3, np.inf), abundances=0 * second.abundances)
    study = bare_fit.study.with_subjects([absent, single, blank])
    page = render_report(replace(bare_fit, study=study))
    assert page.count('class="dots"') == 3
    assert_sound(page)
    alone = render_report(fit_around(glvpinn.simulate(species=1, samples=2, perturbations=[])))
    assert "With one taxon" in alone
    assert_sound(alone)


def test_heat_map_and_network_point_from_source_to_target(logistic_fit):
    study, effects = logistic_fit.study, effects_of(logistic_fit)
    layout = heat_map(study, effects)
    (cell,) = (cell for cell in layout.cells if cell.effect.size > 0)
    assert (dict(layout.columns)[cell.x], dict(layout.rows)[cell.y]) == ("prey", "guest")
    prey = study.subjects[0].abundances[:, 0]
    assert cell.effect.size == pytest.approx(0.1 * np.sqrt(np.mean(prey**2)))
    graph = network(study, effects)
    (edge,) = graph.edges
    tip = complex(*map(float, edge.head[1:].split()[0].split(",")))
    assert min(graph.nodes, key=lambda node: abs(node.at - tip)).name == "guest"


def test_residuals_recover_the_simulated_noise(fit_around):
    fit = fit_around(glvpinn.simulate("same_ic", seed=1, samples=400))
    for taxon in residual_charts(fit, fit.trajectories, noise_scale(fit)).taxa:
        assert taxon.rms == pytest.approx(0.3, rel=0.07)
        assert abs(taxon.autocorrelation) < 0.1


def test_large_studies_stay_small(bare_fit):
    rng, taxa = np.random.default_rng(1), 100
    subjects = tuple(
        replace(s, abundances=rng.lognormal(0, 1, (21, taxa)), introductions=np.full(taxa, -np.inf))
        for s in bare_fit.study.subjects
    )
    matrix = np.hstack([np.ones((taxa, 1)), -np.eye(taxa), np.zeros((taxa, 1))])
    estimate = Parameters.from_matrix(matrix + rng.normal(0, 0.01, matrix.shape))
    study = Study(tuple(f"ASV_{k}" for k in range(taxa)), subjects, ("drug",))
    page = render_report(Fit(study, estimate))
    assert len(page) < 3e6
    assert page.count('<g class="edge') == 40


def test_numbers_and_ticks():
    values = [0.0, -0.01234, 1e9, -2.5e-11, 99999.9, np.nan]
    assert list(map(number, values)) == ["0", "−0.0123", "10⁹", "−2.5×10⁻¹¹", "10⁵", "–"]
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]
    assert Axis(0, 10, 0, 100).ticks == [(0, "0"), (50, "5"), (100, "10")]
    assert Axis(1, 1e3, 90, 0, log=True).ticks[1:3] == [(60, "10¹"), (30, "10²")]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
@pytest.mark.parametrize("width", [1200, 390])
def test_in_a_browser(tmp_path, awkward_fit, width):
    draws = awkward_fit.draws.as_matrix()
    draws[:, 0, 2] = np.linspace(-1, 1, len(draws))
    fit = replace(awkward_fit, draws=Parameters.from_matrix(draws))
    glvpinn.write_report(fit, tmp_path / "report.html")
    (tmp_path / "inspector.html").write_text(INSPECTOR % width)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync allow-file-access-from-files dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    arguments = [f"--{flag}" for flag in flags.split()]
    arguments += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "inspector.html").as_uri()]
    shown = subprocess.run(["chromium", *arguments], capture_output=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout.decode())[1]))
    assert seen["title"].startswith("glvpinn report")
    assert (seen["scripts"], seen["loaded"], seen["overflow"], seen["clipped"]) == (0, 0, 0, [])
    assert seen["captions"] == list(fit.study.taxa) * 3
    assert len(seen["curves"]) == 9
    assert min(seen["curves"]) > 150
    assert seen["hatched"] > 20
