"""The geometry of small SVG charts. Templates turn it into markup, and escape every name.

A report can hold thousands of charts, which a plotting library would take minutes to draw.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.words import shortened
from glvpinn.report.words import number, power_of_ten

LETTER = 0.62  # a generous width of one letter, in font sizes


def text_width(names: Iterable[str], font: float) -> int:
    """The room that the longest of these labels needs."""
    return int(LETTER * font * max((len(shortened(name)) for name in names), default=0))


@dataclass(frozen=True)
class Axis:
    """Maps [low, high] to the pixels [first, last], and anything outside to the nearer end."""

    low: float
    high: float
    first: float
    last: float
    log: bool = False

    @classmethod
    def around(
        cls, values: Floats, first: float, last: float, *, pad: float, log: bool = False
    ) -> Self:
        values = values[np.isfinite(values)].astype(float)
        values = np.log10(values[values > 0]) if log else values
        low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
        margin = pad * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1.0
        low, high = low - margin, high + margin
        return cls(10**low, 10**high, first, last, log) if log else cls(low, high, first, last)

    def __call__(self, values: Floats | float) -> Floats:
        inside = np.clip(values, self.low, self.high)
        if self.log:
            share = np.log(inside / self.low) / math.log(self.high / self.low)
        else:
            share = (inside - self.low) / (self.high - self.low)
        return np.round(self.first + share * (self.last - self.first), 1)

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        """(pixel, label) at round values."""
        room = max(3, min(6, abs(self.last - self.first) // 42))
        if self.log and self.high > 100 * self.low:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            shown = powers[:: math.ceil(len(powers) / (room + 1))]
            return [(float(self(10.0**power)), power_of_ten(power)) for power in shown]
        if self.log and self.high > 10 * self.low:
            power = 10.0 ** math.floor(math.log10(self.low))
            values = [factor * power for factor in (1, 3, 10, 30, 100, 300)]
        else:
            least = (self.high - self.low) / (room + 1)
            power = 10.0 ** math.floor(math.log10(least))
            step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
            values = [step * k for k in range(int(self.low // step), int(self.high // step) + 2)]
        return [(float(self(v)), number(v, 7)) for v in values if self.low <= v <= self.high]


@dataclass
class Chart:
    """Marks are (CSS class, SVG path), and are painted in their order."""

    title: str
    x: Axis
    y: Axis
    x_label: str = ""
    y_label: str = ""
    marks: list[tuple[str, str]] = field(default_factory=list)

    def line(self, style: str, x: Floats, y: Floats) -> None:
        if points := self._points(x, y):
            self.marks.append((style, "M" + " ".join(points)))

    def band(self, style: str, x: Floats, lower: Floats, upper: Floats) -> None:
        self.line(style, np.concatenate([x, x[::-1]]), np.concatenate([lower, upper[::-1]]))

    def dots(self, style: str, x: Floats, y: Floats) -> None:
        # A stroke of no length with round caps is the shortest way to write a dot.
        if points := self._points(x, y):
            self.marks.append((style, "".join(f"M{point}h0" for point in points)))

    def span(self, style: str, start: float, end: float) -> None:
        ends = np.array([start, end])
        self.band(style, ends, np.full(2, self.y.low), np.full(2, self.y.high))

    def _points(self, x: Floats, y: Floats) -> list[str]:
        known = ~np.isnan(y)
        pairs = zip(self.x(x[known]).tolist(), self.y(y[known]).tolist(), strict=True)
        return [f"{across:g},{down:g}" for across, down in pairs]
