"""Taxa that were detected too seldom to say anything about."""

import numpy as np

from glvpinn.core.arrays import Flags, Indices
from glvpinn.core.study import Study
from glvpinn.core.words import listing

FEW, FEW_OF_MANY = 5, 20


def rarely_detected(study: Study) -> Flags:
    """(taxa,): in under 5 readings and at most half of them, or under 20 and under a tenth.

    The shares spare a small study in which the taxon is nearly always found.
    """
    found, readings = _counts(study)
    few = (found < FEW) & (2 * found <= readings)
    return few | ((found < FEW_OF_MANY) & (10 * found < readings))


def detection_warnings(study: Study) -> tuple[str, ...]:
    """One warning that names the rarely detected taxa, or none."""
    found, readings = _counts(study)
    names = [
        f"{study.taxa[taxon]} ({found[taxon]} of {readings[taxon]} readings)"
        for taxon in np.flatnonzero(rarely_detected(study))
    ]
    if not names:
        return ()
    return (
        f"Hardly ever detected: {listing(names, 12)}. No effect on or of such a taxon gets a "
        "sign. Consider leaving it out, or pooling it with related taxa.",
    )


def _counts(study: Study) -> tuple[Indices, Indices]:
    """How many of each taxon's readings found it, and how many there are."""
    readings = np.concatenate([subject.readings for subject in study.subjects])
    found = readings > 0
    if study.detection_limits is not None:
        found &= readings >= np.nan_to_num(study.detection_limits)
    return found.sum(axis=0), (~np.isnan(readings)).sum(axis=0)
