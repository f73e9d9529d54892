"""Where a subject truly started, given its first readings."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit
from glvpinn.core.study import Subject

FEWEST_CONTRASTS = 8  # between first readings of one taxon in one group


def likely_starts(
    fit: Fit, design: Subject, readings: Floats, count: int, rng: np.random.Generator
) -> Floats | None:
    """(count, taxa), by a regression of the fitted starts on their readings within groups.

    Where subjects start alike and readings are noisy, it trusts the group more than the reading.
    None if the fit has too few subjects to tell.
    """
    study, least = fit.study, fit.study.floor / 2
    groups = np.array([subject.group for subject in study.subjects])
    if len(fit.trajectories) < len(groups) or (groups == design.group).sum() < 2:
        return None
    read = np.log(np.array([s.readings[0] for s in study.subjects]).clip(least))
    means, sds = (np.array([getattr(t, part)[0] for t in fit.trajectories]) for part in ("mean", "sd"))
    doubts = np.log1p((sds / means.clip(least)) ** 2)
    pairs = np.ma.masked_array([read, np.log(means.clip(1e-300)) - doubts / 2], [np.isnan(read)] * 2)
    centres = {group: pairs[:, groups == group].mean(axis=1) for group in set(groups)}
    apart = pairs - np.ma.stack([centres[group] for group in groups], axis=1)
    contrasts = apart[0].count() - sum(centre[0].count() for centre in centres.values())
    if contrasts < FEWEST_CONTRASTS:
        return None
    slope = np.clip((apart[0] * apart[1]).sum() / max((apart[0] ** 2).sum(), 1e-12), 0, 1)
    variance = ((apart[1] - slope * apart[0]) ** 2).sum() / contrasts
    own = np.log(readings.clip(least))
    usual_reading, usual_start = np.ma.filled(centres[design.group], np.nan)
    # A reading further out than any before is taken at its word for the rest of the way.
    reach = 2 * np.abs(apart[0]).max()
    within = (own - usual_reading).clip(-reach, reach)
    logs = usual_start + own - usual_reading - (1 - slope) * within
    logs = np.where(np.isnan(logs) | ~design.present[0], np.log(readings.clip(1e-300)), logs)
    spread = np.sqrt(variance + np.median(doubts[~np.isnan(read)]))
    return (readings > 0) * np.exp(logs + spread * rng.standard_normal((count, len(logs))))
