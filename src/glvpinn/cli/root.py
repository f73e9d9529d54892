"""The `glvpinn` command, and what all its subcommands share: progress and errors."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import glvpinn
from glvpinn.cli import calibrate, datasets, export, fit, forecast, methods, simulate, validate
from glvpinn.cli.terminal import progress
from glvpinn.core.errors import InputError

BAD_INPUT = 2


class Commands(TyperGroup):
    """Turns what a user can mend into a message and status 2."""

    def invoke(self, ctx: Any) -> Any:
        try:
            with progress():
                return super().invoke(ctx)
        except InputError as error:
            message = str(error)
        except BrokenPipeError:
            raise  # Typer ends quietly, as `glvpinn methods | head` should.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}."
        except MemoryError:
            message = "The memory ran out. Keep fewer taxa with --top, or ask for fewer draws."
        typer.echo(f"Error: {message}", err=True)
        raise typer.Exit(BAD_INPUT)


app = typer.Typer(
    cls=Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    fit.fit,
    validate.validate,
    forecast.forecast,
    calibrate.calibrate,
    export.export,
    simulate.simulate,
    methods.methods,
):
    app.command()(command)
app.add_typer(datasets.app, name="datasets")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"glvpinn {glvpinn.__version__}")
        raise typer.Exit


@app.callback()
def glvpinn_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Microbial interactions from noisy time series, with honest uncertainty."""


def main() -> None:
    app(prog_name="glvpinn")
