from pathlib import Path

import click

from hsiviewer.analysis.export.objects import INCLUDES, Include
from hsiviewer.analysis.export.projects import export_project
from hsiviewer.cli.options import export_option, force_option, out_option
from hsiviewer.cli.terminal import json_option, print_facts, print_json, progress_bar


@click.command()
@click.argument("project", type=Path)
@out_option
@click.option(
    "--include", type=click.Choice(list(INCLUDES)), default="all", help="Which objects. [default: all]"
)
@click.option("--scene", metavar="NAME", help="One scene of a campaign, in full. [default: all of them]")
@export_option
@click.option("--legend", is_flag=True, help="Put a legend under overlay.png.")
@force_option
@json_option
def export(
    project: Path,
    out: Path,
    include: Include,
    scene: str | None,
    kinds: list[str],
    legend: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write a project's detections and findings to a folder."""
    with progress_bar("Exporting") as work:
        files, notes = export_project(
            project, out, scene=scene, include=include, kinds=kinds, legend=legend, force=force, work=work
        )
    if as_json:
        print_json({"files": list(map(str, files)), "notes": notes})
    else:
        print_facts({"Written": f"{out}: {', '.join(file.name for file in files)}"}, notes)
