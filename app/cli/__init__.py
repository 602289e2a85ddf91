"""The `slopeone` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from app import __version__
from app.cli import checking, recommending, serving, transfers
from app.domain.errors import Refusal

cli = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serving.serve)
cli.command()(serving.demo)
cli.command("import")(transfers.import_)
cli.command()(transfers.export)
cli.command()(recommending.recommend)
cli.command()(checking.evaluate)
cli.command()(checking.verify)
cli.command()(transfers.backup)
cli.command()(transfers.restore)
cli.command("compile")(serving.compile_)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"slopeone {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Ratings and events in, lists out. Settings are SLOPEONE_* environment variables."""


def main() -> None:
    # Python's last collections would spend a tenth of a second on the libraries' objects.
    atexit.register(gc.freeze)
    try:
        cli(prog_name="slopeone")
    except Refusal as refusal:
        sys.exit(f"slopeone: {refusal}")
    except OSError as error:
        sys.exit(f"slopeone: {error.filename or 'a file'}: {error.strerror or error}")
