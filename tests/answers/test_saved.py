import json
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glvpinn
from glvpinn import Fit, InputError
from glvpinn.io import saved, saved_arrays
from glvpinn.io.saved_arrays import read_fit, write_fit


def assert_same(first, second):
    assert type(first) is type(second)
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_equal(first, second)


def test_every_field_survives(tmp_path, awkward_fit, bare_fit):
    for fit in (awkward_fit, bare_fit, Fit.without_estimate(bare_fit.study, "diverged", "NaN")):
        write_fit(fit, tmp_path / "fit")
        assert_same(read_fit(tmp_path / "fit"), fit)


def test_a_reloaded_fit_gives_the_same_forecast(tmp_path, full_fit):
    glvpinn.save(full_fit, tmp_path / "fit")
    tables = [
        fit.forecast(remove="species_1", draws=20, points=5).table()
        for fit in (full_fit, glvpinn.load(tmp_path / "fit"))
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_fit_stored_in_format_1_opens_whole():
    folder = Path(__file__).parent / "stored/format_1"
    fit, written = glvpinn.load(folder), pd.read_csv(folder / "parameters.csv")
    numbers = ["estimate", "sd", "lower", "upper", "p_positive"]
    np.testing.assert_allclose(fit.parameter_table()[numbers], written[numbers])
    assert [subject.abundances.shape for subject in fit.study.subjects] == [(11, 2)] * 2
    assert np.isfinite(fit.forecast(draws=20).table()["upper"]).all()


def test_the_readable_files(tmp_path, awkward_fit):
    saved.save_fit(awkward_fit, tmp_path)
    record = json.loads((tmp_path / "fit.json").read_bytes(), parse_constant=pytest.fail)
    assert {"format", "method", "status", "seconds", "seed", "settings"} <= record.keys()
    assert record["versions"]["numpy"] == np.__version__
    assert record["diagnostics"]["rhat"] is None
    table = pd.read_csv(tmp_path / "parameters.csv")
    assert not table.target.str.startswith("=").any()
    np.testing.assert_allclose(table.estimate[:3], awkward_fit.estimate.growth)


def test_overwriting_is_asked_for_and_takes_derived_files_along(tmp_path, full_fit, bare_fit):
    saved.save_fit(full_fit, tmp_path)
    for name in ("fit.graphml", "notes.txt"):
        (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match="exists already"):
        saved.save_fit(bare_fit, tmp_path)
    assert glvpinn.load(tmp_path).method == "posterior"
    saved.save_fit(bare_fit, tmp_path, overwrite=True)
    assert glvpinn.load(tmp_path).method == "ridge"
    assert (tmp_path / "notes.txt").exists()
    assert not (tmp_path / "fit.graphml").exists()


def test_a_full_disk_leaves_the_earlier_fit(tmp_path, monkeypatch, full_fit, bare_fit):
    def fail(*_):
        raise OSError(28, "No space left on device")

    saved.save_fit(full_fit, tmp_path)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(saved, "write_fit", fail)
    with pytest.raises(InputError, match="No space left"):
        saved.save_fit(bare_fit, tmp_path, overwrite=True)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_cut_off_file_is_named(tmp_path, full_fit, kept):
    write_fit(full_fit, file := tmp_path / "fit.npz")
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        glvpinn.load(tmp_path)


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "fit.npz", contents=np.array([{"format": 1}], dtype=object))
    with pytest.raises(InputError, match="allow_pickle"):
        glvpinn.load(tmp_path)


def test_another_format_is_refused(tmp_path, monkeypatch, bare_fit):
    with monkeypatch.context() as patch:
        patch.setattr(saved_arrays, "FORMAT", 99)
        write_fit(bare_fit, tmp_path / "fit.npz")
    with pytest.raises(InputError, match="format 99"):
        glvpinn.load(tmp_path)


def test_the_package_and_its_help_load_no_heavy_library():
    heavy = {"pandas", "scipy", "matplotlib", "jax", "tensorflow", "numba"}
    check = f"import sys, glvpinn.cli; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)
