"""The negative control that suits a design: its data without the coupling between taxa."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study, Subject
from glvpinn.core.words import counted, listing
from glvpinn.evaluation.residuals import Scale, autocorrelations, data_scale
from glvpinn.evaluation.uncoupling import readings_at, scrambled, shifted, swappable

LONG_SERIES = 20  # sampling times
LEAST_LASTING = 0.1  # the correlation of two replicates' difference with its next value
HOW = {
    "scrambled": "each taxon's series is handed round the subjects of one design",
    "shifted": "each taxon's series is shifted in time by its own offset",
}


@dataclass(frozen=True, eq=False)
class Control:
    kind: str  # scrambled, shifted, or both joined by +
    study: Study
    parted: Flags  # (taxa, taxa): the pairs that no longer belong together in most samples
    description: str


def control_for(study: Study, seed: int) -> Control | str:
    """The control, or the reason why there is none."""
    if len(study.taxa) < 2:
        return "One taxon has no interactions to test."
    # By name, so that the order of taxa and subjects changes nothing.
    order = np.argsort(np.argsort(study.taxa))
    sets = swappable(sorted(study.subjects, key=lambda subject: subject.name))
    replicates = [alike for alike in sets if len(alike) > 1]
    long = [s for s, *others in sets if not others and len(np.unique(s.times)) >= LONG_SERIES]
    swapped = [subject for alike in replicates for subject in alike]
    if 2 * _samples([*swapped, *long]) < _samples(list(study.subjects)):
        return (
            "None suits this design. Scrambling needs subjects with the same group, taxa, "
            f"perturbations and sampling times, and shifting needs series of {LONG_SERIES} times."
        )
    scale, rng = data_scale(study), stream(seed, "control")
    if _samples(swapped) > _samples(long) and follow_one_path(replicates, scale):
        return (
            "The replicates follow one path, as far as these data show. Scrambling them would "
            "change only the noise, so true signs would survive it too."
        )
    results = [result for alike in replicates for result in scrambled(alike, order, rng)]
    results += [shifted(subject, order, scale, rng) for subject in long]
    balance, changed = np.zeros((len(order), len(order))), {}
    for subject, (abundances, parted) in zip([*swapped, *long], results, strict=True):
        changed[subject.name] = subject.with_abundances(abundances)
        balance += np.where(parted, 1, -1) * (subject.present.T @ subject.present.astype(float))
    if not (balance > 0).any():
        return "None suits this design: its series are too few or too short to part any two taxa."
    kinds = [kind for kind, subjects in zip(HOW, (swapped, long), strict=True) if subjects]
    description = f"In the control, {', or else '.join(HOW[kind] for kind in kinds)}."
    if rest := [subject.name for subject in study.subjects if subject.name not in changed]:
        description += (
            f" It leaves out {counted(len(rest), 'subject')} that can be neither swapped nor "
            f"shifted: {listing(rest)}."
        )
    kept = study.with_subjects(changed[s.name] for s in study.subjects if s.name in changed)
    return Control("+".join(kinds), kept, balance > 0, description)


def follow_one_path(replicates: list[list[Subject]], scale: Scale) -> bool:
    """Whether replicates differ only by noise, which does not last from one sample to the next."""
    differences: list[Floats] = [
        scale(first.readings) - scale(readings_at(second, first))
        for alike in replicates
        for first, second in pairwise(alike)
    ]
    correlations, pairs = autocorrelations(differences)
    if not (known := np.isfinite(correlations)).any():
        return True
    lasting = np.average(correlations[known], weights=pairs[known])
    return bool(lasting < max(LEAST_LASTING, 2.5 / np.sqrt(pairs[known].sum())))


def _samples(subjects: list[Subject]) -> int:
    return sum(len(subject.times) for subject in subjects)
