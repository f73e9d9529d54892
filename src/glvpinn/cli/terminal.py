"""Progress goes to stderr, and results to stdout. Users' names are never read as markup."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


class ProgressLines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.started = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            warn([record.getMessage()])
        else:
            clock = typer.style(f"{time.monotonic() - self.started:6.1f} s", dim=True)
            typer.echo(f"{clock}  {record.getMessage()}", err=True)


@contextmanager
def progress() -> Iterator[None]:
    """Show what the package logs."""
    logger, handler = logging.getLogger("glvpinn"), ProgressLines()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # Some libraries give the root logger a handler, which would repeat every line.
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


@contextmanager
def without_fitting_progress() -> Iterator[None]:
    """For commands that run many fits, and count those instead."""
    logger = logging.getLogger("glvpinn.estimators")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"{typer.style('Warning:', fg='yellow')} {warning}", err=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 120).print(table)
