"""Reads stay reads: from counts with totals, and from the files beside data.csv."""

from dataclasses import asdict, replace

import biom
import numpy as np
import pandas as pd
import pytest

from glvpinn import InputError, read_study, write_study
from glvpinn.io.read import read

NAN = np.nan
TAXA = ["A", "B", "C"]
# Out of order, with a repeated measurement, and with a last sample that has no total.
FRAME = pd.DataFrame(
    [
        ("m1", 2, 300, 50, 7, 3e9, 5e9),
        ("m1", 0, 100, 20, 3, 1e9, NAN),
        ("m1", 2, 410, 90, 0, 2e9, 7e9),
        ("m2", 0, 11, 700, 5, 4e8, 6e8),
        ("m2", 1 / 3, 29, 800, 1, NAN, 9e8),
        ("m2", 3, 13, 600, 2, NAN, NAN),
    ],
    columns=["subject", "time", *TAXA, "qPCR 1", "qPCR 2"],
)
ORDER = [1, 0, 2, 3, 4]
READS = FRAME[TAXA].to_numpy()[ORDER]
DEPTHS = [123, 357, 500, 716, 830]
TOTALS = FRAME[["qPCR 1", "qPCR 2"]].to_numpy()[ORDER]
IDS = [f"s{k}" for k in range(len(FRAME))]
METADATA = FRAME[["subject", "time"]].assign(sampleID=IDS)
QPCR = FRAME[["qPCR 1", "qPCR 2"]].assign(sampleID=IDS)
COUNTS = FRAME[TAXA].set_axis(IDS).T


def assert_sequenced(study, reads=READS, depths=DEPTHS, totals=TOTALS):
    subjects = study.subjects
    np.testing.assert_allclose(np.vstack([s.reads for s in subjects]), reads, rtol=1e-12)
    np.testing.assert_array_equal(np.hstack([s.sequencing.depths for s in subjects]), depths)
    np.testing.assert_allclose(np.vstack([s.sequencing.totals for s in subjects]), totals)


def unsequenced(study):
    return all(subject.sequencing is None for subject in study.subjects)


@pytest.mark.parametrize("options", [{}, {"total_column": "qPCR 1,qPCR 2"}])
def test_a_plain_table(options):
    assert_sequenced(read_study(FRAME, **options))


def test_a_long_table_with_columns_of_totals():
    long = FRAME.melt(["subject", "time", "qPCR 1", "qPCR 2"], var_name="taxon")
    assert_sequenced(read_study(long))


def test_rows_of_totals_are_pooled_over_repeated_measurements():
    totals = np.hstack([TOTALS, np.full((5, 2), NAN)])
    totals[1:3] = [3e9, 5e9, 2e9, 7e9]
    assert_sequenced(read_study(FRAME.melt(["subject", "time"], var_name="taxon")), totals=totals)


def test_mdsine(tmp_path):
    COUNTS.to_csv(tmp_path / "counts.txt", sep="\t", index_label="#OTU ID")
    QPCR.iloc[:, :2].to_csv(tmp_path / "biomass.txt", sep="\t", index=False, na_rep="NA")
    metadata = METADATA.rename(columns={"time": "measurementid"})
    metadata.assign(isIncluded=[1, 1, 0, 1, 1, 1]).to_csv(tmp_path / "metadata.txt", index=False)
    kept = [0, 1, 3, 4]
    assert_sequenced(read_study(tmp_path), READS[kept], np.take(DEPTHS, kept), TOTALS[kept])


def test_biom(tmp_path):
    (tmp_path / "t.biom").write_text(biom.Table(COUNTS.to_numpy(), TAXA, IDS).to_json("test"))
    assert_sequenced(read_study(tmp_path / "t.biom", metadata=METADATA, qpcr=QPCR[::-1]))


def test_replicates_in_rows():
    rows = QPCR.melt("sampleID", value_name="copies")[["sampleID", "copies"]]
    rows.loc[len(rows)] = ("blank", 5.0)
    assert_sequenced(read_study(COUNTS, metadata=METADATA, qpcr=rows))


def test_rows_with_gaps_keep_their_mean_and_their_scatter():
    rows = pd.concat([QPCR, QPCR[1:2].assign(**{"qPCR 1": 2e9, "qPCR 2": 6e9})])
    mouse = read_study(COUNTS, metadata=METADATA, qpcr=rows).subjects[0]
    np.testing.assert_allclose(mouse.abundances[0].sum(), (1e9 + 4e9) / 2)
    np.testing.assert_allclose(mouse.reads, READS[:3])
    np.testing.assert_allclose(mouse.sequencing.totals[0] * 3 / 2.5, [1e9, NAN, 2e9, 6e9])


@pytest.mark.parametrize("options", [{"top": 2}, {"exclude": "C"}])
def test_depths_count_the_taxa_that_are_left_out(options):
    assert_sequenced(read_study(FRAME, **options), READS[:, :2])


def test_chosen_subjects_and_introductions():
    given = pd.DataFrame({"taxon": ["C"], "time": [0.2]})
    study = read_study(FRAME, subjects="m2", introductions=given)
    assert_sequenced(study, [[11, 700, 0], [29, 800, 1]], DEPTHS[3:], TOTALS[3:])


def test_rarefied_reads_are_reads():
    frame = FRAME.assign(C=1000 - FRAME.A - FRAME.B)
    assert_sequenced(read_study(frame), frame[TAXA].to_numpy()[ORDER], [1000] * 5)


@pytest.mark.parametrize(("parts", "digits"), [(1, 4), (100, 2), (100, 0), (1e6, 0)])
def test_shares_are_no_reads(parts, digits):
    shares = (parts * FRAME[TAXA].div(FRAME[TAXA].sum(axis=1), axis=0)).round(digits)
    shares.iloc[0, 0] += 10**-digits
    assert unsequenced(read_study(FRAME.assign(**shares)))


def test_marked_percentages_and_stated_kinds_of_abundance_are_no_reads():
    marked = FRAME.assign(**FRAME[TAXA] // 20).rename(columns={t: f"{t} (%)" for t in TAXA})
    assert unsequenced(read_study(marked))
    for kind in ("relative", "absolute"):
        assert unsequenced(read_study(FRAME, abundances=kind))
    assert unsequenced(read_study(FRAME[["subject", "time", *TAXA]]))


@pytest.fixture
def folder(tmp_path):
    write_study(read_study(FRAME), tmp_path)
    return tmp_path


def edit(file, change):
    change(pd.read_csv(file)).to_csv(file, index=False)


@pytest.mark.parametrize("entry", ["", "data.csv"])
def test_written_reads_read_back(folder, entry):
    np.testing.assert_equal(asdict(read_study(folder / entry)), asdict(read_study(FRAME)))
    assert (folder / "data_reads.csv").read_text().splitlines()[1] == "m1,0.0,100,20,3"
    assert_sequenced(read_study(folder / entry, top=2, abundances="absolute"), READS[:, :2])
    assert unsequenced(read_study(folder / entry, abundances="relative"))


def test_samples_taxa_and_readings_may_be_deleted_and_sorted(folder):
    def change(data):
        data.loc[0, "B"] = NAN
        return data.drop(index=1)[["subject", "time", "B", "A"]][::-1]

    edit(folder / "data.csv", change)
    kept = [0, 2, 3, 4]
    reads = [[NAN, 100], [90, 410], [700, 11], [800, 29]]
    assert_sequenced(read_study(folder), reads, np.take(DEPTHS, kept), TOTALS[kept])


def test_a_spreadsheet_may_round_the_data(folder):
    pd.read_csv(folder / "data.csv").to_csv(folder / "data.csv", index=False, float_format="%.6g")
    np.testing.assert_allclose(read_study(folder).subjects[1].reads, READS[3:], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("data", lambda t: t.assign(B=t.B * 1.01), "row 2, column 'B' gives the abundance 1.626"),
        ("data", lambda t: t.assign(time=t.time * 24), "m1 at time 48"),
        ("data", lambda t: t.rename(columns={"C": "Blautia"}), "no taxon 'Blautia'"),
        ("data", lambda t: pd.concat([t, t[:1]]), "m1 at time 0"),
        ("data_reads", lambda t: t.assign(A=t.A.where(t.A > 11)), "row 5, column 'A'"),
        ("data_reads", lambda t: t.drop(columns="time"), "no header"),
        ("data_reads", lambda t: t.assign(time=t.time.shift()), "the time is missing"),
        ("data_sequencing", lambda t: t.drop(index=1), "m1 at time 2"),
        ("data_sequencing", lambda t: t.assign(total_2=1e9), "gives the abundance"),
        ("data_sequencing", lambda t: t.assign(depth=0), "row 2 lacks a depth"),
    ],
)
def test_files_that_disagree_are_set_aside_with_a_warning(folder, name, change, cause):
    edit(folder / f"{name}.csv", change)
    reading = read(folder)
    (warning,) = reading.warnings
    assert cause in warning
    assert unsequenced(reading.study)
    found = sum(subject.abundances.sum() for subject in reading.study.subjects)
    assert found == pytest.approx(pd.read_csv(folder / "data.csv").iloc[:, 2:].sum().sum())


def test_one_file_alone_is_named(folder):
    (folder / "data_sequencing.csv").unlink()
    assert "no data_sequencing.csv" in read(folder).warnings[0]


def test_another_table_in_the_folder_does_not_take_the_reads(folder):
    reading = read((folder / "data.csv").rename(folder / "other.csv"))
    assert unsequenced(reading.study)
    assert any("data_reads.csv is not used" in line for line in reading.lines)


def test_the_reads_do_not_pass_for_cell_counts(folder):
    with pytest.raises(InputError, match="Give the folder"):
        read_study(folder / "data_reads.csv")


def test_overwriting_removes_the_reads_of_an_earlier_study(folder):
    study = read_study(folder)
    bare = study.with_subjects(replace(s, sequencing=None) for s in study.subjects)
    write_study(bare, folder, overwrite=True)
    assert [file.name for file in folder.iterdir()] == ["data.csv"]
