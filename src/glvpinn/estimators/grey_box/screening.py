"""Judge all changes to a rate at once, by their Bayes factors in the linearised model.

Each is judged by its target's own readings, with that target's other parameters, its time course
and the subjects' offsets integrated out.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.estimators.grey_box.library import Family
from glvpinn.estimators.grey_box.model import Fitted
from glvpinn.estimators.grey_box.parts import Part
from glvpinn.inference.blocks import Block, blocks_of
from glvpinn.inference.normal import whitener
from glvpinn.inference.sweep import Sweep

MOST_IN_A_RATE = 48  # parameters of the parts of one target


class Offer(NamedTuple):
    target: int
    parts: list[Part]  # in place of all that it has
    gain: float  # in log evidence


class Trials(NamedTuple):
    """A family's coefficients in the regression, whose other coefficients are the present ones."""

    family: Family
    curvatures: Floats  # (candidates, coefficients, coefficients)
    crossed: Floats  # (candidates, coefficients, present + 1): the last column is their pull


class Base(NamedTuple):
    """The regression with only some of the present parts."""

    parts: list[Part]
    free: Indices  # the present coefficients that it has
    held: Floats  # (present,): the values of the others
    root: Floats  # the whitener of the free ones
    mean: Floats
    evidence: float


def screen(fitted: Fitted, families: list[Family]) -> list[Offer]:
    """Each way to drop a part, and the best candidates to add or to put in its place."""
    # Every linear effect is free and no ceiling acts, so that all changes are judged alike.
    loose = replace(fitted, ceiling=fitted.ceiling._replace(root_weight=0.0))
    model, state = loose.with_parts([replace(part, replaces=False) for part in fitted.parts])
    model = replace(model, joint=False)
    sweep, units = Sweep(model, state, None), model.grid.scaled.abundance_units
    means = [family.means(sweep.near.steps.x, units) for family in families]
    offers: list[Offer] = []
    for block in blocks_of(model):
        target = block.taxa.start
        usable = [
            (f, m) for f, m in zip(families, means, strict=True) if f.allowed[:, target].any()
        ]
        if usable:
            parts = [part for part in fitted.parts if part.term.target == target]
            offers += Rate(sweep, block, parts, usable).offers()
    return offers


class Rate:
    """One taxon's regression on its present coefficients and on every candidate's."""

    def __init__(
        self, sweep: Sweep, block: Block, parts: list[Part], families: list[tuple[Family, Floats]]
    ) -> None:
        self.target, self.parts, self.trials = block.taxa.start, parts, []
        self.pace = np.exp(sweep.state.hierarchy.log_pace)
        self.columns = block.cells[1] - sweep.model.influences  # of theta
        self.linear = sweep.model.grid.scaled.shape[1]
        smoother, present = sweep.smoother(block), len(self.columns)
        for family, means in families:
            regression = sweep.regression(block, smoother, *sweep.near.forcing_by(block, means))
            rows, count = regression.system[present:], len(family.parts)
            each = np.arange(len(rows)).reshape(count, -1)
            crossed = rows[:, [*range(present), -1]].reshape(count, -1, present + 1)
            curvatures = rows[each[:, :, None], present + each[:, None]]
            self.trials.append(Trials(family, curvatures, crossed))
        self.now, self.priors = regression.rest, regression.priors
        precision, system = self.priors.precision, regression.system[:present]
        self.curvature = system[:, :present] - np.diag(precision)
        self.pull = system[:, -1] - precision * self.priors.mean

    def offers(self) -> Iterator[Offer]:
        parts, standing = self.parts, self._base(list(self.parts))
        yield from self._additions(standing, standing)
        for part in parts:
            if part.can_replace:
                other = self._base(parts, toggled=part)
                yield Offer(self.target, other.parts, other.evidence - standing.evidence)
        # Several parts in one rate may together mimic a single better one.
        for gone in [[part] for part in parts] + [parts] * (len(parts) > 1):
            without = self._base([part for part in parts if part not in gone])
            yield Offer(self.target, without.parts, without.evidence - standing.evidence)
            yield from self._additions(without, standing)

    def _base(self, kept: list[Part], toggled: Part | None = None) -> Base:
        off, held, first = np.zeros(len(self.now), dtype=bool), 0 * self.now, self.linear
        for part in self.parts:
            place = self.columns - first
            first += len(part.values)
            if part not in kept:
                off |= (own := (place >= 0) & (place < len(part.values)))
                # A constant stays at the value about which its term was linearised.
                held += self.now * (own & (place >= part.coefficients))
            elif part.replaces != (part is toggled):
                off |= self.columns == 1 + part.term.sources[0]
        free = np.flatnonzero(~off)
        precision, centre = self.priors.precision[free], self.priors.mean[free]
        root = whitener(self.curvature[free][:, free] + np.diag(precision))
        white = root @ ((self.pull - self.curvature @ held)[free] + precision * centre)
        evidence = held @ (self.pull - self.curvature @ held / 2) + np.log(np.diagonal(root)).sum()
        evidence += np.sum(white**2 + np.log(precision) - precision * centre**2) / 2
        parts = [replace(p, replaces=not p.replaces) if p is toggled else p for p in kept]
        return Base(parts, free, held, root, white @ root, float(evidence))

    def _additions(self, base: Base, standing: Base) -> Iterator[Offer]:
        """The best candidate of each family, beside the linear effects and in place of one."""
        room = MOST_IN_A_RATE - sum(len(part.values) for part in base.parts)
        for family, curvatures, crossed in self.trials:
            if len(family.parts[0].values) > room:
                continue
            shared, sds = crossed[..., base.free], self.pace * np.array(family.sds)
            explained = shared @ base.root.T
            curvatures = curvatures - explained @ explained.mT
            pulls = crossed[..., -1] - crossed[..., :-1] @ base.held - shared @ base.mean
            gains = bayes_factors(curvatures, pulls, sds) + base.evidence - standing.evidence
            gains[~family.allowed[:, self.target]] = -np.inf
            self._bar_repeats(gains, family, sds, base)
            choices = {False: gains}
            if family.parts[0].can_replace:
                variances = 1 / (curvatures[:, 0].clip(0) + sds**-2)
                sources = np.array([part.term.sources[0] for part in family.parts])
                choices[True] = gains + self._without_linear(
                    base, sources, explained[:, 0], pulls * variances, variances
                )
            for replaces, table in choices.items():
                best, sd = np.unravel_index(table.argmax(), table.shape)
                if np.isfinite(table[best, sd]):
                    part = family.parts[best]
                    scale = np.where(np.arange(len(part.sd)) < part.coefficients, sds[sd], 1)
                    term = replace(part.term, target=self.target)
                    part = replace(part, term=term, sd=part.sd * scale, replaces=replaces)
                    yield Offer(self.target, [*base.parts, part], float(table[best, sd]))

    def _bar_repeats(self, gains: Floats, family: Family, sds: Floats, base: Base) -> None:
        """A part of the network may come back in its own place, with a prior of another width."""
        for part in self.parts:
            if part.term.form == family.parts[0].term.form:
                same = [other.term.sources == part.term.sources for other in family.parts]
                alike = np.abs(np.log(sds / part.sd[0])) < np.log(1.5)
                gains[np.outer(same, alike | part.named | (part in base.parts))] = -np.inf

    def _without_linear(
        self, base: Base, sources: Indices, explained: Floats, means: Floats, variances: Floats
    ) -> Floats:
        """Savage–Dickey ratios for the sources' linear effects, given each candidate."""
        matches = self.columns[base.free] == 1 + sources[:, None]
        places = matches.argmax(axis=1)
        axes = base.root.T[places]
        through = np.vecdot(axes, explained)[:, None]
        mean = base.mean[places, None] - through * means
        variance = np.vecdot(axes, axes)[:, None] + through**2 * variances
        cells = base.free[places, None]
        precision, centre = self.priors.precision[cells], self.priors.mean[cells]
        ratios = precision * centre**2 - mean**2 / variance - np.log(variance * precision)
        return matches.any(axis=1)[:, None] * ratios / 2


def bayes_factors(curvatures: Floats, pulls: Floats, sds: Floats) -> Floats:
    """(candidates, sds): their logs, for linear coefficients with these prior SDs."""
    values, axes = np.linalg.eigh(curvatures)
    growth = 1 + values.clip(0)[..., None] * sds**2
    squares = np.vecmat(pulls, axes)[..., None] ** 2 * sds**2
    return np.sum(squares / growth - np.log(growth), axis=1) / 2
