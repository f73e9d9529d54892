"""How well chains have mixed, by the rank-normalised measures of Vehtari et al. (2021)."""

import numpy as np
from scipy.special import ndtri

from glvpinn.core.arrays import Floats


def rhat_and_ess(draws: Floats) -> tuple[Floats, Floats]:
    """Split R-hat and bulk effective sample size for (chains, draws, parameters)."""
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, -length:]])
    total = len(halves) * length
    # Exact zeros tie. Their order must say nothing of time, and be the same in every run.
    shuffle = np.random.default_rng(0).permutation(total)
    order = shuffle[halves.reshape(total, -1)[shuffle].argsort(axis=0, kind="stable")]
    ranks = order.argsort(axis=0)
    scores = ndtri((np.arange(total) + 5 / 8) / (total + 1 / 4))[ranks].reshape(halves.shape)

    means = scores.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(scores - means, 2 * length, axis=1)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0), axis=0)[:length] / length
    within = covariances[0] * length / (length - 1)
    overall = covariances[0] + means[:, 0].var(axis=0, ddof=1)
    correlations = 1 - (within - covariances) / overall
    correlations[0] = 1
    # Geyer's rule: sums of neighbouring lags are positive and fall, until noise takes over.
    pairs = correlations[: length - 1 : 2] + correlations[1::2]
    lag = 2 * np.minimum.accumulate(pairs, axis=0).clip(0).sum(axis=0) - 1
    return np.sqrt(overall / within), total / lag.clip(1 / np.log10(total))
