"""Choose subjects and taxa, and build the study."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.core.words import counted, listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.design import Windows
from glvpinn.io.reading.samples import Samples


def chosen_subjects(samples: Samples, options: ReadOptions) -> Samples:
    known = samples.subjects
    wanted = {lookup.look_up(name, known, "--subjects", "subject") for name in options.subjects}
    unwanted = {
        lookup.look_up(name, known, "--exclude-subjects", "subject")
        for name in options.exclude_subjects
    }
    if not (chosen := (wanted or set(known)) - unwanted):
        raise InputError(f"--exclude-subjects leaves no subject in {samples.source}.")
    limits.check_size(samples.source, len(chosen), limits.SUBJECTS, "subjects", "Use --subjects.")
    limits.check_size(samples.source, len(samples.index), limits.SAMPLES, "samples", "Thin them.")
    return samples.rows(samples.index.subject.isin(chosen).to_numpy())


def assemble(samples: Samples, windows: Windows, options: ReadOptions, notes: list[str]) -> Study:
    samples = _series(samples, notes)
    samples = samples.columns(_chosen_taxa(samples, options, notes))
    rows = samples.index.groupby("subject", sort=False).indices
    subjects = [_subject(samples, name, rows[name]) for name in _order(samples)]
    _note_absences(samples, rows, subjects, notes)
    acting = _acting(samples, windows, subjects, notes)
    schedule = defaultdict(list)
    for name, window in acting:
        schedule[name].append(window)
    study = Study(
        taxa=tuple(samples.taxa),
        subjects=tuple(replace(s, perturbations=tuple(schedule[s.name])) for s in subjects),
        perturbations=tuple(dict.fromkeys(window.name for _, window in acting)),
        detection_limits=_limits(samples),
    )
    _check_contrast(study, samples.source)
    return study


def _check_contrast(study: Study, source: str) -> None:
    doses = []
    for subject in study.subjects:
        first, last = subject.times[[0, -1]]
        changes = np.append(first, edges_within(subject.perturbations, first, last))
        doses.append(study.inputs(subject, changes))
    for name, spread in zip(study.perturbations, np.ptp(np.vstack(doses), axis=0), strict=True):
        if spread == 0:
            raise InputError(
                f"The perturbation '{name}' is on throughout every subject of {source}, so its "
                "effect cannot be told from growth. Check its times, or leave it out."
            )


def _series(samples: Samples, notes: list[str]) -> Samples:
    """Without empty samples, and without subjects that were sampled only once."""
    samples = samples.rows(np.isfinite(samples.values).sum(axis=1) > 0)
    changing = samples.index.groupby("subject").time.transform("nunique").to_numpy() > 1
    if not changing.any():
        raise InputError(
            f"{samples.source}: no subject has abundances at two different times. Check the "
            "columns for subject and time, or name them with --subject-column and --time-column."
        )
    if not changing.all():
        once = samples.index.subject[~changing].unique()
        notes.append(f"Left out, as they were sampled at one time only: {listing(once)}.")
    return samples.rows(changing)


def _order(samples: Samples) -> list[str]:
    """The file's order of subjects, unless its rows are shuffled and that order means nothing."""
    shuffled = (samples.index.groupby("subject").time.diff() < 0).any()
    return sorted(samples.subjects, key=names.natural) if shuffled else samples.subjects


def _chosen_taxa(samples: Samples, options: ReadOptions, notes: list[str]) -> list[str]:
    kept = {lookup.look_up(name, samples.taxa, "--keep", "taxon") for name in options.keep}
    subjects = set(samples.subjects)
    introduced = {
        taxon
        for (subject, taxon), time in samples.introductions.items()
        if np.isfinite(time) and subject in subjects
    }
    if gone := sorted(introduced - set(samples.taxa)):
        notes.append(f"Excluded, although they are introduced: {listing(gone)}.")
    means = pd.Series(np.nansum(np.maximum(samples.values, 0), axis=0), samples.taxa)
    means /= np.maximum((~np.isnan(samples.values)).sum(axis=0), 1)
    if not means.any():
        raise InputError(f"{samples.source} has no abundance above zero.")
    if unseen := [taxon for taxon in means.index[means == 0] if taxon not in kept | introduced]:
        notes.append(f"Left out, as they are never detected: {listing(unseen)}.")
    best = set(means[means > 0].sort_values(ascending=False, kind="stable").index[: options.top])
    taxa = [taxon for taxon in samples.taxa if taxon in best or taxon in kept | introduced]
    if len(taxa) < len(means) - len(unseen):
        extra = [taxon for taxon in taxa if taxon not in best]
        notes.append(
            f"Kept the {len(best)} most abundant of {len(means):,} taxa"
            + (f", and {listing(extra)} (named or introduced)" if extra else "")
            + f": {means[taxa].sum() / means.sum():.1%} of all abundance."
        )
    remedy = "Keep the most abundant with, say, --top 20."
    limits.check_size(samples.source, len(taxa), limits.TAXA, "taxa", remedy)
    return taxa


def _subject(samples: Samples, name: str, rows: np.ndarray) -> Subject:
    times = samples.index.time.to_numpy()
    rows = rows[np.argsort(times[rows], kind="stable")]
    values = samples.values[rows]
    seen = np.nan_to_num(values).any(axis=0)
    for taxon in np.array(samples.taxa)[np.isnan(values).all(axis=0)]:
        if samples.introductions.get((name, taxon), -np.inf) < times[rows[-1]]:
            raise InputError(
                f"{samples.source}: {taxon} has no value in the subject {name}, so it was either "
                "never given or never measured. If it was never given, enter zeros, or list it as "
                "'never' with --introductions. If not, use --exclude-subjects or --exclude."
            )
    introductions = np.array(
        [
            samples.introductions.get((name, taxon), -np.inf if found else np.inf)
            for taxon, found in zip(samples.taxa, seen, strict=True)
        ]
    )
    values = np.where(times[rows, None] >= introductions, values, 0.0)
    group = samples.index.group[rows[0]]
    sequencing = samples.sequencing and samples.sequencing.samples(rows)
    return Subject(name, times[rows], values, introductions, group=group, sequencing=sequencing)


def _note_absences(
    samples: Samples, rows: dict[str, np.ndarray], subjects: list[Subject], notes: list[str]
) -> None:
    taxa = np.array(samples.taxa, dtype=object)
    given, never, late = Counter[str](), Counter[str](), Counter[str]()
    stray = 0
    for subject in subjects:
        stray += int((abs(samples.values[rows[subject.name]]) > 0).sum())
        stray -= int((abs(subject.abundances) > 0).sum())
        given.update(taxa[np.isfinite(subject.introductions)])
        never.update(taxa[subject.introductions == np.inf])
        late.update(taxa[(subject.introductions == -np.inf) & (subject.abundances[0] == 0)])

    def tally(counts: Counter[str]) -> str:
        return listing(f"{t} ({counted(n, 'subject')})" for t, n in counts.items())

    if given:
        notes.append(f"Introduced partway: {tally(given)}.")
    if never:
        notes.append(f"Absent throughout a subject: {tally(never)}.")
    if late:
        notes.append(
            f"Zero at first, and taken as present but undetected: {tally(late)}. "
            "If any was given later, say so with --introductions."
        )
    if stray:
        notes.append(f"Set {counted(stray, 'reading')} of taxa not yet given to zero.")


def _acting(
    samples: Samples, windows: Windows, subjects: list[Subject], notes: list[str]
) -> Windows:
    """The windows of those perturbations that act at some time between a subject's samples."""
    spans = {subject.name: subject.times[[0, -1]] for subject in subjects}
    windows = [(name, window) for name, window in windows if name in spans]
    acting = {w.name for name, w in windows if w.start < spans[name][1] and w.end > spans[name][0]}
    idle = list(dict.fromkeys(window.name for _, window in windows if window.name not in acting))
    if idle and not acting and samples.doses.empty:
        raise InputError(
            f"The perturbation '{idle[0]}' lies outside the sampled times of {samples.source}, "
            f"{samples.index.time.min():g} to {samples.index.time.max():g}. Use the data's unit "
            "of time, or pass --perturbations none."
        )
    if idle:
        notes.append(f"Left out, as they lie outside the sampled times: {listing(idle)}.")
    return [(name, window) for name, window in windows if window.name in acting]


def _limits(samples: Samples) -> Floats | None:
    stated = np.array([samples.limits.get(taxon, 0.0) for taxon in samples.taxa])
    return stated if stated.any() else None
