"""A what-if question, and the design that it stands for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.lookup import look_up
from glvpinn.core.settings import Settings, Window
from glvpinn.core.study import Perturbation, Study, Subject, edges_within

INOCULUM = 0.01  # of a taxon's typical abundance
LONGEST = 100  # times the study's duration


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


class Addition(Settings):
    """A taxon that is absent until it is given."""

    taxon: str
    """One of the fit's taxa."""
    time: float
    """When it is given."""
    abundance: PositiveFloat | None = None
    """How much is given; by default a hundredth of its typical abundance."""


class Course(Window):
    """A stretch of time in which one of the fit's perturbations acts."""

    dose: float | None = None
    """Its strength; by default the strongest in the study."""


class Scenario(Settings):
    """One subject's design, and changes to it. Times and abundances are in the data's units."""

    subject: str | None = None
    """Whose start and design to take; by default the one with most perturbations and taxa."""
    begin: Literal["first", "last"] = "first"
    """The sample to start from."""
    until: float | None = None
    """The last time; by default half a series' length after the last sample or change."""
    start: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Other starting abundances, by taxon."""
    remove: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    """Taxa to leave out."""
    add: Annotated[tuple[Addition, ...], BeforeValidator(_as_list)] = ()
    """Taxa to give partway, each with a `taxon`, a `time` and optionally an `abundance`."""
    schedule: Annotated[tuple[Course, ...], BeforeValidator(_as_list)] = ()
    """Courses (`name`, `start`, `end`, `dose`) that replace the subject's own of those names."""
    dose: dict[str, float] = Field(default_factory=dict)
    """Other doses, by perturbation; 0 leaves one out."""
    points: int = Field(121, ge=2, le=2001)
    """How many evenly spaced times to report, beside those at which something changes."""

    @property
    def changes_design(self) -> bool:
        return any((self.start, self.remove, self.add, self.schedule, self.dose))


def fitted_samples(fit: Fit, index: int) -> Floats:
    """The best guess of a subject's true abundances at its samples, positive where present."""
    subject = fit.study.subjects[index]
    times, values = subject.times, subject.readings
    if fit.trajectories:
        times, values = fit.trajectories[index].times, fit.trajectories[index].mean
    everyone = np.concatenate([other.abundances for other in fit.study.subjects])
    smallest = np.where(everyone > 0, everyone, fit.study.typical_abundances).min(axis=0)
    guess = np.zeros(subject.abundances.shape)
    for taxon, column in enumerate(values.T):
        if (known := np.isfinite(column)).any():
            guess[:, taxon] = np.interp(subject.times, times[known], column[known])
    # From exactly zero, a taxon that was only undetected could never grow.
    return np.where(guess > 0, guess, smallest / 2) * subject.present


def subject_index(study: Study, name: str | None) -> int:
    if name is not None:
        return _position(name, [subject.name for subject in study.subjects], "subject")
    fullness = [(len(s.perturbations), int(s.present[-1].sum())) for s in study.subjects]
    return fullness.index(max(fullness))


def designs(fit: Fit, scenario: Scenario) -> tuple[Subject, Subject]:
    """The subject as it was studied, and with the scenario's changes, at the same times."""
    study = fit.study
    index = subject_index(study, scenario.subject)
    subject, known = study.subjects[index], fitted_samples(fit, index)
    row = 0 if scenario.begin == "first" else len(subject.times) - 1
    first = float(subject.times[row])
    rows = np.maximum(subject.present.argmax(axis=0), row)
    entries = np.where(subject.present[-1], subject.times[rows], np.inf)
    amounts = known[rows, np.arange(len(rows))]
    new_entries, new_amounts = _changed_taxa(study, scenario, first, entries, amounts)
    windows = _changed_windows(study, scenario, subject)
    last = _last_time(scenario, subject, first, study.duration)
    moments = np.concatenate(
        [entries, new_entries, edges_within([*subject.perturbations, *windows], first, last)]
    )
    times = np.union1d(np.linspace(first, last, scenario.points), moments[moments <= last])

    def design(entries: Floats, amounts: Floats, windows: tuple[Perturbation, ...]) -> Subject:
        abundances = amounts * (times[:, None] >= entries)
        return Subject(subject.name, times, abundances, entries, windows, subject.group)

    as_studied = design(entries, amounts, subject.perturbations)
    return as_studied, design(new_entries, new_amounts, windows)


def _changed_taxa(
    study: Study, scenario: Scenario, first: float, entries: Floats, amounts: Floats
) -> tuple[Floats, Floats]:
    """When each taxon enters, and with what abundance."""
    removed = [
        part
        for name in scenario.remove
        for part in ([name] if name in study.taxa else name.split(","))
    ]
    changes: list[tuple[str, float, float | None]] = [
        *((name, first if amount else np.inf, amount) for name, amount in scenario.start.items()),
        *((name, np.inf, 0.0) for name in dict.fromkeys(removed)),
        *((given.taxon, given.time, given.abundance) for given in scenario.add),
    ]
    entries, amounts, changed = entries.copy(), amounts.copy(), set()
    for name, time, amount in changes:
        if (taxon := _position(name, study.taxa, "taxon")) in changed:
            raise InputError(f"'{name}' is changed twice. Name it once in start, remove or add.")
        if time < first:
            raise InputError(f"add: give '{name}' at or after the start, {first:g}, not {time:g}.")
        changed.add(taxon)
        entries[taxon] = time
        amounts[taxon] = INOCULUM * study.typical_abundances[taxon] if amount is None else amount
    if np.isinf(entries).all():
        raise InputError("No taxon is left to forecast. Remove fewer.")
    return entries, amounts


def _changed_windows(
    study: Study, scenario: Scenario, subject: Subject
) -> tuple[Perturbation, ...]:
    given = [window for other in study.subjects for window in other.perturbations]
    new = []
    for course in scenario.schedule:
        name = study.perturbations[_position(course.name, study.perturbations, "perturbation")]
        usual = max((w.dose for w in given if w.name == name), key=abs, default=1.0)
        end = np.inf if course.end is None else course.end
        new.append(
            Perturbation(name, course.start, end, usual if course.dose is None else course.dose)
        )
    windows = [w for w in subject.perturbations if w.name not in {n.name for n in new}] + new
    for typed, dose in scenario.dose.items():
        name = study.perturbations[_position(typed, study.perturbations, "perturbation")]
        if dose and name not in {window.name for window in windows}:
            raise InputError(
                f"dose: subject '{subject.name}' never got '{name}'. "
                "Give it a schedule too, or choose another subject."
            )
        windows = [replace(w, dose=dose) if w.name == name else w for w in windows]
    return tuple(windows)


def _last_time(scenario: Scenario, subject: Subject, first: float, duration: float) -> float:
    starts = [given.time for given in scenario.add] + [c.start for c in scenario.schedule]
    last = scenario.until
    if last is None:
        ends = [course.end for course in scenario.schedule if course.end is not None]
        last = max([float(subject.times[-1]), *starts, *ends]) + duration / 2
    if last <= max([first, *starts]):
        raise InputError(
            f"until: {last:g} must come after the start and every change. "
            f"Choose a time beyond {max([first, *starts]):g}."
        )
    if last - first > LONGEST * duration:
        raise InputError(
            f"A forecast may span {LONGEST} times the study's length, so up to time "
            f"{first + LONGEST * duration:g}, but this one runs to {last:g}. Choose earlier times."
        )
    return last


def _position(name: str, names: Sequence[str], noun: str) -> int:
    return names.index(look_up(name, names, "forecast", noun))
