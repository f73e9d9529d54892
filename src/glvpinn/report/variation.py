"""How large each part of a fit's variation is, and charts of the shared time courses."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study
from glvpinn.core.variation import TimeCourse, Variation
from glvpinn.core.words import listing
from glvpinn.report.chart import Axis, Chart
from glvpinn.report.trajectories import BOTTOM, CHARTS_IN_VIEW, LEFT, RIGHT, TOP

MOST_COURSES = 12


@dataclass(frozen=True)
class TaxonVariation:
    """Medians over the draws. All but `limitation` are rates, and compare with `growth`."""

    taxon: str
    growth: float
    offset: float
    limitation: float
    course: float  # root mean square over time and groups
    influences: float


@dataclass(frozen=True)
class VariationView:
    taxa: list[TaxonVariation]
    courses: list[tuple[str, list[Chart]]]  # with the groups that share each
    complete: bool  # whether every course of every taxon has its chart


def variation_view(study: Study, growth: Floats, variation: Variation) -> VariationView:
    courses = [course for course in variation.courses if course.rates.size]
    squares = np.zeros(variation.drift.shape)
    for course in courses:
        squares += np.average(course.rates**2, axis=1, weights=np.diff(course.edges)) / len(courses)
    parts = [variation.growth_spread, variation.limitation_spread, np.sqrt(squares)]
    sizes = np.median([*parts, np.linalg.norm(variation.loadings, axis=-1)], axis=1)
    rows = np.vstack([growth, sizes]).T.tolist()
    shown = np.sort(np.argsort(-sizes[2], kind="stable")[:CHARTS_IN_VIEW]).tolist()
    return VariationView(
        [TaxonVariation(name, *row) for name, row in zip(study.taxa, rows, strict=True)],
        [
            (
                listing(filter(None, course.groups)),
                [_chart(study.taxa[taxon], course, taxon, growth[taxon]) for taxon in shown],
            )
            for course in courses[:MOST_COURSES]
        ],
        not courses or (len(courses) <= MOST_COURSES and len(shown) == len(study.taxa)),
    )


def _chart(title: str, course: TimeCourse, taxon: int, growth: float) -> Chart:
    times = np.repeat(course.edges, 2)[1:-1]
    levels = np.quantile(course.rates[..., taxon], [0.025, 0.5, 0.975], axis=0)
    lower, middle, upper = np.repeat(levels, 2, axis=1)
    # A course that is tiny beside the growth rate must look flat.
    extent = np.concatenate([lower, upper, [growth / 2, -growth / 2]])
    x_axis = Axis.around(times, LEFT, RIGHT, pad=0.03)
    chart = Chart(title, x_axis, Axis.around(extent, BOTTOM, TOP, pad=0.05))
    chart.band("band", times, lower, upper)
    chart.line("zero", course.edges[[0, -1]], np.zeros(2))
    chart.line("fitted", times, middle)
    return chart
