"""The command line. Commands import what they need when they run, so `--help` is quick."""

from glvpinn.cli.root import app, main

__all__ = ["app", "main"]
