import shutil

import numpy as np
from PyQt6.QtWidgets import QPushButton

from tests.products import write_capture


def test_references_beside_the_cube_are_offered_applied_and_undone(launch, tmp_path):
    raw, _, reflectance = write_capture(tmp_path / "capture")
    analyst = launch()
    analyst.open(raw)
    offer = analyst.window.banner.findChild(QPushButton)
    analyst.click(offer)
    analyst.settle()
    np.testing.assert_allclose(analyst.document.cube.spectrum(3, 4), reflectance[3, 4], rtol=1e-5)
    assert not offer.isVisible()
    analyst.document.history.undo()
    assert analyst.document.cube.references is None


def test_references_are_chosen_in_file_information_and_saved_with_the_project(launch, answers, tmp_path):
    raw, references, reflectance = write_capture(tmp_path / "before")
    analyst = launch()
    analyst.open(raw)
    analyst.press("Ctrl+I")
    for kind, answers.file in references.items():
        analyst.click(getattr(analyst.dialog, kind))
        analyst.settle()
    analyst.dialog.accept()
    assert analyst.workspace.save(tmp_path / "before" / "work.hsiproj")
    shutil.copytree(tmp_path / "before", tmp_path / "after")
    analyst.open(tmp_path / "after" / "work.hsiproj")
    assert analyst.document.cube.mends.white.parent == tmp_path / "after"
    np.testing.assert_allclose(analyst.document.cube.spectrum(3, 4), reflectance[3, 4], rtol=1e-5)
