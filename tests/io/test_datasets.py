"""The public data sets, from a loopback server. No test contacts their real hosts."""

import threading
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from glvpinn.cli.datasets import app
from glvpinn.core.errors import InputError
from glvpinn.core.study import Perturbation
from glvpinn.io import read_study
from glvpinn.io.datasets import DATASETS, get_dataset, load_dataset

RAW = Path(__file__).parents[3] / "shared" / "data"
needs_raw = pytest.mark.skipif(not RAW.is_dir(), reason="no local copy of the public data")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_the_list_gives_credit():
    output = CliRunner().invoke(app, ["list"]).output
    assert all(name in output and each.citation in output for name, each in DATASETS.items())


@needs_raw
@pytest.mark.parametrize(
    ("name", "sizes"),
    [("stein2013", (11, 9, 77)), ("bucci2016_diet", (13, 7, 330)), ("baranwal2022", (25, 95, 380))],
)
def test_download_and_conversion(tmp_path, name, sizes):
    with serving(RAW) as url:
        result = CliRunner().invoke(app, ["get", name, "--out", str(tmp_path), "--mirror", url])
    assert result.exit_code == 0
    study = read_study(tmp_path)
    samples = sum(len(subject.times) for subject in study.subjects)
    assert (len(study.taxa), len(study.subjects), samples) == sizes
    np.testing.assert_equal(asdict(study), asdict(load_dataset(name, RAW / name)))
    assert DATASETS[name].citation in (tmp_path / "README.txt").read_text(encoding="utf-8")


def test_a_missing_or_changed_file_writes_nothing(tmp_path):
    (tmp_path / "stein2013").mkdir()
    (tmp_path / "stein2013" / "raw_data.csv").write_text("something else")
    with serving(tmp_path) as url:
        for mirror in (url, str(tmp_path)):
            with pytest.raises(InputError, match="checksum differs"):
                get_dataset("stein2013", tmp_path / "out", mirror)
        with pytest.raises(InputError, match="answered 404"):
            get_dataset("baranwal2022", tmp_path / "out", url)
    assert [entry.name for entry in tmp_path.iterdir()] == ["stein2013"]


@needs_raw
def test_designs():
    stein = load_dataset("stein2013", RAW / "stein2013")
    pathogen = stein.taxa.index("Clostridium_difficile")
    never, start = np.inf, -np.inf
    arrivals = [never, never, 2, never, never, 2, never, start, 2]
    assert [mouse.introductions[pathogen] for mouse in stein.subjects] == arrivals
    drug = (Perturbation("clindamycin", 0, 2),)
    assert [mouse.perturbations for mouse in stein.subjects] == [drug, (), drug] * 3
    diet = load_dataset("bucci2016_diet", RAW / "bucci2016_diet")
    switched = [m.name for m in diet.subjects if m.perturbations == (Perturbation("diet", 35, 50),)]
    assert switched == list("12356")
    assert diet.subjects[0].abundances[0, 0] == 822
    for flask in load_dataset("baranwal2022", RAW / "baranwal2022").subjects:
        assert (flask.present[0] == (flask.abundances[0] > 0)).all()


@needs_raw
@pytest.mark.parametrize(
    ("path", "sizes"),
    [
        ("stein2013/raw_data.csv", (11, 9, 1)),
        ("stein2013/Dataset_S1.xlsx", (11, 9, 1)),
        ("bucci2016_diet", (13, 7, 1)),
        ("baranwal2022", (25, 95, 0)),
    ],
)
def test_the_published_files_need_no_options(path, sizes):
    study = read_study(RAW / path)
    assert (len(study.taxa), len(study.subjects), len(study.perturbations)) == sizes
