"""Draw one figure of the MOD study from the saved scores."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from glvpinn.report import mod_figures
from glvpinn.report.style import notice, save_figure, styled
from glvpinn.studies.mod.stored import read_scores


def draw_figure(name: str, task_json: str, outputs: Sequence[str]) -> None:
    systems: dict[str, mod_figures.Ensembles] = {}
    for (system, _, ensemble), records in read_scores(task_json).items():
        if made := [record.arrays for record in records if record.facts["status"] == "ok"]:
            systems.setdefault(system, {})[ensemble] = made
    with styled():
        save_figure(_drawn(name, systems), outputs)


def _drawn(name: str, systems: dict[str, mod_figures.Ensembles]) -> Figure:
    if not systems:
        return notice("No ensemble could be made.")
    if name in ("fig2", "fig4"):
        return mod_figures.coverage_maps(systems)
    if name == "fig3":
        return mod_figures.trajectory_bands(systems)
    return {
        "fig5": mod_figures.survival_and_death,
        "fig6": mod_figures.death_bands,
        "fig7": mod_figures.waypoints,
    }[name](systems["apoptosis"])
