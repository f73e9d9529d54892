"""Sizes past which input is refused at once, well above those of real studies."""

from glvpinn.core.errors import InputError

MEGABYTES = 200  # of a file, or of a workbook once unpacked
CELLS = 20_000_000
ROWS = 2_000_000
SAMPLES = 200_000
SUBJECTS = 5_000
TAXA = 500  # after `top` and `exclude`
PERTURBATIONS = 100


def check_size(source: str, count: float, limit: int, noun: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{source} has {count:,.0f} {noun}, and the limit is {limit:,}. {remedy}")


def check_cells(source: str, count: int) -> None:
    check_size(source, count, CELLS, "cells", "Merge or drop rare taxa first.")
