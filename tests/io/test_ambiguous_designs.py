"""Designs that would give confident, wrong verdicts if they were read without a question."""

import numpy as np
import pandas as pd
import pytest

from glvpinn import InputError, read_study

DATA = pd.DataFrame(
    {"subject": list("xxxyyy"), "time": [0, 1, 2] * 2, "A": [1, 2, 4, 2, 3, 7], "B": [5, 4, 9] * 2}
)


def test_a_taxon_without_any_value_in_a_subject_needs_a_statement():
    blank = DATA.assign(A=DATA.A.where(DATA.subject == "y"))
    with pytest.raises(InputError, match="A has no value in the subject x"):
        read_study(blank)
    never = pd.DataFrame({"subject": ["x"], "taxon": ["A"], "time": ["never"]})
    assert read_study(blank, introductions=never).subjects[0].introductions[0] == np.inf


def test_a_perturbation_needs_a_contrast():
    always = pd.DataFrame({"name": ["drug"], "start": [0], "end": [2]})
    with pytest.raises(InputError, match="'drug' is on throughout"):
        read_study(DATA, perturbations=always)
    assert read_study(DATA, perturbations=always.assign(subject="x")).perturbations == ("drug",)
