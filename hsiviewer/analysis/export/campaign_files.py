"""The files of a campaign's export: tables, outlines and a report of all scenes, and images of each."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.analysis.export.campaign import Campaign, Part, marked_truth
from hsiviewer.analysis.export.contents import MASK_NO_DATA
from hsiviewer.analysis.export.figure import figure
from hsiviewer.analysis.export.kinds import EXPORTS, LAYER, WITH_VERDICTS, is_on_earth, write_in_degrees
from hsiviewer.analysis.export.objects import SceneObjects
from hsiviewer.analysis.export.report import (
    MOST_ROWS,
    choice_of,
    outlined,
    row_of,
    tally,
    verdict_counts,
    write_page,
)
from hsiviewer.analysis.project.project import Project
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.vectors import Layer, merged, stacked, write_layer
from hsiviewer.formats.writing.rasters import write_geotiff, write_png
from hsiviewer.formats.writing.tables import unused_name, write_csv
from hsiviewer.imaging.pictures.composite import CompositePainter, default_composite
from hsiviewer.imaging.pictures.thumbnails import chip_window
from hsiviewer.work import Work

CAMPAIGN_KINDS = ("mask", "figure", "csv", "gpkg", "geojson", "kml", "report")
UNMAPPED = "detections-unmapped.gpkg"
MOST_CARDS = 120


class CampaignFiles:
    """`writers` has a function for each file, by its name. `notes` says what the files leave out."""

    def __init__(self, campaign: Campaign, kinds: Collection[str], work: Work) -> None:
        self._campaign = campaign
        self._work = work
        self.notes = campaign.notes
        self.writers: dict[str, Callable[[Path], None]] = {}
        if "csv" in kinds:
            self._add("csv", self._table)
        self._add_outlines(kinds)
        if "report" in kinds:
            self._add("report", self._report)
        stems = _stems(campaign.project)
        for part in campaign.parts:
            stem = stems[part.scene.id]
            if "mask" in kinds and part.scene.shape and (part.stored or part.scene.reviews):
                self.writers[f"mask-{stem}.tif"] = partial(_write_mask, part)
            if "figure" in kinds and len(part.objects):
                self._add_figure(part, f"figure-{stem}.png")

    def _add(self, kind: str, write: Callable[[Path], None]) -> None:
        self.writers[EXPORTS[kind].files[0]] = write

    def _add_outlines(self, kinds: Collection[str]) -> None:
        scenes = self._campaign.distinct
        is_mapped = [is_on_earth(objects.georeference, objects.shape) for objects in scenes]
        mapped = list(compress(scenes, is_mapped))
        unmapped = [objects for objects, placed in zip(scenes, is_mapped, strict=True) if not placed]
        mapped_layer = cache(partial(self._layer, mapped))
        if "gpkg" in kinds:
            self._add(
                "gpkg",
                lambda path: write_layer(path, LAYER, mapped_layer() if mapped else self._layer(unmapped)),
            )
            if mapped and any(map(len, unmapped)):
                self.writers[UNMAPPED] = lambda path: write_layer(path, LAYER, self._layer(unmapped))
        for kind in ("geojson", "kml"):
            if kind in kinds and mapped:
                self._add(kind, lambda path: write_in_degrees(path, mapped_layer(), self._title))
            if kind in kinds and (names := [objects.name for objects in unmapped if len(objects)]):
                self.notes.append(
                    f"These scenes have no map, and are not in detections.{kind}: {listed(names)}."
                )

    def _add_figure(self, part: Part, name: str) -> None:
        def write(path: Path) -> None:
            cube = part.scene.open_cube()
            cube.scan(self._work)
            base = CompositePainter(cube).paint(default_composite(cube), self._work)
            write_png(path, figure(base, part.objects, self._campaign.project.method.detector.title))

        if part.cube():
            self.writers[name] = write
        else:
            self.notes.append(f"{part.objects.name} has no figure, since its file is missing or has changed.")

    @property
    def _title(self) -> str:
        parts = self._campaign.parts
        return parts[0].objects.name if len(parts) == 1 else f"A campaign of {len(parts):,} scenes"

    def _table(self, path: Path) -> None:
        write_csv(path, stacked([objects.columns for objects in self._campaign.distinct]))

    def _layer(self, scenes: Sequence[SceneObjects]) -> Layer:
        layers = []
        for objects in scenes:
            self._work.check()
            layer = replace(objects).layer
            layers.append(
                layer if is_on_earth(objects.georeference, objects.shape) else replace(layer, crs=None)
            )
        return merged(layers)

    def _report(self, path: Path) -> None:
        campaign = self._campaign
        scenes = [self._summary(part) for part in campaign.parts]
        tallies = [scene["tally"] for scene in scenes if scene["tally"]]
        columns = stacked([objects.columns for objects in campaign.distinct])
        write_page(
            path,
            "campaign.html",
            title=self._title,
            detector=campaign.project.method.detector.title,
            choice=choice_of(campaign.include),
            counts=verdict_counts(columns),
            tally=tallies and {name: sum(each[name] for each in tallies) for name in tallies[0]},
            notes=campaign.notes,
            scenes=scenes,
            cards=[self._card(*place) for place in self._foremost(MOST_CARDS)],
            rows=[row_of(campaign.distinct[number], index) for number, index in self._foremost(MOST_ROWS)],
        )

    def _summary(self, part: Part) -> dict[str, Any]:
        self._work.check()
        objects = part.objects
        truth = marked_truth(part.scene, objects.shape)
        if truth is None and (cube := part.cube()):
            truth = cube.truth
        counts = None if truth is None else tally(objects, truth)
        return {"name": objects.name, "tally": counts, **verdict_counts(objects.columns)}

    def _foremost(self, count: int) -> list[tuple[int, int]]:
        """Returns the scene and row of that many objects: confirmed ones first, then each scene's best."""
        ordered = sorted(
            (standing, index, number)
            for number, objects in enumerate(self._campaign.distinct)
            for index, standing in enumerate(objects.standing.tolist())
        )
        return sorted((number, index) for _, index, number in ordered[:count])

    def _card(self, number: int, index: int) -> dict[str, Any]:
        objects = self._campaign.distinct[number]
        stored = self._campaign.parts[number].stored
        candidate = int(objects.table.candidate[index])
        picture = stored.chip(candidate) if stored and candidate >= 0 else None
        if stored and picture is not None:
            window = chip_window(stored.candidates.outline(candidate))
            picture = outlined(picture, objects.table.outline(index).mask(window))
        return row_of(objects, index) | {"picture": picture}


def likely_names(project: Project, kinds: Collection[str]) -> list[str]:
    """Returns the files that an export of all scenes may write, without reading anything."""
    names = [EXPORTS[kind].files[0] for kind in kinds if kind in WITH_VERDICTS]
    images = [Path(EXPORTS[kind].files[0]) for kind in kinds if kind in ("mask", "figure")]
    return names + [
        f"{image.stem}-{stem}{image.suffix}" for stem in _stems(project).values() for image in images
    ]


def _stems(project: Project) -> dict[str, str]:
    """Returns a part of a file name for each scene. Some systems ignore case, and all forbid some signs."""
    scenes: dict[str, str] = {}
    for key, name in project.names.items():
        scenes[unused_name(re.sub(r"[^\w.-]+", "-", name).strip("-.").lower()[:80], scenes)] = key
    return {key: stem for stem, key in scenes.items()}


def _write_mask(part: Part, path: Path) -> None:
    objects = part.objects
    flagged = objects.labels > 0
    place = objects.georeference and objects.georeference.showing(flagged.astype(np.float32), flagged)
    write_geotiff(path, flagged.astype(np.uint8), MASK_NO_DATA, "anomaly", place)
