"""Find anomalies in hyperspectral images.

cube = hsiviewer.open_cube("scene.hdr")
result = hsiviewer.detect(cube, "svdd", background=mask)
hsiviewer.export(result, "out")
"""

from hsiviewer.algorithms.detectors import DETECTORS
from hsiviewer.analysis.assessment.background_check import check_background
from hsiviewer.analysis.assessment.comparison import compare
from hsiviewer.analysis.assessment.evaluation import evaluate
from hsiviewer.analysis.assessment.implants import implant
from hsiviewer.analysis.batch.batch import Outcome, run_batch
from hsiviewer.analysis.detection.detections import Detection
from hsiviewer.analysis.detection.fitting import FittedModel, apply, fit
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import detect
from hsiviewer.analysis.export import notebook as _notebook  # noqa: F401  (it registers the pictures)
from hsiviewer.analysis.export.export import export
from hsiviewer.analysis.export.kinds import EXPORTS
from hsiviewer.analysis.export.projects import export_project
from hsiviewer.analysis.masks.band_math import band_math
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.review.explanation import explain
from hsiviewer.analysis.review.learning import next_to_review
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import Cancelled, InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.interop.cubes import as_cube
from hsiviewer.formats.regions.files import read_area, read_regions, write_regions
from hsiviewer.formats.spectra.library import Library, read_library
from hsiviewer.formats.spectra.wavelengths import read_wavelengths
from hsiviewer.formats.writing.subsets import write_subset
from hsiviewer.formats.writing.tables import write_spectra
from hsiviewer.gui.script import view
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo.scene import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Ellipse, Polygon, Rectangle, Stroke
from hsiviewer.version import __version__

__all__ = [
    "DEMO_REGIONS",
    "DETECTORS",
    "EXPORTS",
    "Cancelled",
    "Cube",
    "Detection",
    "Ellipse",
    "FittedModel",
    "InputError",
    "Library",
    "Mends",
    "Method",
    "Outcome",
    "Polygon",
    "Project",
    "ProjectScene",
    "Recipe",
    "Rectangle",
    "Region",
    "Result",
    "Review",
    "SceneSetup",
    "Stroke",
    "__version__",
    "apply",
    "as_cube",
    "band_math",
    "check_background",
    "compare",
    "demo_cube",
    "detect",
    "evaluate",
    "explain",
    "export",
    "export_project",
    "fit",
    "implant",
    "next_to_review",
    "open_cube",
    "read_area",
    "read_library",
    "read_regions",
    "read_wavelengths",
    "run_batch",
    "view",
    "write_regions",
    "write_spectra",
    "write_subset",
]
