"""What rebuilds a study or a fit loses nothing that still holds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import glvpinn
from glvpinn.estimators.combine import fit_each_subject, pool_members
from glvpinn.estimators.units import Units


@pytest.fixture
def study():
    return glvpinn.load(Path(__file__).parent / "stored/format_2").study


def test_a_study_selects_subjects_and_taxa(study):
    part = study.of_subjects([1]).of_taxa([2, 0])
    (subject,) = part.subjects
    assert (part.taxa, subject.name, subject.group) == (("c", "a"), "m2", "cage")
    assert part.detection_limits.tolist() == [3, 1]
    np.testing.assert_allclose(subject.reads, [[30, 10], [60, 40]])


def test_other_units_have_no_reads(study):
    rescaled = Units(2.0, np.array([1.0, 10, 100])).rescale(study)
    assert [subject.reads for subject in rescaled.subjects] == [None, None]


@pytest.mark.parametrize("rate", [None, 0.2])
def test_pooled_fits_keep_the_rate_of_false_signs(bare_fit, rate):
    fit = replace(bare_fit, false_sign_rate=rate)
    assert pool_members([fit, fit]).false_sign_rate == rate
    averaged = fit_each_subject(fit.study, lambda alone, *_: replace(fit, study=alone), None, 0)
    assert averaged.false_sign_rate == rate
