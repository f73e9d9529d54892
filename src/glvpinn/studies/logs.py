"""A job's log file."""

import logging
import sys


def log_to(path: str) -> None:
    """Send the package's progress to `path`. A crash goes there and to the terminal."""
    logger = logging.getLogger("glvpinn")
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.FileHandler(path, mode="w"))

    def report(*error: object) -> None:
        logger.error("The job failed", exc_info=error)  # type: ignore[arg-type]
        sys.__excepthook__(*error)  # type: ignore[arg-type]

    sys.excepthook = report
