"""Turn shares into absolute abundances, and refuse shares that come without a total."""

from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import counted, listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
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
    excluded = {names.find(name, samples.taxa) for name in options.exclude}
    wanted = samples.columns([taxon for taxon in samples.taxa if taxon not in excluded])
    if not wanted.taxa:
        raise InputError(f"--exclude leaves no taxon in {samples.source}.")
    # An excluded taxon is still a part of the sample, unlike an excluded column of weights.
    whole = samples.values if samples.sequenced or _is_shares(samples.values) else wanted.values
    whole = samples.values if _is_counts(samples.values) else whole
    sums = np.nansum(whole, axis=1)
    shares = _is_shares(whole) or _is_shares(wanted.values)
    if _has_totals(samples):
        declared = options.total_column or samples.sequenced or samples.proportions
        unscaled = declared or shares or _is_counts(whole)
        if unscaled and options.abundances != "absolute":
            return _scaled(wanted, sums, samples.index.total.to_numpy(), notes)
        notes.append("The values are absolute already, so the totals are not used.")
    if is_relative(samples, options):
        return _scaled(wanted, sums, np.ones(len(sums)), [])
    if options.abundances == "auto":
        if samples.proportions:
            _refuse(samples, "its values are marked as shares")
        if shares:
            _refuse(samples, f"every sample sums to about {np.median(sums):.6g}")
        if samples.sequenced and _is_counts(whole):
            _refuse(samples, "these are read counts without a total abundance for each sample")
    return wanted


def _refuse(samples: Samples, reason: str) -> None:
    raise InputError(
        f"{samples.source} holds only relative abundances: {reason}. Shares alone do not determine "
        "gLV parameters. Give totals (qPCR, OD, cell counts) with --total-column or --qpcr; or "
        "pass --abundances relative to fit the shares with a warning, or --abundances absolute "
        "if the values are absolute after all."
    )


def _is_counts(values: Floats) -> bool:
    return not (values % 1 > 0).any()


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
    if not usable.all():
        lost = sorted(set(samples.subjects) - set(samples.index.subject[usable]), key=names.natural)
        notes.append(
            f"Left out {counted(int((~usable).sum()), 'sample')} without reads or without a "
            "total abundance" + (f", among them all of {listing(lost)}." if lost else ".")
        )
    notes.append("Abundance is each taxon's share of the sample times the total.")
    kept = samples.rows(usable)
    factors = totals[usable] / sums[usable]
    limits = {taxon: limit * float(np.median(factors)) for taxon, limit in kept.limits.items()}
    return replace(kept, values=kept.values * factors[:, None], limits=limits)
