"""Fits of format 1 answer as they did in glvpinn 0.1.0, which wrote all the stored files."""

import json
from io import StringIO
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import xarray as xr

import glvpinn

STORED = Path(__file__).parent / "stored"
SCENARIOS = {
    "forecast.csv": {},
    "forecast_changed.csv": {"begin": "last", "remove": "species_2", "subject": "replicate_2"},
}


@pytest.fixture(params=["format_1", "format_1_grey_box"])
def folder(request):
    return STORED / request.param


def assert_as_stored(table, file):
    found = pd.read_csv(StringIO(table.to_csv(index=False)))
    pd.testing.assert_frame_equal(found, pd.read_csv(file), check_dtype=False, rtol=1e-6)


def exported(folder, format, scratch):
    glvpinn.export(glvpinn.load(folder), scratch / format, format)
    return scratch / format


def test_it_opens_whole(folder):
    fit, record = glvpinn.load(folder), json.loads((folder / "fit.json").read_bytes())
    for name in ("method", "status", "seed", "seconds", "core_seconds", "settings", "diagnostics"):
        assert getattr(fit, name) == record[name]
    assert fit.warnings == tuple(record["warnings"])
    assert len(fit.trajectories) == len(record["subjects"])
    assert fit.false_sign_rate is fit.variation is fit.study.subjects[0].sequencing is None


def test_parameters_and_verdicts(folder):
    assert_as_stored(glvpinn.load(folder).parameter_table(), folder / "parameters.csv")


def test_terms():
    folder = STORED / "format_1_grey_box"
    assert_as_stored(glvpinn.load(folder).term_table(), folder / "terms.csv")


@pytest.mark.parametrize("name", SCENARIOS)
def test_forecasts(folder, name):
    forecast = glvpinn.load(folder).forecast(draws=40, points=4, **SCENARIOS[name])
    assert_as_stored(forecast.table(), folder / name)


def test_sbml(folder, tmp_path):
    assert exported(folder, "sbml", tmp_path).read_text() == (folder / "fit.sbml.xml").read_text()


def test_graphml(folder, tmp_path):
    new, old = map(nx.read_graphml, (exported(folder, "graphml", tmp_path), folder / "fit.graphml"))
    assert new.graph == old.graph
    for found, stored in ((new.nodes, old.nodes), (new.edges, old.edges)):
        assert dict(found) == {key: pytest.approx(values) for key, values in stored.items()}


def test_netcdf(folder, tmp_path):
    with xr.open_datatree(exported(folder, "netcdf", tmp_path), engine="h5netcdf") as tree:
        found = {
            f"{group}/{name}({', '.join(values.dims)})": float(values.sum())
            for group, node in tree.children.items()
            for name, values in node.data_vars.items()
        }
    assert found == pytest.approx(json.loads((folder / "netcdf_sums.json").read_bytes()))
