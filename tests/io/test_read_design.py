"""Perturbations, introductions, and the files beside the data."""

from math import inf

import pandas as pd
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.study import Perturbation
from glvpinn.io import read_study
from glvpinn.io.read import read

DATA = pd.DataFrame(
    {
        "subject": [1] * 3 + [2] * 3,
        "group": ["treated"] * 3 + ["control"] * 3,
        "time": [0, 2, 5] * 2,
        "A": [10.5, 20, 30, 40, 50, 60],
        "B": [0.01, 0.2, 0.3, 0, 0, 0],
    }
)


@pytest.fixture
def design(tmp_path):
    def design(data=DATA, **texts):
        files = {role: tmp_path / f"{role}.csv" for role in texts}
        for role, file in files.items():
            file.write_text(texts[role])
        return read_study(data, **files)

    return design


def test_windows_for_everyone_one_subject_or_a_group(design):
    study = design(
        perturbations="Name;Start;End;Mouse;Dose\ndiet;1,5;;;\ndrug;0;1;1.0;2\nDrug;3;4;treated\n"
    )
    assert study.perturbations == ("diet", "drug")
    diet = Perturbation("diet", 1.5)
    drug = Perturbation("drug", 0, 1, 2), Perturbation("drug", 3, 4)
    assert [subject.perturbations for subject in study.subjects] == [(diet, *drug), (diet,)]


@pytest.mark.parametrize(
    ("column", "doses", "windows"),
    [
        ("clindamycin", [1, 0, 0], [(0, 2, 1)]),
        ("Drug", ["no", "yes", "yes"], [(2, inf, 1)]),
        ("dose (mg)", [5, 10, 0], [(0, 2, 5), (2, 5, 10)]),
    ],
)
def test_a_flagged_sample_acts_until_the_next(column, doses, windows):
    nothing = "no" if "no" in doses else 0
    study = read_study(DATA.assign(**{column: doses + [nothing] * 3}))
    assert study.taxa == ("A", "B")
    assert study.subjects[0].perturbations == tuple(Perturbation(column, *w) for w in windows)
    assert study.subjects[1].perturbations == ()


def test_a_table_overrules_a_flag_of_the_same_perturbation(design):
    study = design(DATA.assign(abx=[1, 0, 0] * 2), perturbations="name,start,end\ndrug,0,2")
    assert study.perturbations == ("drug",)


def test_introductions_clear_stray_reads_and_survive_top():
    given = pd.DataFrame({"subject": [1], "taxon": ["b"], "time": [1]})
    first, second = read_study(DATA, introductions=given, top=1).subjects
    assert first.introductions.tolist() == [-inf, 1]
    assert first.abundances[:, 1].tolist() == [0, 0.2, 0.3]
    assert second.introductions.tolist() == [-inf, inf]


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("perturbations", "name,start,end\nx,3,3", "row 2, column 'end'.*after its start"),
        ("perturbations", "name,start,subject\nx,1,7", "row 2.*no subject '7'"),
        ("perturbations", "name,start,ende\nx,1,2", "'ende' is not understood"),
        ("perturbations", "x,1,2", "needs a header"),
        ("perturbations", "name,start\nx,48", "outside the sampled times"),
        ("perturbations", "name,start\nx,2024-01-01", "the data's times are numbers"),
        ("introductions", "subject,taxon,time\n1,C,1", "row 2.*no taxon 'C'"),
        ("introductions", "subject,taxon,time\n1,B,", "or 'never'"),
        ("introductions", "subject,taxon,time\n1,B,1\n1,B,never", "row 3.*another time"),
    ],
)
def test_bad_designs_are_explained(design, role, text, message):
    with pytest.raises(InputError, match=message):
        design(**{role: text})


def test_numbers_are_ambiguous_where_dated_subjects_begin_apart(design):
    dated = DATA.assign(time=[f"2024-01-{day:02}" for day in (1, 3, 6, 11, 13, 16)])
    with pytest.raises(InputError, match="different dates"):
        design(dated, perturbations="name,start\nx,1")
    study = design(dated, perturbations="name,start,subject\nx,2024-01-12,2")
    assert study.subjects[1].perturbations == (Perturbation("x", 11),)


def test_a_perturbations_file_beside_the_data_is_not_forgotten(tmp_path):
    (tmp_path / "perturbations.csv").write_text("name,start\ndrug,1\n")
    for name in ("data.csv", "mice.csv"):
        DATA.to_csv(tmp_path / name, index=False)
    assert read_study(tmp_path).perturbations == ("drug",)
    assert read_study(tmp_path / "data.csv").perturbations == ("drug",)
    with pytest.raises(InputError, match="--perturbations none"):
        read_study(tmp_path / "mice.csv")
    for name in ("data.csv", "mice.csv"):
        assert read_study(tmp_path / name, perturbations="none").perturbations == ()
    (tmp_path / "perturbations.csv").write_text("name,start,subject\ndrug,1,stranger\n")
    assert read_study(tmp_path / "mice.csv").perturbations == ()


def test_a_long_table_has_flags_of_samples_and_flags_of_readings():
    wide = DATA.assign(vancomycin=[0, 1, 0, 0, 0, 0])
    long = wide.melt(["subject", "group", "time", "vancomycin"], var_name="taxon")
    study = read_study(long.assign(detected=(long.value > 0).astype(int)))
    assert study.perturbations == ("vancomycin",)
    assert study.subjects[0].perturbations == (Perturbation("vancomycin", 2, 5),)


HOURS = DATA.rename(columns={"time": "time (h)"})
DATED = DATA.assign(time=["2024-01-01", "2024-01-03", "2024-01-06"] * 2)
HYPHENS = DATA.assign(time=["Day-0", "Day-2", "Day-5"] * 2)


@pytest.mark.parametrize(
    ("data", "text", "message"),
    [
        (HOURS, "name,start,end\nx,day 1,day 2", "in days, another unit than the data's hours"),
        (HOURS, "name,start (days),end (days)\nx,1,2", "in days"),
        (HOURS, "name,StartDay\nx,1", "in days"),
        (DATED, "name,start,end\nx,2 h,6 h", "in hours, another unit than the data's days"),
        (DATA, "name,start\nx,Day-1", "may mean 1 or -1"),
    ],
)
def test_a_design_tells_time_as_the_data_do(design, data, text, message):
    with pytest.raises(InputError, match=message):
        design(data, perturbations=text)


@pytest.mark.parametrize(
    ("data", "start"), [(HOURS, "1 hr"), (DATED, "day 1"), (HYPHENS, "Day-1"), (DATA, "1 h")]
)
def test_a_design_may_state_the_unit_of_the_data(design, data, start):
    study = design(data, perturbations=f"name,start\nx,{start}")
    assert study.subjects[0].perturbations == (Perturbation("x", 1),)


def test_a_group_decides_where_the_subject_is_empty(design):
    study = design(perturbations="name,start,end,subject,group\nabx,1,2,,treated\ndiet,1,3,2,any")
    given = [[window.name for window in subject.perturbations] for subject in study.subjects]
    assert given == [["abx"], ["diet"]]


def test_files_for_sample_ids_beside_a_plain_table(tmp_path):
    DATA.round().to_csv(tmp_path / "counts.csv", index=False)
    (tmp_path / "metadata.csv").write_text("subject,sex\n1,f\n2,m\n")
    assert any("metadata.csv is not used" in line for line in read(tmp_path).lines)
    (tmp_path / "qpcr.csv").write_text("subject,time,qpcr\n1,0,5\n")
    with pytest.raises(InputError, match="--qpcr none"):
        read_study(tmp_path)
    assert read_study(tmp_path, qpcr="none").taxa == ("A",)
