import hsiviewer
from hsiviewer.analysis.export.projects import RESCORED
from tests.scenes import blend, plant, write_envi


def test_an_export_says_when_its_scene_was_scored_with_newer_settings(tmp_path):
    hsiviewer.run_batch(
        [write_envi(tmp_path, plant(blend(), (9, 9)))], hsiviewer.Recipe(), tmp_path / "batch"
    )
    project = hsiviewer.Project.load(tmp_path / "batch/campaign.hsiproj")
    assert RESCORED not in hsiviewer.export_project(project, tmp_path / "same").notes
    changed = project.changed(method=hsiviewer.Method(detector="rx"))
    assert RESCORED in hsiviewer.export_project(changed, tmp_path / "other").notes
