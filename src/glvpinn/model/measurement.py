"""How readings arise from abundances. One class a model: its draws, and what its readings say."""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Flags, Floats, Indices
from glvpinn.core.noise import Noise, NoiseKind

LOGISTIC = 0.6  # the scale at which a logistic curve is near the standard normal one
FAILED_ASSAYS = 0.003  # the chance of a zero, however abundant the taxon
WILD_READS = 5.0  # SDs: a count that is further off pulls no harder
TINY = 1e-12


class Readings(NamedTuple):
    """Samples are rows. Abundances are in any units, which `units` turns into common ones."""

    seen: Flags
    values: Floats
    limits: Floats
    units: Floats
    depths: Floats  # (samples,)
    total_variances: Floats  # (samples,)
    rounding: Floats  # (taxa,): the variance that it adds


class Sizes(NamedTuple):
    """The squares of a model's noise levels."""

    measurement: Floats  # (taxa,)
    counting: Floats  # (taxa,)
    shared: float


class Sites(NamedTuple):
    """What readings say of log abundances near given ones, as normal observations.

    Column i observes the change in taxon i plus an offset that is common to the sample. The last
    column observes the change in the total, if there are `shares`, and otherwise that offset.
    """

    residuals: Floats  # (samples, taxa + 1)
    precisions: Floats  # (samples, taxa + 1); 0 is a gap
    plain: Flags  # (samples, taxa + 1): heavy tails apply
    from_measurement: Floats  # (samples, taxa + 1): the part of the variance that is learnt
    from_counting: Floats  # (samples, taxa)
    shares: Floats | None = None  # (samples, taxa)

    def without_shares(self) -> "Sites":
        """With the error of the total as the offset, which is nearly right among many taxa."""
        if self.shares is None:
            return self
        residuals = self.residuals + self.residuals[:, -1:]
        residuals[:, -1] = 0
        return self._replace(residuals=residuals, shares=None)


class Measurement:
    """The base of the models, with what the two without reads have in common."""

    kind: NoiseKind
    has_counting = True

    def sites(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> Sites:
        """Near the log abundances `logs`, and the samples' `offsets`."""
        raise NotImplementedError

    def log_density(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> float:
        """What the normal densities of the sites lack of that of the readings, as a logarithm."""
        raise NotImplementedError

    def draw(
        self,
        noise: Noise,
        rows: Indices,
        states: Floats,
        rng: np.random.Generator,
        depths: Floats | None,
    ) -> Floats:
        raise NotImplementedError

    def _with_offset(
        self, residuals: Floats, precisions: Floats, plain: Flags, own: Floats, sizes: Sizes
    ) -> Sites:
        sampled = precisions.any(axis=1)
        return Sites(
            np.column_stack([residuals, np.zeros(len(residuals))]),
            np.column_stack([precisions, sampled / sizes.shared]),
            np.column_stack([plain, sampled]),
            np.column_stack([own * plain, sampled]),
            np.zeros(own.shape),
        )


class Additive(Measurement):
    """Errors of one size at any abundance, as of optical densities."""

    kind = "additive"
    has_counting = False

    def sites(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> Sites:
        x = np.exp(logs + offsets[:, None]).clip(TINY)
        residuals = data.values / x - 1 + offsets[:, None]
        variances = sizes.measurement + data.rounding
        precisions, own = data.seen * x**2 / variances, sizes.measurement / variances
        return self._with_offset(residuals, precisions, data.seen, own, sizes)

    def log_density(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> float:
        # A zero stands for a stretch of values, so that it compares with the other model's chance.
        widths = np.minimum(data.limits, np.sqrt(2 * np.pi * sizes.measurement))
        zeros = (data.values >= 0) & (data.values < data.limits)
        slopes = (logs + offsets[:, None]).clip(np.log(TINY))
        return float((zeros * np.log(widths) - slopes)[data.seen].sum())

    def draw(
        self,
        noise: Noise,
        rows: Indices,
        states: Floats,
        rng: np.random.Generator,
        depths: Floats | None,
    ) -> Floats:
        states = _misjudged(noise, rows, states, rng)
        return states + _errors(noise, rows, noise.measurement[rows, None], states.shape, rng)


class LogScale(Measurement):
    """Errors by a factor, which grows as a taxon gets rare. A zero lies below the limit."""

    kind = "log"

    def sites(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> Sites:
        detected, level, ratio, variances = self._scatter(data, logs + offsets[:, None], sizes)
        residuals, precisions = level - logs, data.seen / variances
        if (zeros := data.seen & ~detected).any():
            scale = LOGISTIC * np.sqrt(variances[zeros])
            excess = (offsets[:, None] - residuals)[zeros] / scale
            surprise = np.logaddexp(0, excess)
            # A bound on the curvature, with which a step never passes far below the limit.
            step = scale * (1 + surprise)
            pull = np.exp(excess - surprise) / (1 + FAILED_ASSAYS * np.exp(surprise.clip(max=50)))
            residuals[zeros] = np.broadcast_to(offsets[:, None], zeros.shape)[zeros] - step
            precisions[zeros] = np.maximum(pull / (scale * step), TINY)
        sites = self._with_offset(
            residuals, precisions, detected, sizes.measurement / variances, sizes
        )
        return sites._replace(from_counting=detected * ratio / (1 + ratio) / variances)

    def log_density(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> float:
        detected, level, _, variances = self._scatter(data, logs + offsets[:, None], sizes)
        zeros, sites = data.seen & ~detected, self.sites(data, logs, offsets, sizes)
        excess = (logs + offsets[:, None] - level) / (LOGISTIC * np.sqrt(variances))
        chances = np.logaddexp(np.log(FAILED_ASSAYS), -np.logaddexp(0, excess[zeros]))
        steps = (sites.residuals[:, :-1] - offsets[:, None])[zeros]
        precisions = sites.precisions[:, :-1][zeros]
        normal = (np.log(precisions / (2 * np.pi)) - precisions * steps**2) / 2
        return float((chances - normal).sum() - level[detected].sum())

    def draw(
        self,
        noise: Noise,
        rows: Indices,
        states: Floats,
        rng: np.random.Generator,
        depths: Floats | None,
    ) -> Floats:
        states, scales = _misjudged(noise, rows, states, rng), noise.measurement[rows, None]
        if noise.counting is not None:
            rarity = noise.counting[rows, None] / np.maximum(states, noise.floor).clip(1e-300)
            scales = np.sqrt(scales**2 + np.log1p(rarity.clip(max=1e6)))
        errors = _errors(noise, rows, scales, states.shape, rng)
        if noise.limits is None:
            return (_times_exp(states + noise.floor, errors) - noise.floor).clip(0)
        readings = _times_exp(states, errors)
        return np.where(readings < noise.limits, 0.0, readings)

    def _scatter(
        self, data: Readings, logs: Floats, sizes: Sizes
    ) -> tuple[Flags, Floats, Floats, Floats]:
        detected = data.seen & (data.values >= data.limits)
        level = np.log(np.maximum(data.values, data.limits))
        # Halfway between reading and abundance, so that neither can explain the other away.
        ratio = sizes.counting * np.exp(-(level + np.maximum(logs, np.log(data.limits))) / 2)
        rounding = np.log1p(data.rounding * np.exp(-2 * level))
        return detected, level, ratio, sizes.measurement + np.log1p(ratio) + rounding


class Reads(Measurement):
    """Overdispersed counts give the shares, by quasi-likelihood, and a log-scale total the sum.

    A count of mean m has the variance m + m² (counting / share + measurement²).
    """

    kind = "reads"

    def sites(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> Sites:
        x = data.seen * data.units * np.exp(logs).clip(TINY)
        found = data.units * data.values
        sampled = (data.depths > 0) & found.any(axis=1)
        total, measured = (np.where(sampled, part.sum(axis=1), 1) for part in (x, found))
        shares = (x / total[:, None]).clip(TINY)
        sampling = 1 / np.where(sampled, data.depths, 1)[:, None]
        variances = (sampling + sizes.counting) / shares + sizes.measurement
        seen = data.seen & sampled[:, None]
        # At least five reads, since a few more than none are no surprise.
        most = WILD_READS * np.maximum(np.sqrt(variances), (sampling + sizes.counting) / shares)
        residuals = (found / measured[:, None] / shares - 1).clip(-most, most)
        total_variances = sizes.shared + data.total_variances
        return Sites(
            np.column_stack([residuals, np.log(measured / total)]),
            np.column_stack([seen / variances, sampled / total_variances]),
            np.column_stack([np.zeros_like(seen), sampled]),
            np.column_stack([sizes.measurement / variances, sizes.shared / total_variances]),
            sizes.counting / shares / variances,
            shares * seen,
        )

    def log_density(self, data: Readings, logs: Floats, offsets: Floats, sizes: Sizes) -> float:
        shares = self.sites(data, logs, offsets, sizes).shares
        assert shares is not None
        return float(-np.log(shares[shares > 0]).sum())

    def draw(
        self,
        noise: Noise,
        rows: Indices,
        states: Floats,
        rng: np.random.Generator,
        depths: Floats | None,
    ) -> Floats:
        assert depths is not None and noise.counting is not None
        totals = states.sum(axis=-1, keepdims=True)
        shares = (states / totals.clip(1e-300)).clip(1e-300)
        dispersions = noise.counting[rows, None] / shares + noise.measurement[rows, None] ** 2
        counts = rng.poisson(rng.gamma(1 / dispersions, depths[:, None] * shares * dispersions))
        sums = counts.sum(axis=-1, keepdims=True).clip(1)
        return counts / sums * _misjudged(noise, rows, totals, rng)


MODELS: dict[NoiseKind, Measurement] = {m.kind: m for m in (Additive(), LogScale(), Reads())}


def measure(
    noise: Noise,
    rows: Indices,
    states: Floats,
    rng: np.random.Generator,
    depths: Floats | None = None,
) -> Floats:
    """Readings of (draws, times, taxa), each draw under its row of `noise`."""
    return MODELS[noise.kind].draw(noise, rows, states, rng, depths)


def _misjudged(noise: Noise, rows: Indices, states: Floats, rng: np.random.Generator) -> Floats:
    if noise.shared is None:
        return states
    scales = noise.shared[rows, None, None]
    return _times_exp(states, _errors(noise, rows, scales, (*states.shape[:2], 1), rng))


def _errors(
    noise: Noise, rows: Indices, scales: Floats, shape: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    if noise.tails is None:
        return rng.normal(0, scales, shape)
    return scales * rng.standard_t(noise.tails[rows, None, None], shape)


def _times_exp(x: Floats, exponent: Floats) -> Floats:
    return x * np.exp(exponent.clip(-50, 50))
