"""Which files make up a study."""

from dataclasses import dataclass, field
from pathlib import Path

from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import FILE_OPTIONS
from glvpinn.io.reading.grid import TABLES

DESIGN = ("perturbations", "introductions", "detection_limits")
READS, SEQUENCING = "data_reads", "data_sequencing"  # what the abundances of data.csv come from
ROLES = {
    **{role: role for role in (*DESIGN, READS, SEQUENCING)},
    **dict.fromkeys(("metadata", "sample-metadata", "sample_metadata"), "metadata"),
    **dict.fromkeys(("qpcr", "biomass"), "qpcr"),
}


@dataclass(frozen=True)
class Sources:
    data: Path
    companions: dict[str, list[Path]] = field(default_factory=dict)  # by role
    is_layout: bool = False  # the companions belong to the data without being named

    def only(self, role: str) -> Path:
        first, *others = self.companions[role]
        if others:
            option = f", or name the right one with --{role}" if role in FILE_OPTIONS else ""
            raise InputError(
                f"{first} and {others[0].name} could both be the {role.replace('_', ' ')}. "
                f"Remove one{option}."
            )
        return first


def find_sources(path: Path) -> Sources:
    """The data file at or in `path`, and the files beside it that have a layout's names."""
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        folder = path if path.is_dir() else path.parent
        files = sorted(
            file
            for file in folder.iterdir()
            if file.suffix.lower() in (*TABLES, ".biom") and not file.name.startswith((".", "~$"))
        )
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    data = _data_file(path, files) if path.is_dir() else path
    companions: dict[str, list[Path]] = {}
    for file in files:
        if file.stem.lower() in ROLES and file.name != data.name:
            companions.setdefault(ROLES[file.stem.lower()], []).append(file)
    return Sources(data, companions, path.is_dir() or _is_conventional(data))


def _is_conventional(file: Path) -> bool:
    return file.stem.lower() in ("data", "counts") or file.suffix.lower() == ".biom"


def _data_file(folder: Path, files: list[Path]) -> Path:
    others = [file for file in files if file.stem.lower() not in (*ROLES, "readme", "source")]
    found = [file for file in others if _is_conventional(file)] or others
    if len(found) > 1:
        raise InputError(
            f"{folder} holds several tables: {listing(file.name for file in found)}. "
            "Give the path of the one with the abundances."
        )
    if not found:
        raise InputError(
            f"{folder} holds no data. Expected data.csv, or counts.txt (MDSINE), or counts.tsv "
            "(MDSINE2), or a .biom file."
        )
    return found[0]
