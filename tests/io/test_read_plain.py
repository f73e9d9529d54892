"""Tables as people save them."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from glvpinn.core.errors import InputError
from glvpinn.io import read_study
from glvpinn.io.read import read
from glvpinn.io.reading import limits

CLEAN = """subject,time,Blautia,É. coli
m1,0,1.5,1200.25
m1,2,2.5,30
m1,14,3,40
m2,0,4,50
m2,2,5,60
m2,14,6,70
"""
HEADER, *ROWS = CLEAN.splitlines()
FRAME = pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(",")).astype(
    {"time": int, "Blautia": float, "É. coli": float}
)
LONG = FRAME.melt(["subject", "time"], var_name="Species", value_name="CFU")
SEMICOLONS = CLEAN.replace(",", ";")


def lines(*rows):
    return "\n".join(rows) + "\n"


def with_times(*times):
    return FRAME.assign(time=times * 2).to_csv(index=False)


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "mice.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def assert_clean(study):
    assert study.taxa == ("Blautia", "É. coli")
    assert [subject.name for subject in study.subjects] == ["m1", "m2"]
    assert [subject.times.tolist() for subject in study.subjects] == [[0, 2, 14]] * 2
    assert study.subjects[0].abundances.tolist() == [[1.5, 1200.25], [2.5, 30], [3, 40]]
    assert study.subjects[1].abundances.tolist() == [[4, 50], [5, 60], [6, 70]]


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace("É. coli", '"É. coli"').replace(",", "   "),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".5", ",5").replace("1200.25", "1.200,25"),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "separate accents": CLEAN.replace("É", "E\u0301"),
    "title": lines("Growth over time, by mouse", "Date,2024-01-05", "# a, b, c", "") + CLEAN,
    "blanks": lines(HEADER, *ROWS[:2], "", ",,,", "# moved cage", *ROWS[2:], ",,,", "Source: lab"),
    "units and totals": lines(HEADER, ",days,CFU,CFU", *ROWS, "Total,,22,1450.25"),
    "means and spreads": lines(HEADER, *ROWS, "Mean,0,2.7,625", "SD,0,1.7,813", "SD,2,1.7,21"),
    "means in the second column": pd.concat([FRAME, FRAME[:3].assign(subject="Mean")])
    .iloc[:, [1, 0, 2, 3]]
    .to_csv(index=False),
    "a row commented out": lines(HEADER, *ROWS, "# m2,15,1,1"),
    "titled blocks with subjects": lines("First", HEADER, *ROWS[:3], "Second", HEADER, *ROWS[3:]),
    "padding": CLEAN.replace(",", " , "),
    "other names": CLEAN.replace("subject,time", "Mouse ID,TIME (d)"),
    "joined files": lines(HEADER, *ROWS[:3], HEADER, *ROWS[3:]),
    "unsorted": lines(HEADER, *ROWS[::-1]),
    "one name in capitals": CLEAN.replace("m1,2", "M1,2"),
    "merged cells": lines(HEADER, *(row if ",0," in row else row[2:] for row in ROWS)),
    "row names": FRAME.to_csv(),
    "other measurements": FRAME.assign(pH=7.1, Notes="fine", sample=range(6)).to_csv(index=False),
    "totals and spreads": FRAME.assign(Total_16S=7.5, Blautia_sd=0.1).to_csv(index=False),
    "a number for each subject": FRAME.assign(Box=[3, 3, 3, 8, 8, 8]).to_csv(index=False),
    "labelled times": with_times("Day 0", "day2", "D14"),
    "hyphens": with_times("Day-0", "Day-2", "Day-14"),
    "durations, last first": lines(HEADER, *with_times("0:00", "2:00", "14:00").split("\n")[:0:-1]),
    "durations": with_times("0:00:00", "2:00:00", "14:00:00"),
    "ISO dates": with_times("2024-02-27", "2024-02-29", "2024-03-12"),
    "day first": with_times("01/03/2024", "03/03/2024", "15/03/2024"),
    "month first": with_times("3/1/24", "3/3/24", "3/15/24"),
    "month names": with_times("1 Mar 2024", "March 3, 2024", "15-Mar-24"),
    "long": LONG.to_csv(index=False),
    "long and shuffled": LONG[::-1].to_csv(index=False),
    "samples as columns": "A title\n" + FRAME.T.to_csv(header=False),
    "times as columns": LONG.pivot(index=["subject", "Species"], columns="time").CFU.to_csv(),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_reads_like_the_clean_one(save, content):
    assert_clean(read_study(save(content)))


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index(["subject", "time"]), LONG])
def test_frames(frame):
    assert_clean(read_study(frame))


def test_a_workbook_with_a_cover_dates_and_a_sheet_of_perturbations(tmp_path):
    book, start = openpyxl.Workbook(), datetime.datetime(2024, 3, 1)
    book.active.append(["About this study"])
    sheet = book.create_sheet("mice")
    for row in (["Table S1"], [], ["subject", "Date", "Blautia", "É. coli"]):
        sheet.append(row)
    for subject, time, *values in FRAME.itertuples(index=False):
        sheet.append([subject, start + datetime.timedelta(time), *values])
    doses = book.create_sheet("Perturbations")
    doses.append(["name", "start"])
    doses.append(["drug", datetime.date(2024, 3, 4)])
    book.save(tmp_path / "book.xlsx")
    study = read_study(tmp_path / "book.xlsx")
    assert_clean(study)
    assert study.subjects[1].perturbations[0].start == 3
    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="same columns"):
        read_study(tmp_path / "book.xlsx")
    assert_clean(read_study(tmp_path / "book.xlsx", sheet="MICE"))


REFUSED = {
    "": "is empty",
    HEADER: "no rows of data",
    "\0\1\2": "not a text table",
    CLEAN.replace("2.5", "lots"): r"row 3, column 'Blautia': 'lots' is not a usable number",
    CLEAN.replace("2.5", "inf"): "row 3, column 'Blautia'",
    CLEAN.replace("2.5", "-999"): "row 3, column 'Blautia': -999 is too far below zero",
    CLEAN.replace("2.5", "2,5"): "row 3 has 5 cells",
    CLEAN.replace("2.5,", ""): "row 3 has only 3 of 4 cells",
    CLEAN.replace("2.5", '"2.5'): "row 3: a quotation mark is never closed",
    CLEAN.replace("m1,2", "m1,"): "row 3, column 'time': the time is missing",
    CLEAN.replace("time", "when"): "--time-column",
    CLEAN.replace("subject", "who"): "--subject-column 'who'",
    CLEAN.replace("subject", "who").replace("\nm", "\n"): "--subject-column 'who'",
    CLEAN.replace("É. coli", "Blautia"): "'Blautia' is the name of 2 columns",
    with_times("1/3/2024", "3/3/2024", "5/3/2024"): "--date-order",
    with_times("1/3/2024", "13/3/2024", "3/14/2024"): "'3/14/2024' is not a date like the others",
    with_times("18:00", "23:00", "02:00"): "row 4.*next day",
    with_times("09:00", "17:00", "09:00"): "'09:00' follows a later time",
    with_times("20:00", "00:00", "04:00"): "'00:00' follows a later time",
    with_times("0 h", "2 h", "14 d"): "another unit",
    with_times("2024-01-01", "2024-01-03", "14"): "dates throughout",
    lines("Day,Hour,A", "0,8,1", "0,20,2", "1,8,3"): "could both be the time",
    lines("time,A", '0,"1,234"', "1,5"): "--decimal",
    lines("time\tA", "0\t834", "1\t3.368"): "--decimal",
    lines(
        "Mouse 1", "t,A,B", "0,1,2", "1,3,4", "Mouse 2", "t,A,B", "0,2,2", "1,5,3"
    ): "row 6: another block",
    lines(
        "Mouse 1", "t,A,B", "0,1,2", "1,3,4", "Mouse 2", "0,2,2", "1,5,3"
    ): "row 5: another block",
    CLEAN.replace("m1", "1").replace("m2", "# 2"): "'# 2' may be a subject",
    lines("time,A", "0,1"): "two different times",
    lines("time,A,B", "0,0.2,0.8", "1,0.33,0.66", "2,0.5,0.5"): "only relative",
    lines("time,A,B", "0,20%,30%", "1,33%,7%"): "marked as shares",
    lines("time,A,B,biomass", "0,0.2,0.8,1", "1,0.5,0.5,1"): "sums to about 1",
    lines("time,A,B", "0,20,80", "1,33,67", "2,50,50"): "only relative",
    lines("time,A,B", "0,1000,4000", "1,2500,2500", "2,4999,1"): "only relative",
}


@pytest.mark.parametrize(("content", "message"), REFUSED.items(), ids=REFUSED.values())
def test_bad_input_is_explained(save, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_study(save(content))
    assert "mice.csv" in str(error.value)


@pytest.mark.parametrize(
    ("labels", "times"),
    [
        (("Day-1", "Day0", "Day1"), [-1, 0, 1]),
        (("D--1", "D-1", "D-2"), [-1, 1, 2]),
        (("2:00", "0:00", "0:30"), [0, 0.5, 2]),
        (("08:00", "12:00", "18:00"), [8, 12, 18]),
    ],
)
def test_times_that_are_not_ambiguous(labels, times):
    wide = FRAME.assign(time=labels * 2)
    for frame in (wide, wide.melt(["subject", "time"])):
        assert read_study(frame).subjects[1].times.tolist() == times


@pytest.mark.parametrize("subjects", [["#1", "# 2"], ["# 1", "# 2"], ["JB", "SD"]])
def test_subjects_that_look_like_comments_or_summaries(save, subjects):
    study = read_study(save(CLEAN.replace("m1", subjects[0]).replace("m2", subjects[1])))
    assert [subject.name for subject in study.subjects] == subjects


def test_options_settle_what_is_ambiguous(save):
    odd = with_times("1/3/2024", "3/3/2024", "15/3/2024").replace("subject,time", "who,when")
    assert_clean(read_study(save(odd), subject_column="who", time_column="When", date_order="dmy"))
    file = save(lines("time,A", '0,"1,234"', "1,5"))
    assert read_study(file, decimal="point").subjects[0].abundances[0, 0] == 1234
    assert read_study(file, decimal="comma").subjects[0].abundances[0, 0] == 1.234


def test_gaps_repeats_negative_readings_and_detection_limits(save):
    reading = read(save(lines("t,A,B", "0,NA,<10", "1,-0.2,ND", "1,3,", "2,4,55")))
    (subject,) = reading.study.subjects
    assert subject.times.tolist() == [0, 1, 1, 2]
    np.testing.assert_equal(subject.abundances, [[np.nan, 0], [-0.2, 0], [3, np.nan], [4, 55]])
    assert reading.study.detection_limits.tolist() == [0, 10]
    told = "2 missing values, 2 zeros, 1 negative reading, 1 repeated measurement"
    assert told in " ".join(reading.lines)


@pytest.mark.parametrize("columns", [("Treatment", "Replicate"), ("group", "Mouse")])
def test_subjects_that_are_numbered_within_groups(columns):
    rows = [(g, r, t, 1.5 + t + r) for g in ("ctrl", "abx") for r in (1, 2) for t in (0, 1, 2)]
    study = read_study(pd.DataFrame(rows, columns=[*columns, "Day", "A"]))
    assert [(subject.name, subject.group) for subject in study.subjects] == [
        ("ctrl/1", "ctrl"),
        ("ctrl/2", "ctrl"),
        ("abx/1", "abx"),
        ("abx/2", "abx"),
    ]


@pytest.mark.parametrize("taxa", [("host", "parasite"), ("T", "H"), ("Dietzia", "drug resistant")])
def test_taxa_with_misleading_names(taxa):
    frame = pd.DataFrame({"Year": range(8), taxa[0]: np.arange(8) ** 2, taxa[1]: np.arange(8)})
    assert read_study(frame).taxa == taxa


def test_shares_are_scaled_by_totals_or_fitted_with_a_warning(save):
    shares = pd.DataFrame({"time": [0, 1], "A": [0.25, 0.5], "B": [0.75, 0.5]})
    scaled = read_study(shares.assign(qPCR=[100, 1000]), exclude="B")
    assert scaled.subjects[0].abundances.tolist() == [[25], [500]]
    with pytest.raises(InputError, match="only relative"):
        read_study(shares, exclude="B")


def test_relative_abundances_carry_a_warning(caplog):
    percent = pd.DataFrame({"time": [0, 1], "A": [25, 50], "B": [75, 50]})
    assert read_study(percent, abundances="relative").subjects[0].abundances[0, 0] == 0.25
    assert "relative abundances" in caplog.text


def test_selection():
    assert read_study(FRAME, top=1).taxa == ("É. coli",)
    assert read_study(FRAME, top=1, keep="blautia").taxa == ("Blautia", "É. coli")
    assert read_study(LONG, exclude=["É. coli"]).taxa == ("Blautia",)
    for options in ({"subjects": "m2"}, {"exclude_subjects": ["m1"]}):
        assert [subject.name for subject in read_study(FRAME, **options).subjects] == ["m2"]
    for options in ({"exclude": "Blauta"}, {"keep": "Blauta"}):
        with pytest.raises(InputError, match="Did you mean 'Blautia'"):
            read_study(FRAME, **options)


@pytest.mark.parametrize("limit", ["MEGABYTES", "CELLS", "SAMPLES", "SUBJECTS", "TAXA"])
def test_limits(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match="the limit is 0"):
        read_study(save(CLEAN))


def test_covariates_may_carry_a_unit_and_numbers_be_powers_of_ten(tmp_path):
    (path := tmp_path / "data.csv").write_text(
        "time,Strain C,Body weight g,pH value,Temp °C,glucose_mM\n"
        "0,<10^2,20.5,7.1,37,5\n1,10^3,21,6.8,36,4\n2,2x10^3,22,6.5,37,3\n"
    )
    study = read_study(path)
    assert (study.taxa, study.detection_limits.tolist()) == (("Strain C",), [100])
    assert study.subjects[0].abundances.ravel().tolist() == [0, 1000, 2000]
