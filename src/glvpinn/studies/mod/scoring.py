"""Score one job's ensembles against the true system, and keep what the figures show."""

import json
from pathlib import Path
from typing import Any, get_args

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.seeds import stream
from glvpinn.hybrid.ensembles.bands import Band, Shape, trajectory_band
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.settings import Acceptance
from glvpinn.hybrid.series import Series
from glvpinn.studies.blocks import Record, read_block, write_block
from glvpinn.studies.mod.data import MEASURED, box_around, death
from glvpinn.studies.mod.fitting import Trial
from glvpinn.studies.mod.settings import ModTask
from glvpinn.studies.mod.systems import DEATH, SPECIES, SURVIVAL, SYSTEMS

Scored = tuple[list[dict[str, Any]], dict[str, Floats]]  # rows of scores, and curves to draw
MAP_NODES = 60
ON_ATTRACTOR = 0.75  # the time from which Lorenz's samples lie near one plane
SLACK = 1e-4


def score_job(task_json: str, fits: str, output: str) -> None:
    sizes, (records, job) = json.loads(task_json), read_block(Path(fits))
    trial = Trial(task := ModTask.model_validate(job["task"]))
    test = Apoptosis(trial) if task.system == "apoptosis" else Benchmark(trial, sizes)
    scored = []
    for record in records:
        facts: dict[str, Any] = record.facts | {"scores": []}
        arrays: dict[str, Floats] = {}
        if facts["status"] == "ok":
            with np.errstate(all="ignore"):
                facts["scores"], arrays = test.score(trial.stored(record), record)
            facts["highest_loss"] = float(record.arrays["losses"].max())
        scored.append(Record(record.simulation, 0, facts, arrays | test.shown))
    write_block(Path(output), scored, job)


class Benchmark:
    """All ensembles of a system meet the same states and starts."""

    def __init__(self, trial: Trial, sizes: dict[str, int]) -> None:
        self.system = system = SYSTEMS[trial.task.system]
        box, rng = box_around(trial.data).bounds, stream(trial.task.seed, "test starts")
        self.points = Region(box, sizes["test_points"]).filled(trial.task.seed)
        starts = np.array(system.starts)[rng.integers(3, size=sizes["test_starts"])]
        starts *= rng.normal(1, 0.5, starts.shape)
        starts = starts[(starts > 0).all(axis=1) | (not system.positive)]
        times = np.linspace(0, system.test_span, 101)
        self.truth = system.solve(starts, times)
        series = [Series(times, start=dict(zip(system.states, s, strict=True))) for s in starts]
        self.bundle = Loss(trial.model, trial.data, (), Acceptance()).bundle(series)

        samples = np.array([[one.observed[name] for one in trial.data] for name in system.states])
        centre, axes = _plane(samples[..., system.times > ON_ATTRACTOR].reshape(len(samples), -1))
        drawn = np.einsum("as,slt->alt", axes, samples - centre[:, None, None])
        extent = Region.around(dict(zip("uv", drawn, strict=True)), nodes=MAP_NODES)
        on_plane = centre[:, None] + axes.T @ np.array(list(extent.filled(0).values()))
        self.map = dict(zip(system.states, on_plane, strict=True))
        self.inside = np.all([np.clip(v, *box[name]) == v for name, v in self.map.items()], axis=0)
        self.shown = {
            "times": times,
            "truth": self.truth[..., 0],
            "samples": drawn,
            "extent": np.ravel(list(extent.bounds.values())),
        }

    def score(self, ensemble: Ensemble, _: Record) -> Scored:
        regions, truth = ensemble.vector_field(self.points), self._slopes(self.points)
        # Known equations have no spread, and would only dilute the width.
        unknown = np.diagonal(regions.covariance.max(axis=0)) > 0
        rows = []
        for shape in get_args(Shape):
            box = Band(*(side[:, unknown] for side in regions.band(shape)))
            covered = regions.holds(truth, shape)
            rows.append(_row("vector_field", shape, covered, box, truth[:, unknown]))
        paths = np.array([self.bundle.path(flat) for flat in ensemble.parameters])
        # At the start, the band has no width.
        band, truth = trajectory_band(paths[:, 1:]), self.truth[1:]
        rows.append(_row("trajectory", "", np.min(band.holds(truth), axis=1), band, truth))
        rows[-1]["lost_share"] = np.isnan(paths[:, -1, 0]).mean()
        covered = ensemble.vector_field(self.map).holds(self._slopes(self.map))
        return rows, {
            "map": np.where(self.inside, covered, np.nan).reshape(MAP_NODES, MAP_NODES),
            "band": np.array(trajectory_band(paths[..., 0])),
        }

    def _slopes(self, points: dict[str, Floats]) -> Floats:
        return self.system.slopes(np.array(list(points.values()))).T


class Apoptosis:
    """Ensembles trained on survival predict death."""

    def __init__(self, trial: Trial) -> None:
        system, (self.data,) = SYSTEMS["apoptosis"], trial.data
        self.loss = Loss(trial.model, self.data, (), trial.task.method)
        self.bundle = self.loss.bundle([self.data, death()], tolerance=1e-7, max_steps=5000)
        self.measured = SPECIES.index(MEASURED)
        self.truth = system.solve(np.array([SURVIVAL, DEATH]), system.times)[:, self.measured]
        self.shown = {"times": system.times, "truth": self.truth}
        self.shown["samples"] = self.data.observed[MEASURED]

    def score(self, ensemble: Ensemble, record: Record) -> Scored:
        curves = self._curves(ensemble.parameters)
        noise = float(np.mean((curves[..., 0] - self.data.observed[MEASURED]) ** 2))
        band, truth = trajectory_band(curves[..., 1:], noise), self.truth[:, 1:]
        row = _row("trajectory", "", band.holds(truth, SLACK), band, truth)
        arrays = {"band": np.array(band)[..., 0]}
        if "waypoints" in record.arrays:
            passed = record.arrays["waypoints"].astype(float)
            arrays["waypoints"] = self._curves(passed)
            arrays["waypoint_losses"] = np.array([self.loss.value(flat) for flat in passed])
        return [row | {"lost_share": np.isnan(curves[:, -1, 1]).mean()}], arrays

    def _curves(self, parameters: Floats) -> Floats:
        """(members, times, survival and death)."""
        return np.array([self.bundle.path(flat)[:, self.measured] for flat in parameters])


def _row(target: str, region: str, covered: Flags, band: Band, truth: Floats) -> dict[str, Any]:
    """Starts lie on any third axis. One member that runs away would dominate a mean over them, so
    the median is taken. Where too few members are left for a band, it misses and is endless."""
    row: dict[str, Any] = {"target": target, "region": region, "coverage": covered.mean()}
    for name, values in [("width", band.upper - band.lower), ("interval_score", band.score(truth))]:
        row[name] = np.median(np.where(np.isnan(values), np.inf, values).mean(axis=(0, 1)))
    return row


def _plane(samples: Floats) -> tuple[Floats, Floats]:
    """The centre and unit axes of the plane that the maps show, from (states, samples)."""
    if len(samples) == 2:
        return np.zeros(2), np.eye(2)
    centre = samples.mean(axis=1)
    centred = samples.T - centre
    c1, c2 = np.linalg.lstsq(centred[:, :2], centred[:, 2])[0]
    axes = np.array([[c2, -c1, 0], np.cross([c1, c2, -1], [c2, -c1, 0])])
    return centre, axes / np.linalg.norm(axes, axis=1, keepdims=True)
