"""The likelihood of a course, with its gradient and curvature.

`theta` is [μ | M | ε] in scaled units. `levels` holds log SDs, before their limits: of the
measurement noise by taxon, of the process noise by taxon, and of an error that a sample's taxa
share, such as that of its total load.
"""

from collections.abc import Iterator

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.parameters import Parameters
from glvpinn.estimators.posterior.course import NoiseKind, Scaled
from glvpinn.estimators.posterior.extra import Extra
from glvpinn.estimators.posterior.kalman import ERROR, SLOPE, WEIGHT, Tape, run_adjoint, run_filter
from glvpinn.estimators.posterior.sensitivity import fill_jacobian

LEAST_MEASUREMENT_VARIANCE = 1e-8  # about the solver's own error
# The filter is linearised, so it needs modest changes. Larger ones count as measurement noise.
MOST_PROCESS_NOISE = 0.5  # as an SD of log x over the usual time between samples
MOST_SHARED_NOISE = 0.3
MAX_JOINT_PARAMETERS = 700
MAX_JACOBIAN_CELLS = 40_000_000


class Likelihood:
    """Holds the filter's work space, so it serves one thread."""

    def __init__(self, scaled: Scaled, kind: NoiseKind, grid: int = 0) -> None:
        self.scaled, self.kind = scaled, kind
        self.course = course = scaled.course(kind, grid)
        nodes, self.taxa = course.seen.shape
        # Dynamics so fast that they need more steps than this count as a blow-up.
        room = 20 * nodes + 500 * int(course.first.sum())
        self.tape = Tape(
            steps=np.zeros(nodes + 1, dtype=np.int64),
            length=np.empty(room),
            stages=np.empty((room, 4, self.taxa)),
            rates=np.empty((room, 4, self.taxa)),
            grown=np.empty((room, self.taxa)),
            nodes=np.empty((nodes, 7, self.taxa)),
            pooled=np.empty((nodes, 2)),
        )
        self._d_rates = np.empty((room, 4, self.taxa))
        self._least = np.zeros(2 * self.taxa + 1)
        self._least[: self.taxa] = LEAST_MEASUREMENT_VARIANCE
        self._inverse_most = np.zeros(2 * self.taxa + 1)
        self._inverse_most[self.taxa : -1] = scaled.gap / MOST_PROCESS_NOISE**2
        self._inverse_most[-1] = 1 / MOST_SHARED_NOISE**2
        # Beyond these, a level is so near its limit that it has no slope to come back by.
        self.highest_levels = 1.5 - np.log(self._inverse_most.clip(1e-9)) / 2
        self.reach = 1.0

    def on(self, scaled: Scaled, grid: int = 0) -> "Likelihood":
        """The same model for other subjects."""
        other = Likelihood(scaled, self.kind, grid)
        other.reach = self.reach
        return other

    def extra(self, theta: Floats) -> Extra | None:
        """The rates beyond gLV, for a model that has more columns in `theta`."""
        return None

    def parameters(self, theta: Floats) -> Parameters:
        """In the user's units. `theta` may hold draws."""
        factors = self.scaled.factors
        return Parameters.from_matrix(theta[..., : len(factors)] / factors)

    def variances(self, levels: Floats) -> Floats:
        return 1 / (np.exp(-2 * levels) + self._inverse_most) + self._least

    def value(self, theta: Floats, levels: Floats) -> float:
        """The negative log-likelihood, up to a constant."""
        matrix = theta[:, 1 : 1 + self.taxa].copy()
        intercepts = self.course.drive @ theta.T
        noise, extra = self.variances(levels), self.extra(theta)
        return run_filter(self.course, self.tape, matrix, intercepts, noise, self.reach, extra)

    def gradient(self, theta: Floats, levels: Floats) -> tuple[float, Floats, Floats]:
        """`value`, and its derivatives by `theta` and by `levels`."""
        value = self.value(theta, levels)
        d_theta, d_noise = np.zeros(theta.shape), np.zeros(len(levels))
        if value == np.inf:
            return value, d_theta, d_noise
        taxa, noise = self.taxa, self.variances(levels)
        d_intercepts = np.zeros(self.course.seen.shape)
        transposed = theta[:, 1 : 1 + taxa].T.copy()
        outputs = d_theta, self._d_rates, d_intercepts, d_noise
        run_adjoint(self.course, self.tape, transposed, noise, *outputs, self.extra(theta))
        steps = self.tape.steps[-1]
        d_rates = self._d_rates[:steps].reshape(-1, taxa)
        d_theta[:, 1 : 1 + taxa] += d_rates.T @ self.tape.stages[:steps].reshape(-1, taxa)
        d_theta += d_intercepts.T @ self.course.drive
        return (
            value,
            d_theta,
            2 * (noise - self._least) * (1 - noise * self._inverse_most) * d_noise,
        )

    def information(self, theta: Floats, levels: Floats, joint: bool) -> Floats:
        """The Gauss–Newton curvature in `theta`, as (blocks, parameters, parameters).

        There is one block if `joint` is asked for and affordable, and otherwise one a taxon.
        """
        joint = joint and self.affords_joint(theta.size)
        jacobians = self.jacobians(theta, levels, self.taxa if joint else 1)
        return np.stack([rows.T @ rows for rows in jacobians])

    def affords_joint(self, parameters: int) -> bool:
        cells = self.course.seen.size * parameters
        return parameters <= MAX_JOINT_PARAMETERS and cells <= MAX_JACOBIAN_CELLS

    def jacobians(
        self, theta: Floats, levels: Floats, size: int, trials: Floats | None = None
    ) -> Iterator[Floats]:
        """The whitened slopes of each block of `size` taxa in turn, in one reused array.

        `trials` holds further inputs, as (nodes, inputs), whose coefficients are now zero.
        """
        self.value(theta, levels)
        course, extra, shared = self.course, self.extra(theta), self.variances(levels)[-1]
        if trials is not None:
            course = course._replace(drive=np.hstack([course.drive, trials]))
            theta = np.pad(theta, [(0, 0), (0, trials.shape[1])])
        jacobian = np.empty((len(course.span), size, size * theta.shape[1]))
        for low in range(0, self.taxa, size):
            fill_jacobian(course, self.tape, theta, shared, low, jacobian, extra)
            yield jacobian.reshape(-1, jacobian.shape[-1])

    def own_errors(self, levels: Floats) -> Floats:
        """(nodes, taxa): the errors of the latest `value`, less what a sample's taxa share."""
        shared, (precision, pull) = self.variances(levels)[-1], self.tape.pooled.T
        common = shared * pull / (1 + shared * precision)
        return self.tape.nodes[:, ERROR] - self.tape.nodes[:, SLOPE] * common[:, None]

    def noise_information(self, theta: Floats, levels: Floats) -> Floats:
        """The curvature in `levels`, made positive, without the terms that link taxa.

        Taxa hardly interact here, so one finite difference serves all of them at once.
        """
        taxa, nudge = self.taxa, 1e-3
        kinds = np.repeat([0, 1, 2], [taxa, taxa, 1])
        base = self.gradient(theta, levels)[2]
        moved = [self.gradient(theta, levels + nudge * (kinds == kind)) for kind in range(3)]
        slopes = np.array([(d - base) / nudge if v < np.inf else 0 * d for v, _, d in moved])
        pairs = slopes[:2, :-1].reshape(2, 2, taxa).transpose(2, 0, 1)
        values, vectors = np.linalg.eigh((pairs + pairs.transpose(0, 2, 1)) / 2)
        index = np.arange(2 * taxa).reshape(2, taxa).T
        curvature = np.zeros((len(levels), len(levels)))
        curvature[index[:, :, None], index[:, None, :]] = (
            vectors * np.abs(values)[:, None]
        ) @ vectors.transpose(0, 2, 1)
        curvature[-1, -1] = abs(slopes[2, -1])
        return curvature

    def value_of(self, chosen: Flags, theta: Floats, levels: Floats) -> float:
        """`value` for the `chosen` (nodes, taxa) alone, each predicted from all before it."""
        self.value(theta, levels)
        error, slope, weight = (self.tape.nodes[:, f] * chosen for f in (ERROR, SLOPE, WEIGHT))
        shared = self.variances(levels)[-1]
        inflation = 1 + shared * (slope**2 * weight).sum(axis=1)
        pooled = np.log(inflation) - shared * (slope * weight * error).sum(axis=1) ** 2 / inflation
        return float(np.sum(weight * error**2) - np.log(weight[chosen]).sum() + pooled.sum()) / 2

    def surprises(self, theta: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """(nodes, taxa): the error of each prediction, and its variance."""
        self.value(theta, levels)
        error, slope, weight = (self.tape.nodes[:, field] for field in (ERROR, SLOPE, WEIGHT))
        own = np.divide(1, weight, out=np.ones(weight.shape), where=self.course.seen)
        return error.copy(), own + slope**2 * self.variances(levels)[-1]

    def match_accuracy(self, theta: Floats, levels: Floats) -> None:
        """Shorten the solver's steps until its error is small beside the finest noise."""
        before = self.reach
        self.value(theta, levels)
        relative = np.exp(levels[: self.taxa]) / self.tape.nodes[:, SLOPE].max(axis=0).clip(1e-9)
        self.reach = float(np.clip(1.5 * (10 * relative.min()) ** 0.25, 0.2, 1.5))
        if self.value(theta, levels) == np.inf:
            self.reach = before
