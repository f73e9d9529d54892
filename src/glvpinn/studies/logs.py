"""A job's log file."""

import logging
import sys
from types import TracebackType

from glvpinn.core.errors import InputError


def log_to(path: str) -> None:
    """Send the package's progress to `path`. A failure goes there and to the terminal."""
    logger = logging.getLogger("glvpinn")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.FileHandler(path, mode="w"))

    def report(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        logger.addHandler(logging.StreamHandler())
        logger.error("Error: %s", error, exc_info=None if isinstance(error, InputError) else error)

    sys.excepthook = report
