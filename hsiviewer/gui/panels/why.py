"""Why the chosen detection stands out."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.review.artefacts import ARTEFACTS
from hsiviewer.gui.shell.theme import ACCENT, ALERT, GREY, VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Line, button, column, label, plain_tip, row
from hsiviewer.gui.widgets.plots import Plot, band_axis, band_edges, shade

TIP = (
    "Blue is the detection's peak pixel, and grey the nearest background spectra.\n"
    "The shaded wavelengths set it apart. Dashed green is the closest material in the library."
)


class WhyPanel(QWidget):
    def __init__(self, workspace: Workspace, ask_for_library: Callable[[], None]) -> None:
        super().__init__()
        self._document, self._reviewer = workspace.document, workspace.reviewer
        self.reason, self.tags, self.materials = Line(), label(), Line(hint=True)
        self.tags.setObjectName("tag")
        self.plot = Plot("Why", TIP)
        self.shaded: list[pg.LinearRegionItem] = []
        self.library = button(
            "Library…", "Name the closest materials, from an ENVI spectral library.", ask_for_library
        )
        top, bottom = row(self.reason, self.tags), row(self.materials, self.library)
        top.setStretchFactor(self.reason, 1)
        bottom.setStretchFactor(self.materials, 1)
        layout = column(top, self.plot, bottom)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self._reviewer.explained.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        cube, why, library = self._document.cube, self._reviewer.explanation, self._reviewer.library
        self.plot.start(why is not None)
        self.shaded = []
        tags = why.tags if why else []
        self.tags.setText(", ".join(tags))
        self.tags.setToolTip("\n".join(ARTEFACTS[tag] for tag in tags))
        self.tags.setVisible(bool(tags))
        matches = [f"{match.name} ({match.angle:.1f}°)" for match in why.matches] if why else []
        blind = library and cube and cube.wavelengths is None
        idle = "Materials need the cube's wavelengths." if blind else library.name if library else ""
        self.materials.setText(f"Closest: {', '.join(matches)}" if matches else idle)
        self.materials.setToolTip(plain_tip("\n".join(["By spectral angle:", *matches])) if matches else "")
        if cube is None or why is None:
            self.reason.setText("Why: choose a detection.")
            return
        axis = band_axis(cube)[0]
        order = np.argsort(axis, kind="stable")
        edges, places = band_edges(axis[order]), np.argsort(order)

        def draw(values: Array, colour: str, width: float, line: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
            pen = pg.mkPen(colour, width=width, style=line)
            self.plot.draw(pg.PlotCurveItem(axis[order], values[order], connect="finite", pen=pen))

        for bands in why.responsible:
            tint = shade(edges[places[bands[0]]], edges[places[bands[-1]] + 1], ALERT, 60)
            self.shaded.append(self.plot.draw(tint, ignoreBounds=True))
        for neighbour in why.neighbours:
            draw(neighbour, f"{GREY}88", 1)
        for match in why.matches[:1]:
            draw(match.spectrum, VERDICT_COLOURS["confirmed"], 1, Qt.PenStyle.DashLine)
        draw(why.spectrum, ACCENT, 1.5)
        spans = ", ".join(
            "–".join(dict.fromkeys(f"{x:.0f}" for x in axis[bands[[0, -1]]])) for bands in why.responsible
        )
        where = f"in bands {spans}" if cube.wavelengths is None else f"at {spans} nm"
        self.reason.setText(f"Why: differs {where}" if spans else "Why: no range of bands stands out")
        self.reason.setToolTip(self.reason.text())
