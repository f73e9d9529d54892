"""The draws as netCDF, in the groups and dimensions that ArviZ expects."""

from typing import Any

import numpy as np
import xarray as xr

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.io.saved_versions import versions

NOISE = ("measurement", "process", "shared", "tails", "counting")


def as_netcdf(fit: Fit) -> bytes:
    if fit.draws is None:
        raise InputError(
            f"The method '{fit.method}' gives no draws to export. Fit with the method "
            "'posterior', or export the estimates as sbml or graphml."
        )
    study, count = fit.study, len(fit.draws.growth)
    chains = int(fit.diagnostics.get("chains", 1))
    drawn: dict[str, tuple[tuple[str, ...], Any]] = {
        "growth": (("target",), fit.draws.growth),
        "interaction": (("target", "source"), fit.draws.interactions),
    }
    labels = {"target": list(study.taxa), "source": list(study.taxa)}
    if study.perturbations:
        drawn["susceptibility"] = (("target", "perturbation"), fit.draws.susceptibility)
        labels["perturbation"] = list(study.perturbations)
    if fit.draws.correction and len(terms := fit.term_table()):
        drawn["term"] = (("term_name", "constant"), fit.draws.correction.values.copy())
        drawn["term"][1][:, terms[["estimate", "K", "L"]].isna().to_numpy()] = np.nan
        acting = (terms.source + ", " + terms.second_source).str.removesuffix(", ")
        names = terms.form + "(" + acting + ") on " + terms.target
        labels |= {"term_name": list(names), "constant": ["a", "K", "L"]}
    if fit.draws.correction and (network := fit.draws.correction.network):
        drawn["network_output"] = (("target", "unit"), network.outputs)
    for name, sizes in _sizes(fit).items():
        if sizes is not None and len(sizes) == count:
            drawn[name] = (("target",)[: sizes.ndim - 1], sizes)
    posterior = xr.Dataset(
        {
            name: (("chain", "draw", *axes), values.reshape(chains, -1, *values.shape[1:]))
            for name, (axes, values) in drawn.items()
        },
        coords={"chain": np.arange(chains), "draw": np.arange(count // chains), **labels},
        attrs={
            "inference_library": "glvpinn",
            "inference_library_version": versions()["glvpinn"],
            "method": fit.method,
            "status": fit.status,
            "noise": fit.noise.kind if fit.noise else "none",
        },
    )
    observed = xr.Dataset(
        {"abundance": (("sample", "taxon"), np.vstack([s.abundances for s in study.subjects]))},
        coords={
            "taxon": list(study.taxa),
            "subject": ("sample", [s.name for s in study.subjects for _ in s.times]),
            "time": ("sample", np.concatenate([s.times for s in study.subjects])),
        },
    )
    if all(subject.sequencing for subject in study.subjects):
        reads = [s.reads for s in study.subjects if s.reads is not None]
        depths = [s.sequencing.depths for s in study.subjects if s.sequencing]
        observed["reads"] = (("sample", "taxon"), np.vstack(reads).round(6))
        observed["depth"] = ("sample", np.concatenate(depths))
    tree = xr.DataTree.from_dict({"posterior": posterior, "observed_data": observed})
    return bytes(tree.to_netcdf(engine="h5netcdf"))


def _sizes(fit: Fit) -> dict[str, Floats | None]:
    """The sizes of noise and variation that have draws, as (draws,) or (draws, taxa)."""
    sizes = {f"noise_{name}": getattr(fit.noise, name) for name in NOISE if fit.noise}
    if variation := fit.variation:
        sizes |= {
            "growth_spread": variation.growth_spread,
            "limitation_spread": variation.limitation_spread,
            "course_drift": variation.drift,
            "course_memory": variation.memory,
            # The loadings themselves are determined only up to a rotation.
            "influence_sd": np.linalg.norm(variation.loadings, axis=-1),
            "influence_persistence": variation.persistence,
        }
    return sizes
