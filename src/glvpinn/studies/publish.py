"""Copy a run's results to the committed folder, with their provenance."""

import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from glvpinn.io.files import atomic_file
from glvpinn.studies.blocks import read_block
from glvpinn.studies.provenance import origin

GATHERED = ("all_fits.csv", "band_coverage.csv", "estimates.csv.xz")


def publish(
    files: Iterable[str],
    config: str,
    studies: Mapping[str, Sequence[str]],
    fits: Mapping[str, Sequence[str]],
) -> None:
    """Replace what was published of `studies`, and leave the other studies as they are."""
    settings = json.loads(config)
    run, target = Path("results", settings["run"]), Path(settings["publish_to"])
    record = target / "provenance.json"
    published = json.loads(record.read_text()) if record.exists() else {}
    earlier = _listed(published)

    def shared(candidates: Iterable[str]) -> list[Path]:
        # The reports on data sets stay behind, since they hold the data.
        names = [Path(file).relative_to(run) for file in candidates]
        return [name for name in names if name.parts[0] in ("tables", "figures", "fits")]

    for name in shared({*files, *(file for group in fits.values() for file in group)}):
        with atomic_file(target / name, overwrite=True) as scratch:
            if name.name in GATHERED and (target / name).exists():
                # Its cells are text as it was written, and must not be escaped again.
                merged = _merged(target / name, run / name)
                merged.to_csv(scratch, index=False, lineterminator="\n")
            else:
                shutil.copyfile(run / name, scratch)
    for study, results in studies.items():
        published[study] = {
            "date": datetime.now(UTC).date().isoformat(),
            **origin(),
            "fitting": _fitting(fits[study]),
            "files": [name.as_posix() for name in shared([*results, *fits[study]])],
            "config": settings,
        }
    for stale in earlier - _listed(published):
        (target / stale).unlink(missing_ok=True)
    with atomic_file(record, overwrite=True) as scratch:
        scratch.write_text(json.dumps(published, indent=1) + "\n")


def _merged(earlier: Path, new: Path) -> pd.DataFrame:
    """The new rows, after the earlier ones of the tables that this run does not cover."""
    old, fresh = (pd.read_csv(file, dtype=str, keep_default_na=False) for file in (earlier, new))
    return pd.concat([old[~old.table.isin(fresh.table)], fresh])


def _listed(published: Mapping[str, Any]) -> set[str]:
    return {file for study in published.values() for file in study["files"]}


def _fitting(files: Sequence[str]) -> dict[str, Any]:
    """What the fits cost, and where they were made, which may be before the tables were."""
    jobs = [read_block(Path(file))[1] for file in files]
    origins = {
        json.dumps({key: job[key] for key in ("commit", "versions", "hardware")}) for job in jobs
    }
    return {
        "jobs": len(jobs),
        "core_hours": round(sum(job["core_seconds"] for job in jobs) / 3600, 3),
        "peak_mb": round(max((job["peak_mb"] for job in jobs), default=0)),
        "origins": [json.loads(text) for text in sorted(origins)],
    }
