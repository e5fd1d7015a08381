"""Find anomalies in hyperspectral images.

cube = hsiviewer.open_cube("scene.hdr")
result = hsiviewer.detect(cube, "svdd", background=mask)
hsiviewer.export(result, "out")
"""

from hsiviewer.algorithms.detectors import DETECTORS
from hsiviewer.analysis.background_check import check_background
from hsiviewer.analysis.batch import Outcome, run_batch
from hsiviewer.analysis.comparison import compare
from hsiviewer.analysis.detections import Detection
from hsiviewer.analysis.evaluation import evaluate
from hsiviewer.analysis.explanation import explain
from hsiviewer.analysis.export import EXPORTS, export
from hsiviewer.analysis.implants import implant
from hsiviewer.analysis.project import Project
from hsiviewer.analysis.recipe import Recipe
from hsiviewer.analysis.result import Result
from hsiviewer.analysis.review import Review
from hsiviewer.analysis.run import detect
from hsiviewer.errors import Cancelled, InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.library import read_library
from hsiviewer.formats.regions import read_area, read_regions, write_regions
from hsiviewer.formats.tables import write_spectra
from hsiviewer.formats.wavelengths import read_wavelengths
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Ellipse, Polygon, Rectangle, Stroke

__version__ = "0.2.0"
__all__ = [
    "DEMO_REGIONS",
    "DETECTORS",
    "EXPORTS",
    "Cancelled",
    "Cube",
    "Detection",
    "Ellipse",
    "InputError",
    "Mends",
    "Outcome",
    "Polygon",
    "Project",
    "Recipe",
    "Rectangle",
    "Region",
    "Result",
    "Review",
    "Stroke",
    "check_background",
    "compare",
    "demo_cube",
    "detect",
    "evaluate",
    "explain",
    "export",
    "implant",
    "open_cube",
    "read_area",
    "read_library",
    "read_regions",
    "read_wavelengths",
    "run_batch",
    "write_regions",
    "write_spectra",
]
