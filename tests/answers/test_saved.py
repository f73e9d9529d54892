import json
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glvpinn
from glvpinn import Fit, InputError
from glvpinn.core.correction import Correction, Layer, Term
from glvpinn.core.fit import Trajectory
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Sequencing, Study, Subject
from glvpinn.core.variation import TimeCourse, Variation
from glvpinn.estimators.order import in_name_order
from glvpinn.io import saved, saved_arrays, saved_layout
from glvpinn.io.saved_arrays import read_fit, write_fit

STORED = Path(__file__).parent / "stored"


def with_everything():
    """What stored/format_2 holds: every field of that format set, and no two arrays alike."""
    serial = iter(range(1, 100))

    def numbers(*shape):
        return next(serial) + np.arange(np.prod(shape)).reshape(shape) / 64

    def parameters(*draws, correction=None):
        blocks = numbers(*draws, 3), -numbers(*draws, 3, 3), numbers(*draws, 3, 1)
        return Parameters(*blocks, correction)

    times, reads = np.array([0.0, 2]), np.array([[10.0, 20, 30], [40, 50, 60]])
    sequencing = Sequencing(np.array([200.0, 400]), np.array([[90, 110], [100, np.nan]]))
    windows, entries = (Perturbation("drug", 1, dose=2),), np.array([-np.inf, 0, -np.inf])
    subjects = tuple(
        Subject(name, times, share * reads / [[2], [4]], entries, windows, "cage", sequencing)
        for name, share in (("m1", 2), ("m2", 1))
    )
    network = Layer(numbers(4), numbers(2, 4), numbers(2), numbers(3, 2))
    terms = (Term("saturating", "x / (K + x)", 0, (1,), 4.5, 0.75),)
    correction = Correction(terms, numbers(1, 3), network, (Term("network", "", 2, (0,)),), True)
    levels = numbers(4, 3), numbers(3), numbers(4, 3), numbers(4), numbers(4), numbers(4, 3)
    return Fit(
        Study(("a", "b", "c"), subjects, ("drug",), np.array([1.0, 2, 3])),
        parameters(correction=correction),
        "not_converged",
        sd=parameters(),
        draws=parameters(4),
        members=parameters(2),
        noise=Noise("reads", *levels, limits=np.array([1.0, 2, 3])),
        trajectories=tuple(Trajectory(times, numbers(2, 3), numbers(2, 3)) for _ in subjects),
        warnings=("a warning",),
        diagnostics={"chains": 2, "rhat": float("nan"), "nested": [{"limit": -np.inf}]},
        method="by_hand",
        seed=7,
        settings={"priors": [], "ranges": None},
        seconds=1.5,
        core_seconds=2.5,
        variation=Variation(
            *(numbers(4, 2, 3), numbers(4, 2, 3), numbers(4, 3), numbers(4, 3)),
            (TimeCourse(("cage",), np.array([0.0, 1, 2]), numbers(4, 2, 3)),),
            *(numbers(4, 3), numbers(4), numbers(4, 3, 2), numbers(4)),
        ),
        false_sign_rate=0.1,
    )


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
    failed = Fit.without_estimate(bare_fit.study, "diverged", "NaN")
    for fit in (with_everything(), awkward_fit, bare_fit, failed):
        write_fit(fit, tmp_path / "fit")
        assert_same(read_fit(tmp_path / "fit"), fit)


def test_a_reloaded_fit_gives_the_same_forecast(tmp_path, full_fit):
    glvpinn.save(full_fit, tmp_path / "fit")
    tables = [
        fit.forecast(remove="species_1", draws=20, points=5).table()
        for fit in (full_fit, glvpinn.load(tmp_path / "fit"))
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_fit_stored_in_format_2_opens_whole():
    assert_same(glvpinn.load(STORED / "format_2"), with_everything())


@pytest.mark.parametrize("name", ["format_1", "format_1_grey_box"])
def test_a_fit_of_format_1_survives_being_saved_again(tmp_path, name):
    saved.save_fit(fit := glvpinn.load(STORED / name), tmp_path)
    assert_same(glvpinn.load(tmp_path), fit)
    record = json.loads((tmp_path / "fit.json").read_bytes())
    assert (record["format"], record["false_sign_rate"]) == (2, None)


def test_the_layout_names_every_field_of_every_record():
    def check(layout):
        stored = [*layout.arrays, *layout.values, *layout.parts]
        assert sorted(stored) == sorted(field.name for field in fields(layout.record))
        for inner in layout.parts.values():
            check(inner)

    check(saved_layout.FIT)


def test_numpy_and_json_alone_read_the_file(tmp_path):
    write_fit(fit := with_everything(), tmp_path / "fit.npz")
    with np.load(tmp_path / "fit.npz") as file:
        text = file["contents"].tobytes().decode()
        np.testing.assert_array_equal(file["draws.growth"], fit.draws.growth)
        subject = json.loads(text, parse_constant=pytest.fail)["fit"]["study"]["subjects"][1]
        assert file[subject["sequencing"]["depths"]].tolist() == [200, 400]
        assert not re.search(r"\b[A-Z][a-z]+", " ".join([text, *file]))


def test_a_field_of_a_newer_version_is_not_dropped(tmp_path, monkeypatch, bare_fit):
    with monkeypatch.context() as patch:
        layout = replace(saved_layout.FIT, values=(*saved_layout.FIT.values, "usable"))
        patch.setattr(saved_arrays, "FIT", layout)
        write_fit(bare_fit, tmp_path / "fit.npz")
    with pytest.raises(InputError, match="'usable' is unknown"):
        glvpinn.load(tmp_path)


def test_reordering_moves_everything_that_belongs_to_a_taxon_or_a_subject():
    fit, taxa = with_everything(), np.array([2, 0, 1])
    moved = fit.reordered(taxa, np.array([1, 0]), np.array([0]))
    assert moved.study.taxa == ("c", "a", "b")
    assert moved.study.detection_limits.tolist() == [3, 1, 2]
    np.testing.assert_allclose(moved.study.subjects[0].reads, [[30, 10, 20], [60, 40, 50]])
    assert moved.noise.limits.tolist() == [3, 1, 2]
    assert moved.variation.growth_offsets[3, 0, 0] == fit.variation.growth_offsets[3, 1, 2]
    assert moved.members.interactions[1, 0, 1] == fit.members.interactions[1, 2, 0]
    assert moved.trajectories[0].sd[1, 0] == fit.trajectories[1].sd[1, 2]
    assert_same(in_name_order(lambda study: replace(fit, study=study), moved.study), moved)


def test_the_readable_files(tmp_path, awkward_fit):
    saved.save_fit(awkward_fit, tmp_path)
    record = json.loads((tmp_path / "fit.json").read_bytes(), parse_constant=pytest.fail)
    assert {"format", "method", "status", "seconds", "seed", "settings"} <= record.keys()
    assert record["false_sign_rate"] == 0.05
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
