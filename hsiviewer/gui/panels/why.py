"""Why the chosen object stands out, and which material of the library it is."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.review.artefacts import ARTEFACTS
from hsiviewer.analysis.review.explanation import Explanation
from hsiviewer.analysis.search.identification import Match
from hsiviewer.gui.shell.theme import ACCENT, ALERT, GREY, VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Line, button, column, label, plain_tip, row
from hsiviewer.gui.widgets.plots import Plot, band_axis, band_edges, shade, spectrum_curve
from hsiviewer.imaging.cube import Cube

TIP = (
    "The object's strongest pixel, and the background spectra that are most like it.\n"
    "The shaded wavelengths set it apart. A matching material is drawn mixed with the ground around it."
)
WHOLE = 0.75  # a material that fills this much is not said to fill part of its pixel


class WhyPanel(QWidget):
    def __init__(self, workspace: Workspace, ask_for_library: Callable[[], None]) -> None:
        super().__init__()
        self._document = workspace.document
        self._reviewer = workspace.reviewer
        self.reason = Line()
        self.materials = Line()
        self.tags = label()
        self.tags.setObjectName("tag")
        self.plot = Plot("Why", TIP)
        self.shaded: list[pg.LinearRegionItem] = []
        self.library = button("Library…", "Open a spectral library to name materials from.", ask_for_library)
        heading = row(self.reason, self.materials, self.tags, self.library)
        heading.setStretchFactor(self.reason, 1)
        heading.setStretchFactor(self.materials, 1)
        self.materials.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = column(heading, self.plot)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self._reviewer.explained.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        cube = self._document.cube
        why = self._reviewer.explanation
        self.plot.start(why is not None)
        self.shaded = []
        tags = why.tags if why else []
        self.tags.setText(", ".join(tags))
        self.tags.setToolTip("\n".join(ARTEFACTS[tag] for tag in tags))
        self.tags.setVisible(bool(tags))
        self.library.setVisible(self._reviewer.library is None)
        materials, details = self._materials(why)
        self.materials.setText(materials)
        self.materials.setToolTip(plain_tip(details) if details else "")
        if cube is None or why is None:
            self.reason.setText("Choose an object to see why it stands out.")
            return
        self._plot(cube, why)
        axis = band_axis(cube)[0]
        spans = ", ".join(
            "–".join(dict.fromkeys(f"{x:.0f}" for x in axis[bands[[0, -1]]])) for bands in why.responsible
        )
        where = f"in bands {spans}" if cube.wavelengths is None else f"at {spans} nm"
        self.reason.setText(f"It differs {where}." if spans else "No range of bands stands out.")
        self.reason.setToolTip(self.reason.text())

    def _materials(self, why: Explanation | None) -> tuple[str, str]:
        """Returns a line on what the library says of the object, and the details."""
        library = self._reviewer.library
        if why is None or library is None:
            return "", ""
        if why.library_problem:
            return why.library_problem, why.library_problem.replace(". ", ".\n").replace("; ", ";\n")
        if not why.matches:
            return "No match in the library.", "No material fits this pixel, even as a part of it."
        details = [
            f"{_described(match)}: fit {match.fit:.2f}, angle {match.angle:.1f}°" for match in why.matches
        ]
        return f"Matches {', or '.join(map(_described, why.matches))}.", "\n".join(details)

    def _plot(self, cube: Cube, why: Explanation) -> None:
        axis = band_axis(cube)[0]
        order = np.argsort(axis, kind="stable")
        edges = band_edges(axis[order])
        places = np.argsort(order)

        def draw(values: Array, name: str, colour: str, **style: object) -> None:
            self.plot.draw(spectrum_curve(axis[order], values[order], pen=pg.mkPen(colour, **style)), name)

        for bands in why.responsible:
            tint = shade(edges[places[bands[0]]], edges[places[bands[-1]] + 1], ALERT, 60)
            self.shaded.append(self.plot.draw(tint, ignoreBounds=True))
        for number, neighbour in enumerate(why.neighbours):
            draw(neighbour, "" if number else "Background", f"{GREY}88")
        draw(why.spectrum, "Object", ACCENT, width=1.5)
        for match in why.matches[:1]:
            draw(match.spectrum, match.name, VERDICT_COLOURS["confirmed"], style=Qt.PenStyle.DashLine)


def _described(match: Match) -> str:
    part = match.fill is not None and match.fill < WHOLE
    return f"{match.name} in about {match.fill:.0%} of the pixel" if part else match.name
