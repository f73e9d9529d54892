from dataclasses import replace
from pathlib import Path

import libsbml
import networkx as nx
import numpy as np
import pytest
import xarray as xr

import glvpinn
from glvpinn import InputError, Perturbation
from glvpinn.core.solver import solve


def run_sbml(path, times):
    roadrunner = pytest.importorskip("roadrunner")
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance = 1e-9
    return np.array(runner.simulate(times=list(times)))[:, 1:]


def test_sbml_reproduces_a_simulation_in_cells_and_hours(tmp_path, fit_around):
    simulation = glvpinn.simulate("sparse", seed=2, replicates=2)
    glvpinn.export(fit_around(simulation), tmp_path / "m.xml", "sbml", subject="replicate_2")
    simulated = run_sbml(tmp_path / "m.xml", simulation.study.subjects[1].times)
    np.testing.assert_allclose(simulated, simulation.clean[1], rtol=1e-5)


def test_sbml_holds_a_late_start_an_introduction_and_a_brief_pulse(tmp_path, logistic_fit):
    (subject,) = logistic_fit.study.subjects
    pulse = (Perturbation("drug", 107, 107.01, dose=300),)
    subject = replace(
        subject,
        times=subject.times + 100,
        introductions=np.array([-np.inf, 103.5]),
        perturbations=pulse,
    )
    fit = replace(logistic_fit, study=logistic_fit.study.with_subjects([subject]))
    glvpinn.export(fit, tmp_path / "m.xml", "sbml")
    simulated = run_sbml(tmp_path / "m.xml", [0, 3.9, 8])
    start = np.array([subject.abundances[4, 0], 2])
    expected = solve(fit.estimate, start, np.array([104.0, 108]), pulse, ["drug"], 1e3)[-1]
    assert simulated[1, 1] == 0
    np.testing.assert_allclose(simulated[2], expected, rtol=1e-5)


def test_sbml_is_valid_and_keeps_names(tmp_path, awkward_fit):
    glvpinn.export(awkward_fit, tmp_path / "m.xml", "sbml")
    document = libsbml.readSBMLFromFile(str(tmp_path / "m.xml"))
    document.checkConsistency()
    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0
    names = tuple(species.getName() for species in document.getModel().getListOfSpecies())
    assert names == awkward_fit.study.taxa


def test_graphml_edges_run_from_source_to_target(tmp_path, logistic_fit):
    glvpinn.export(logistic_fit, tmp_path / "n.graphml", "graphml")
    graph = nx.read_graphml(tmp_path / "n.graphml")
    assert graph.edges["prey", "guest"]["estimate"] == 0.1
    assert graph.edges["guest", "prey"]["estimate"] == 0
    assert graph.edges["drug", "prey"]["estimate"] == -0.25
    assert graph.nodes["guest"]["growth_estimate"] == 2
    assert "lower" not in graph.edges["prey", "guest"]


def test_graphml_keeps_a_taxon_and_a_perturbation_of_one_name_apart(tmp_path, awkward_fit):
    glvpinn.export(awkward_fit, tmp_path / "n.graphml", "graphml")
    graph = nx.read_graphml(tmp_path / "n.graphml")
    labels = [label for _, label in graph.nodes(data="label")]
    assert labels == [*awkward_fit.study.taxa, *awkward_fit.study.perturbations]
    assert graph.number_of_edges() == 12


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_opens_the_draws(tmp_path, awkward_fit):
    arviz = pytest.importorskip("arviz")
    fit = replace(awkward_fit, diagnostics={"chains": 2})
    glvpinn.export(fit, tmp_path / "d.nc", "netcdf")
    opened = arviz.from_netcdf(tmp_path / "d.nc")
    first, second, _ = fit.study.taxa
    drawn = opened.posterior.interaction.sel(target=first, source=second, chain=1)
    np.testing.assert_array_equal(drawn, fit.draws.interactions[100:, 0, 1])
    assert arviz.rhat(opened, var_names="growth").growth.max() < 1.05
    assert opened.observed_data.abundance.shape == (63, 3)


def test_netcdf_holds_the_sizes_of_noise_and_variation_and_the_reads(tmp_path):
    fit = glvpinn.load(Path(__file__).parent / "stored/format_2")
    glvpinn.export(fit, tmp_path / "d.nc", "netcdf")
    with xr.open_datatree(tmp_path / "d.nc", engine="h5netcdf") as tree:
        last = tree["posterior"].to_dataset().sel(chain=1, draw=1, target="b")
        assert last.noise_tails == fit.noise.tails[3]
        assert last.noise_counting == fit.noise.counting[3, 1]
        assert last.growth_spread == fit.variation.growth_spread[3, 1]
        assert last.course_memory == fit.variation.memory[3]
        assert last.influence_sd == pytest.approx(np.hypot(*fit.variation.loadings[3, 1]))
        assert tree["observed_data"].reads[3].to_numpy().tolist() == [40, 50, 60]


def test_netcdf_takes_no_limits_for_draws(tmp_path, fit_around):
    fit = fit_around(glvpinn.simulate(species=3), draws=3)
    fit = replace(fit, noise=replace(fit.noise, limits=np.ones(3)))
    glvpinn.export(fit, tmp_path / "d.nc", "netcdf")
    with xr.open_datatree(tmp_path / "d.nc", engine="h5netcdf") as tree:
        noise = {name for name in tree["posterior"].data_vars if name.startswith("noise")}
    assert noise == {"noise_measurement", "noise_process"}


def test_graphml_gives_the_probability_of_a_link(tmp_path, full_fit):
    matrix = full_fit.draws.as_matrix()
    matrix[:150, 0, 2] = 0
    fit = replace(full_fit, draws=full_fit.draws.from_matrix(matrix))
    glvpinn.export(fit, tmp_path / "n.graphml", "graphml")
    graph = nx.read_graphml(tmp_path / "n.graphml")
    assert graph.edges["species_2", "species_1"]["p_nonzero"] == 0.25
    assert graph.graph["false_sign_rate"] == 0.05


def test_what_cannot_be_exported(tmp_path, bare_fit):
    with pytest.raises(InputError, match="no draws"):
        glvpinn.export(bare_fit, tmp_path / "d.nc", "netcdf")
    with pytest.raises(InputError, match="Did you mean 'sbml'"):
        glvpinn.export(bare_fit, tmp_path / "m.xml", "SBML")
    assert not any(tmp_path.iterdir())
