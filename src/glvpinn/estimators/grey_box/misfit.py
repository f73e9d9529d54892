"""Whether anything beyond gLV predicts subjects that the whole search has not seen."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Identity
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.grey_box.model import Fitted
from glvpinn.estimators.grey_box.subsets import predictives, refitted_to

log = logging.getLogger(__name__)

FEWEST_SUBJECTS = 3
FOLDS, MOST_SINGLY = 4, 8  # a search on few subjects cannot spare a quarter of them
BLOW_UP = 1e3  # the gain or loss that counts where a model cannot follow a subject at all


@dataclass(frozen=True, eq=False)
class HeldOut:
    gains: Floats  # for each subject, in log predictive density
    shares: dict[Identity, float]  # of the folds that picked each part

    @property
    def p_value(self) -> float:
        """A paired, one-sided t-test. The scale is tamed, since some subjects gain far more."""
        gains = np.arcsinh(self.gains)
        if not (spread := gains.std(ddof=1)):
            return float(gains.mean() <= 0)
        return float(stdtr(len(gains) - 1, -gains.mean() / spread * np.sqrt(len(gains))))


def time_series(study: Study) -> list[Subject]:
    """The subjects that can say anything about rates."""
    return [subject for subject in study.subjects if subject.times[-1] > subject.times[0]]


def hold_out(plain: Fitted, search: Callable[[Fitted], Fitted], folds: int | None) -> HeldOut:
    """`plain` is gLV fitted to all subjects, which gives each fold its starting values."""
    study = plain.peak.model.grid.scaled.study
    subjects = time_series(study)
    folds = min(folds or (FOLDS if len(subjects) > MOST_SINGLY else MOST_SINGLY), len(subjects))
    gains = []
    picked: Counter[Identity] = Counter()
    for fold in range(folds):
        log.info("Testing on held-out subjects: fold %d of %d", fold + 1, folds)
        held = subjects[fold::folds]
        trained = refitted_to(plain, [s for s in study.subjects if s not in held])
        searched = search(trained)
        picked.update(part.term.identity for part in searched.parts)
        if searched.parts:
            ours, theirs = (predictives(m, held, plain.peak) for m in (searched, trained))
            gains.append(ours - theirs)
        else:
            gains.append(np.zeros(len(held)))
    clipped = np.nan_to_num(np.concatenate(gains)).clip(-BLOW_UP, BLOW_UP)
    return HeldOut(clipped, {identity: count / folds for identity, count in picked.items()})
