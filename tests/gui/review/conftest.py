import pytest

from tests.analysis.review.scenes import two_materials
from tests.scenes import write_envi


@pytest.fixture
def reviewing(launch, tmp_path):
    """An analyst who has run RX on the scene of roofs and vans."""
    analyst = launch()
    analyst.open(write_envi(tmp_path, two_materials()))
    analyst.document.choose_detector("rx")
    analyst.click(analyst.window.detector.run)
    analyst.settle()
    return analyst
