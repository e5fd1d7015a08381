"""A result as colour over the image."""

from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage


def overlay_of(result: Result, style: OverlayStyle, image: ScoreImage | None = None) -> Overlay:
    """Returns the overlay of the result's mask. Give the `image` of its scores if there is one already."""
    listed = result.detections.objects.pixels if result.recipe.resolved_rule == "objects" else None
    return Overlay(image or ScoreImage(result.scores, result.ranked), result.threshold, style, listed)
