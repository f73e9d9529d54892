"""Where a run keeps its results."""

from pathlib import Path


def table_files(folder: Path | str, *names: str) -> list[str]:
    return [f"{folder}/tables/{name}.csv" for name in names]


def figure_files(folder: Path | str, *names: str) -> list[str]:
    return [f"{folder}/figures/{name}.{suffix}" for name in names for suffix in ("png", "pdf")]
