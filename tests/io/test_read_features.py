"""MDSINE, MDSINE2 and BIOM."""

from math import inf

import biom
import h5py
import numpy as np
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.study import Perturbation
from glvpinn.io import read_study
from glvpinn.io.read import read

MDSINE = {
    "counts.txt": "#OTU_ID 1 2 3 4 5\nA 10 30 5 1 9\nB 10 10 15 3 9\n",
    "biomass.txt": "mass1 mass2\n100 300\n400 400\n800 NA\n40 40\n1 1\n",
    "metadata.txt": "sampleID isIncluded subjectID measurementid perturbid exptblock intv\n"
    "1 1 7 0.5 0 1 0\n2 1 7 1 1 1 2\n3 1 7 3 0 1 -1\n4 1 7 4 2 1 -1\n5 0 7 6 0 1 -1\n",
}
MDSINE2 = {
    "counts.tsv": '"" "a0" "a1" "a2" "b0" "b1"\n"ASV_1" 1 1 1 5 5\n"ASV_2" 3 9 1 5 6\n'
    '"ASV_3" 0 0 0 0 0\n',
    "metadata.tsv": "sampleID subject time\na1 2 1\na0 2 0\na2 2 2\nb0 3 0\nb1 3 1\n",
    "qpcr.tsv": "sampleID measurement1 measurement2\na0 3e9 5e9\na1 1e9 1e9\n",
    "perturbations.tsv": "name start end subject\ndiet 0.5 1 2\ndiet 0.5 1 3\n",
    "rdp_species.tsv": "name genus\nASV_1 Blautia\n",
}


def save(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text.replace(" ", "\t").replace("OTU_ID", "OTU ID"))
    return folder


@pytest.mark.parametrize("entry", ["", "counts.txt"])
def test_mdsine(tmp_path, entry):
    (mouse,) = read_study(save(tmp_path, MDSINE) / entry).subjects
    assert mouse.times.tolist() == [0.5, 1, 3, 4]
    assert mouse.abundances.tolist() == [[100, 0], [300, 100], [200, 600], [10, 30]]
    assert mouse.introductions.tolist() == [-inf, 1]
    assert mouse.perturbations == (Perturbation("perturbation_1", 1, 3),)


def test_numbered_samples_are_not_taken_for_times(tmp_path):
    with pytest.raises(InputError, match="--metadata"):
        read_study(save(tmp_path, {"counts.txt": MDSINE["counts.txt"]}))


def test_a_dummy_biomass_leaves_concentrations_alone_but_not_reads(tmp_path):
    dummy = MDSINE | {"biomass.txt": "mass\n" + "1\n" * 5}
    with pytest.raises(InputError, match="read counts without a total"):
        read_study(save(tmp_path, dummy))
    dummy["counts.txt"] = dummy["counts.txt"].replace("30", "30.5")
    assert read_study(save(tmp_path, dummy)).subjects[0].abundances[1].tolist() == [30.5, 10]


@pytest.mark.parametrize(
    "counts",
    [MDSINE2["counts.tsv"], MDSINE2["counts.tsv"][3:], MDSINE2["counts.tsv"].replace("a", "A")],
    ids=["as published", "without the corner", "IDs in capitals"],
)
def test_mdsine2_leaves_out_what_has_no_qpcr(tmp_path, counts):
    reading = read(save(tmp_path, MDSINE2 | {"counts.tsv": counts}))
    (mouse,) = reading.study.subjects
    assert reading.study.taxa == ("ASV_1", "ASV_2")
    assert mouse.abundances.tolist() == [[1e9, 3e9], [1e8, 9e8]]
    assert mouse.perturbations == (Perturbation("diet", 0.5, 1),)
    assert any("3 samples" in line and "all of 3" in line for line in reading.lines)


@pytest.mark.parametrize("options", [{"top": 1}, {"exclude": "ASV_1"}])
def test_dropped_taxa_still_count_towards_the_reads(tmp_path, options):
    study = read_study(save(tmp_path, MDSINE2), **options)
    assert study.subjects[0].abundances.tolist() == [[3e9], [9e8]]


@pytest.mark.parametrize(
    ("layout", "name", "old", "new", "message"),
    [
        (MDSINE, "biomass.txt", "40 40\n", "", "4 rows without sample IDs"),
        (MDSINE, "biomass.txt", "40 40", "40 -40", "row 5, column 'mass2'"),
        (MDSINE, "counts.txt", "B", "A", "row 3.*'A' is listed twice"),
        (MDSINE2, "metadata.tsv", "a2", "a1", "row 4.*'a1' is listed twice"),
        (MDSINE2, "qpcr.tsv", "\na", "\nx", "no sample has both"),
        (MDSINE2, "counts.tsv", '"a0" "a1" "a2" "b0" "b1"', "v w x y z", "same sample IDs"),
    ],
)
def test_files_that_disagree(tmp_path, layout, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read_study(save(tmp_path, layout | {name: layout[name].replace(old, new)}))


@pytest.mark.parametrize("form", ["hdf5", "json", "tsv"])
def test_biom_with_qiime_metadata(tmp_path, form):
    table = biom.Table(np.array([[1, 6], [3, 2]]), ["f1", "f2"], ["s1", "s2"])
    file = tmp_path / ("table.tsv" if form == "tsv" else "table.biom")
    if form == "hdf5":
        with h5py.File(file, "w") as opened:
            table.to_hdf5(opened, "test")
    else:
        file.write_text(table.to_json("test") if form == "json" else table.to_tsv())
    with pytest.raises(InputError, match="--metadata"):
        read_study(file)
    text = "#SampleID host_subject_id day od\n#q2:types categorical numeric numeric\n"
    metadata = save(tmp_path, {"m.tsv": text + "s2 x 3 16\ns1 x 0 4\n"}) / "m.tsv"
    with pytest.raises(InputError, match="only relative"):
        read_study(file, metadata=metadata)
    study = read_study(file, metadata=metadata, total_column="od")
    assert (study.taxa, study.subjects[0].name) == (("f1", "f2"), "x")
    assert study.subjects[0].abundances.tolist() == [[1, 3], [12, 4]]


def test_a_limit_in_a_cell_is_the_limit_of_its_taxon(tmp_path):
    files = {
        "counts.tsv": "taxon a0 a1 a2\nA <0.1 1.5 2.5\nB 3.3 2.2 7\n",
        "metadata.tsv": MDSINE2["metadata.tsv"],
    }
    assert read_study(save(tmp_path, files)).detection_limits.tolist() == [0.1, 0]


def test_percentages_of_some_of_the_taxa_are_shares_of_the_whole(tmp_path):
    counts = "taxon a0 a1 a2 b0 b1\nA 10% 20% 1% 5% 5%\nB 30% 9% 1% 5% 6%\n"
    (mouse,) = read_study(save(tmp_path, MDSINE2 | {"counts.tsv": counts})).subjects
    np.testing.assert_allclose(mouse.abundances, [[4e8, 12e8], [2e8, 9e7]])
