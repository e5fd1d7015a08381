import logging
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from hsiviewer.analysis.batch.batch import CAMPAIGN, MERGED, SUMMARY, Outcome, run_batch
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.cli.options import export_option, force_option, out_option
from hsiviewer.cli.terminal import json_option, print_json, progress_bar

CLEAR_LINE = "\r\033[K"


@click.command()
@click.argument("files", type=Path, nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--recipe",
    "recipe_file",
    type=Path,
    metavar="FILE",
    help="The recipe to run. [default: the default settings]",
)
@click.option(
    "--mask", metavar="TEXT", help="In each file, leave out the pixels where this band math is true."
)
@out_option
@click.option(
    "--reuse-model",
    is_flag=True,
    help="Apply the model and threshold of the recipe's own scene to every file.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the files on this dask.distributed scheduler.")
@export_option
@force_option
@json_option
def batch(
    files: tuple[Path, ...],
    recipe_file: Path | None,
    mask: str | None,
    out: Path,
    reuse_model: bool,
    scheduler: str | None,
    kinds: list[str],
    force: bool,
    as_json: bool,
) -> None:
    """Run one recipe on many cubes, and write a campaign to review them in.

    Each FILE is a cube, a folder of cubes, or a pattern such as "lines/*.hdr".
    Run the same command again to resume: finished files are not redone.
    """
    if reuse_model and recipe_file is None:
        raise click.UsageError("--reuse-model needs the --recipe of the scene to fit on.")
    logging.getLogger("distributed.client").disabled = True  # it adds a traceback to a lost scheduler
    recipe = Recipe.load(recipe_file) if recipe_file else Recipe()
    if mask is not None:
        recipe = recipe.changed(mask=mask)
    with progress_bar("Running") as work:
        outcomes = run_batch(
            files,
            recipe,
            out,
            reuse_model=reuse_model,
            scheduler=scheduler,
            kinds=kinds,
            inputs=[recipe_file] if recipe_file else [],
            force=force,
            work=work,
            on_file=lambda outcome: _tell(outcome, as_json),
            on_wait=lambda: click.echo(f"Another batch is at work in {out}. Waiting for it.", err=True),
        )
    counts = Counter(outcome.status for outcome in outcomes)
    written = [str(out / name) for name in (SUMMARY, MERGED) if (out / name).exists()]
    if as_json:
        rows = [asdict(each) | {"file": str(each.file), "folder": str(each.folder)} for each in outcomes]
        print_json({"outcomes": rows, "files": [*written, str(out / CAMPAIGN)]})
    else:
        tally = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
        click.echo(f"{tally}. See {' and '.join(written)}.")
        click.echo(f"To review them, open {out / CAMPAIGN}.")
    if counts["failed"]:
        sys.exit(1)


def _tell(outcome: Outcome, as_json: bool) -> None:
    if sys.stderr.isatty():
        click.echo(CLEAR_LINE, nl=False, err=True)  # the progress bar is on it
    failed = outcome.status == "failed"
    found = "" if failed else f"{outcome.detections:,} detection{'s' * (outcome.detections != 1)}. "
    click.echo(f"{outcome.status:<8}{outcome.file}: {found}{outcome.message}".rstrip(), err=failed or as_json)
