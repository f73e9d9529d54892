from dataclasses import asdict, replace

import numpy as np
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.io import read_study, write_study
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

AWKWARD = Study(
    taxa=("=SUM(A1)", 'a, "b"', "菌 $x$"),
    subjects=(
        Subject(
            "007",
            np.array([-1, 1 / 3, 1 / 3, 2]),
            np.array([[1e-9, 0, 0], [np.nan, 2, 0], [-0.1, 3, 0], [np.pi, 4e12, 0]]),
            np.array([-np.inf, 0.25, -np.inf]),
            (Perturbation("-abx", 0, 1, 2.5), Perturbation("-abx", 1.5), Perturbation("@", 0, 1)),
            group="+",
        ),
        Subject(
            "#2",
            np.array([0.0, 1]),
            np.array([[1.0, 0, 2], [3, 0, 5]]),
            np.array([-np.inf, np.inf, -np.inf]),
        ),
    ),
    perturbations=("-abx", "@"),
    detection_limits=np.array([0, 0.5, 1]),
)
SIMULATED = [simulate(named_generator(name), 1).study for name in ("single", "sparse")]


@pytest.mark.parametrize("study", [AWKWARD, *SIMULATED])
def test_a_written_study_reads_back_equal(tmp_path, study):
    write_study(study, tmp_path)
    np.testing.assert_equal(asdict(read_study(tmp_path)), asdict(study))


def test_no_design_file_of_an_earlier_study_remains(tmp_path):
    write_study(AWKWARD, tmp_path)
    with pytest.raises(InputError, match="exists already"):
        write_study(SIMULATED[0], tmp_path)
    write_study(SIMULATED[0], tmp_path, overwrite=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data.csv", "perturbations.csv"]


def test_taxa_named_like_covariates_read_back_when_kept(tmp_path):
    study = replace(AWKWARD, taxa=("glucose", "acetate", "C"))
    write_study(study, tmp_path)
    again = read_study(tmp_path, keep=study.taxa, abundances="absolute")
    np.testing.assert_equal(asdict(again), asdict(study))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    write_study(AWKWARD, "~/study")
    study = read_study(tmp_path / "study", perturbations="~/study/perturbations.csv")
    assert study.perturbations == AWKWARD.perturbations
