"""Turn shares into absolute abundances, and refuse shares that come without a total."""

from dataclasses import replace
from itertools import compress

import numpy as np

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.study import Sequencing
from glvpinn.core.words import counted, listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.numbers import is_number
from glvpinn.io.reading.samples import Samples

RELATIVE_WARNING = (
    "These are relative abundances, which do not determine growth rates or interactions: a taxon's "
    "share falls whenever another grows, and that looks like competition. The estimates describe "
    "the shares only."
)


def is_relative(samples: Samples, options: ReadOptions) -> bool:
    """Whether the user asks to fit shares, and no totals make that needless."""
    return options.abundances == "relative" and not _has_totals(samples)


def _has_totals(samples: Samples) -> bool:
    # A total that never changes is a placeholder, and leaves shares as relative as they were.
    return "total" in samples.index and samples.index.total.nunique() != 1


def absolute(samples: Samples, options: ReadOptions, notes: list[str]) -> Samples:
    """`samples` in absolute abundances, unless the user asks for relative ones."""
    excluded = {lookup.find(name, samples.taxa) for name in options.exclude}
    wanted = samples.columns([taxon for taxon in samples.taxa if taxon not in excluded])
    if not wanted.taxa:
        raise InputError(f"--exclude leaves no taxon in {samples.source}.")
    whole = _whole(samples, wanted)
    sums = np.nansum(whole.values, axis=1)
    shares = _is_shares(whole.values)
    if _has_totals(samples):
        declared = options.total_column or samples.sequenced or samples.share_mark
        unscaled = declared or shares or is_counts(whole.values)
        if unscaled and options.abundances != "absolute":
            totals = samples.index.total.to_numpy()
            divisors = _divisors(whole, _unit(whole), notes)
            if options.abundances == "auto" and _is_reads(whole) and whole.replicates is not None:
                wanted = replace(wanted, sequencing=Sequencing(divisors, whole.replicates))
            kept = _scaled(wanted, divisors, totals, notes)
            notes.append("Abundance is each taxon's share of the sample times the total.")
            return kept
        if options.abundances == "auto" and _unit(whole):
            raise InputError(
                f"{samples.source}: the values may be shares of the totals, or absolute already. "
                "If they are shares, name the totals with --total-column. If not, pass "
                "--abundances absolute."
            )
        notes.append("The values are absolute already, so the totals are not used.")
    if is_relative(samples, options):
        unit = _unit(whole) if shares or samples.share_mark else None
        return _scaled(wanted, _divisors(whole, unit, notes), np.ones(len(sums)), [])
    if options.abundances == "auto":
        if samples.share_mark:
            _refuse(samples, "its values are marked as shares")
        if shares:
            _refuse(samples, f"every sample sums to about {np.median(sums):.6g}")
        if samples.sequenced and is_counts(whole.values):
            _refuse(samples, "these are read counts without a total abundance for each sample")
    return wanted


def _whole(samples: Samples, wanted: Samples) -> Samples:
    """An excluded taxon is still a part of the sample, unlike an excluded column of weights."""
    if samples.sequenced or _is_shares(samples.values):
        return samples
    if samples.share_mark or _is_shares(wanted.values) or not is_counts(wanted.values):
        return wanted
    return samples.columns(list(compress(samples.taxa, map(is_counts, samples.values.T))))


def _unit(whole: Samples) -> int | None:
    """1 for fractions and 100 for percentages, whose taxa may be only some of the sample's."""
    sums, mark = np.nansum(whole.values, axis=1), whole.share_mark
    if _is_shares(whole.values):
        usual = np.median(sums[sums > 0])
        return next((unit for unit in (1, 100) if abs(usual / unit - 1) < 0.1), None)
    if not mark and (is_counts(whole.values) or _sums_to_totals(whole, sums)):
        return None
    unit = next((unit for unit in (1, 100) if sums.max() < 1.05 * unit), None)
    if unit == 1 and names.PERCENT.search(mark):
        # A sheet holds a cell that shows 25% as 0.25.
        if not is_number(mark):
            raise InputError(
                f"{whole.source}: '{mark}' is marked as percent, but no sample sums to much more "
                "than 1, so the values may be fractions. Write fractions, and mark them "
                "'(fraction)' instead."
            )
        return 100
    return unit


def _sums_to_totals(whole: Samples, sums: Floats) -> bool:
    return _has_totals(whole) and bool((abs(sums / whole.index.total - 1).median()) < 0.1)


def _divisors(whole: Samples, unit: int | None, notes: list[str]) -> Floats:
    """What stands for all of each sample: 0 where that is empty, and NaN where it is unknown."""
    sums = np.nansum(whole.values, axis=1)
    if unit:
        notes.append(f"The values are taken for {'fractions' if unit == 1 else 'percentages'}.")
        return np.where((sums == 0) & _is_shares(whole.values), 0.0, unit)
    gaps = np.isnan(whole.values) & (sums > 0)[:, None]
    subjects, times = whole.index.subject.to_numpy(), whole.index.time.to_numpy()
    for (subject, taxon), time in whole.introductions.items():
        if taxon in whole.taxa:
            gaps[(subjects == subject) & (times < time), whole.taxa.index(taxon)] = False
    if not (partial := gaps.any(axis=1)).any():
        return sums
    taxa = listing(compress(whole.taxa, gaps.any(axis=0)))
    if lost := sorted(set(subjects[partial]) - set(subjects[~partial]), key=names.natural):
        raise InputError(
            f"{whole.source}: every sample of {lost[0]} has a gap (in {taxa}), so its shares are "
            "unknown. Write 0 where a taxon had no reads, and delete columns that are not taxa."
        )
    notes.append(
        f"Left out {counted(int(partial.sum()), 'sample')} with a gap in {taxa}, which leaves "
        "every share unknown. Write 0 where a taxon had no reads."
    )
    return np.where(partial, np.nan, sums)


def _refuse(samples: Samples, reason: str) -> None:
    raise InputError(
        f"{samples.source} holds only relative abundances: {reason}. Shares alone do not determine "
        "gLV parameters. Give totals (qPCR, OD, cell counts) with --total-column or --qpcr; or "
        "pass --abundances relative to fit the shares with a warning, or --abundances absolute "
        "if the values are absolute after all."
    )


def is_counts(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _is_reads(whole: Samples) -> bool:
    """Whole numbers may also be shares, rounded to parts of a hundred, a thousand or a million."""
    if whole.share_mark or _unit(whole) or not is_counts(whole.values) or (whole.values < 0).any():
        return False
    sums = np.nansum(whole.values, axis=1)
    if not len(sums := sums[sums > 0]):
        return False
    parts = max(10 ** np.round(np.log10(np.median(sums))), 100)
    rounded = (abs(sums - parts) <= 2 * np.sqrt(len(whole.taxa))).all()
    # Rarefied reads all have exactly one sum.
    return not rounded or bool(parts > 100 and np.ptp(sums) == 0)


def _is_shares(values: Floats) -> bool:
    complete = ~np.isnan(values).any(axis=1)
    sums = np.nansum(values[complete] if complete.sum() > 2 else values, axis=1)
    sums = sums[sums > 0]
    if values.shape[1] < 2 or len(sums) < 2:
        return False
    for whole in (1, 100):
        # Rounded, or with a few rare taxa dropped.
        near = (sums > 0.9 * whole) & (sums < 1.005 * whole)
        if near.all() or np.mean(abs(sums / whole - 1) < 0.021) >= 0.9:
            return True
    # Rarefied to one depth, or parts per million.
    return bool(np.mean(abs(sums / np.median(sums) - 1) < 1e-3) >= 0.95)


def _scaled(samples: Samples, sums: Floats, totals: Floats, notes: list[str]) -> Samples:
    usable = (totals > 0) & (sums > 0)
    if not usable.any():
        raise InputError(
            f"{samples.source}: no sample has both counts and a total abundance. Check that the "
            "sample IDs are the same in all files."
        )
    if (empty := ~usable & ~np.isnan(sums)).any():
        lost = sorted(set(samples.subjects) - set(samples.index.subject[usable]), key=names.natural)
        notes.append(
            f"Left out {counted(int(empty.sum()), 'sample')} without reads or without a "
            "total abundance" + (f", among them all of {listing(lost)}." if lost else ".")
        )
    kept = samples.rows(usable)
    factors = totals[usable] / sums[usable]
    limits = {taxon: limit * float(np.median(factors)) for taxon, limit in kept.limits.items()}
    return replace(kept, values=kept.values * factors[:, None], limits=limits)
