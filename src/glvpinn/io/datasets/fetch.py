"""Download a public data set, check it, and convert it."""

import logging
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from glvpinn.core.errors import InputError
from glvpinn.io.datasets.known import Dataset, find_dataset
from glvpinn.io.files import atomic_folder

if TYPE_CHECKING:
    from glvpinn.core.study import Study

CREDIT_FILE = "README.txt"
TIMEOUT = 30  # seconds without an answer


def load_dataset(name: str, folder: str | PathLike[str]) -> "Study":
    """The study of a public data set, from a folder with the files of its source."""
    import pooch

    from glvpinn.io.datasets.designs import BUILDERS

    dataset = find_dataset(name)
    files = [Path(folder, file) for file in dataset.checksums]
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} does not exist. It is at {dataset.url}/{file.name}.")
        if pooch.file_hash(str(file)) != dataset.checksums[file.name]:
            raise InputError(
                f"{file} is not the published file of {dataset.name}: its checksum differs. "
                f"Download it again from {dataset.url}/{file.name}."
            )
    return BUILDERS[dataset.name](files[0])


def get_dataset(
    name: str, folder: str | PathLike[str], mirror: str | None = None, overwrite: bool = False
) -> "Study":
    """Write a public data set to `folder` in the plain form, with its credit.

    `mirror` is a URL or a folder that has the source's files under `<name>/`.
    """
    from glvpinn.io.write import PLAIN_FILES, write_tables

    dataset = find_dataset(name)
    with atomic_folder(Path(folder), overwrite, (*PLAIN_FILES, CREDIT_FILE)) as scratch:
        if mirror and "://" not in mirror:
            study = load_dataset(name, Path(mirror, dataset.name))
        else:
            url = f"{mirror.rstrip('/')}/{dataset.name}" if mirror else dataset.url
            with TemporaryDirectory() as downloads:
                _download(dataset, url, downloads)
                study = load_dataset(name, downloads)
        write_tables(study, scratch)
        (scratch / CREDIT_FILE).write_text(dataset.credit, encoding="utf-8")
    return study


def _download(dataset: Dataset, url: str, folder: str) -> None:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT)
    for file, checksum in dataset.checksums.items():
        try:
            pooch.retrieve(f"{url}/{file}", checksum, file, folder, downloader=downloader)
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else "no connection"
            raise InputError(
                f"Could not download {url}/{file}: {cause}. Check the network, or fetch the files "
                f"elsewhere into FOLDER/{dataset.name}/ and pass --mirror FOLDER."
            ) from None
        except ValueError:
            raise InputError(
                f"{url}/{file} is not the published file: its checksum differs. Nothing was "
                "written. Try again, or use another --mirror."
            ) from None
