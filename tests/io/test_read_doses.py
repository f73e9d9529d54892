"""Columns of treatments: neither subjects nor taxa."""

import numpy as np
import pandas as pd
import pytest

from glvpinn import InputError, read_study
from glvpinn.core.study import Perturbation

TIMES = np.arange(10)
CULTURE = pd.DataFrame({"time": TIMES, "A": 1.5 + TIMES, "B": 0.3 * TIMES**2 + 2})


def pulsed(column, off, on):
    return CULTURE.assign(**{column: [on if 3 <= time < 6 else off for time in TIMES]})


@pytest.mark.parametrize("who", [{}, {"subject": "m1"}])
@pytest.mark.parametrize(
    ("column", "off", "on", "dose"),
    [
        ("treatment", 0, 1, 1),
        ("treatment", "", 1, 1),
        ("condition", 0, 1, 1),
        ("antibiotic", "no", "yes", 1),
        ("antibiotic", "", 1, 1),
        ("dose", "0.00", "2.50", 2.5),
        ("dose", "NA", "2.5", 2.5),
    ],
)
def test_a_pulse(column, off, on, dose, who):
    frame = pulsed(column, off, on).assign(**who)
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        study = read_study(rows)
        assert study.taxa == ("A", "B")
        assert [s.perturbations for s in study.subjects] == [(Perturbation(column, 3, 6, dose),)]


def test_doses_with_decimal_commas(tmp_path):
    pulsed("dose", 0.0, 2.5).to_csv(file := tmp_path / "a.csv", sep=";", decimal=",", index=False)
    assert read_study(file).subjects[0].perturbations == (Perturbation("dose", 3, 6, 2.5),)


def test_a_pulse_in_one_of_two_replicates():
    frames = [pulsed("treatment", 0, on).assign(replicate=on + 1) for on in (0, 1)]
    study = read_study(pd.concat(frames))
    assert [(s.name, len(s.perturbations)) for s in study.subjects] == [("1", 0), ("2", 1)]


@pytest.mark.parametrize("who", [{}, {"subject": "m1"}])
@pytest.mark.parametrize(
    ("column", "off", "on"),
    [("condition", "none", "abx"), ("treatment", "", "abx"), ("diet", 1, 2)],
)
def test_a_treatment_in_other_terms_needs_a_table(column, off, on, who):
    frame = pulsed(column, off, on).assign(**who)
    with pytest.raises(InputError, match=f"'{column}' changes within a subject"):
        read_study(frame)
    table = pd.DataFrame({"name": ["abx"], "start": [3], "end": [6]})
    for options in ({"perturbations": table}, {"perturbations": "none"}, {"exclude": column}):
        study = read_study(frame, **options)
        assert (study.taxa, len(study.subjects)) == (("A", "B"), 1)


def test_cultures_that_were_sampled_in_turn():
    assert len(read_study(CULTURE.assign(treatment=["ctrl", "abx"] * 5)).subjects) == 2
    with pytest.raises(InputError, match=r"--subject-column.*--perturbation-columns"):
        read_study(CULTURE.assign(treatment=[0, 1] * 5))


def test_treatments_side_by_side_are_subjects():
    assert len(read_study(pd.concat(CULTURE.assign(treatment=t) for t in (0, 1))).subjects) == 2


def test_a_dose_in_the_first_row_alone_may_be_merged_cells():
    frame = CULTURE.assign(dose=[2.5] + [None] * 9)
    with pytest.raises(InputError, match="--perturbation-columns"):
        read_study(frame)
    (culture,) = read_study(frame, perturbation_columns="dose").subjects
    assert culture.perturbations == (Perturbation("dose", 0, 1, 2.5),)


def test_a_bad_dose_is_named():
    with pytest.raises(InputError, match="row 4, column 'dose': '#REF!'"):
        read_study(pulsed("dose", 0, "#REF!"))
