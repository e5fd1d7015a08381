"""The `hsiviewer` command, one module for each subcommand."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from hsiviewer.cli.batch import batch
from hsiviewer.cli.detect import detect
from hsiviewer.cli.detectors import detectors
from hsiviewer.cli.export import export
from hsiviewer.cli.info import info
from hsiviewer.cli.subset import subset
from hsiviewer.cli.terminal import arguments
from hsiviewer.cli.view import view
from hsiviewer.errors import OUT_OF_MEMORY, InputError
from hsiviewer.version import __version__

INTERRUPTED = 130  # the exit status by which shells know Ctrl+C


class _Commands(click.Group):
    def main(self, args: Sequence[str] | None = None, *more: Any, **options: Any) -> Any:
        return super().main(arguments() if args is None else args, *more, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # not every terminal has σ
        if not args or args[0] not in (*self.commands, "--help", "-h", "--version"):
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(OUT_OF_MEMORY) from None
        except KeyboardInterrupt:
            click.echo("\nStopped. No partial file was left.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[view, info, detect, batch, export, subset, detectors],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Find anomalies in hyperspectral images.

    `hsiviewer [FILE]` opens the window, and `hsiviewer --demo` opens it on a synthetic scene.
    """
    # rasterio silences this warning of its own in a way that another thread can undo.
    warnings.filterwarnings("ignore", "Dataset has no geotransform")
