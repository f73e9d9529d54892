"""A study in a few lines, for users to check against what they meant."""

from collections import defaultdict

import numpy as np

from glvpinn.core.study import Study
from glvpinn.core.words import counted, listing, shortened


def summarise(study: Study) -> list[str]:
    subjects = study.subjects
    times = np.concatenate([subject.times for subject in subjects])
    values = np.concatenate([subject.abundances[subject.present] for subject in subjects])
    short = (shortened(subject.name, 24) for subject in subjects)
    lines = [
        f"{counted(len(study.taxa), 'taxon', 'taxa')}: {listing(study.taxa, 12)}.",
        f"{counted(len(subjects), 'subject')}: {listing(short, 10)}.",
        f"{counted(len(times), 'sample')} at times {times.min():g} to {times.max():g}, "
        f"with abundances up to {np.nanmax(values, initial=0):.4g}.",
    ]
    quirks = {
        "missing value": np.isnan(values).sum(),
        "zero": (values == 0).sum(),
        "negative reading": (values < 0).sum(),
        "repeated measurement": sum((np.diff(subject.times) == 0).sum() for subject in subjects),
    }
    if found := [counted(int(count), noun) for noun, count in quirks.items() if count]:
        lines.append(f"Among them: {', '.join(found)}.")
    if sequenced := [subject.sequencing for subject in subjects if subject.sequencing]:
        depths = np.concatenate([each.depths for each in sequenced])
        most = max(int(np.isfinite(each.totals).sum(axis=1).max()) for each in sequenced)
        lines.append(
            f"Kept as reads: {depths.min():,.0f} to {depths.max():,.0f} a sample, with up to "
            f"{counted(most, 'measurement')} of its total."
        )
    if study.detection_limits is not None:
        stated = np.unique(study.detection_limits[study.detection_limits > 0])
        lines.append(f"Detection limits: {listing(f'{limit:g}' for limit in stated)}.")
    windows, treated = defaultdict(set), defaultdict(set)
    for subject in subjects:
        for window in subject.perturbations:
            windows[window.name].add((window.start, window.end))
            treated[window.name].add(subject.name)
    for name in study.perturbations:
        spans = (
            f"from {start:g} " + ("on" if end == np.inf else f"until {end:g}")
            for start, end in sorted(windows[name])
        )
        who = counted(len(treated[name]), "subject")
        lines.append(f"Perturbation {name}: {listing(spans, 4)}, in {who}.")
    return lines if study.perturbations else [*lines, "No perturbations."]
