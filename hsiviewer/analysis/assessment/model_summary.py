"""What a run's diagnostics mean, in plain sentences."""

from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.cube import band_ranges

MEMORISED = 0.5  # a larger share of support vectors means that the boundary hugs single pixels
MOST_RANGES = 4


def model_summary(result: Result) -> str:
    """Returns what the model learned from, and what its figures say about this run."""
    parts = _learned_from, _support, _directions, _bands, _convergence
    return " ".join(filter(None, (part(result) for part in parts)))


def _learned_from(result: Result) -> str:
    title = result.method.detector.title
    if tile := result.method.local_tile:
        return f"{title} was fitted anew for each tile of {tile} pixels, so there is no single model to show."
    drawn = result.recipe.training_setup.has("background")
    source = "the background regions" if drawn else "the whole scene"
    scene = f" of {result.source.cube.name}" if result.source else ""
    return f"{title} learned from {result.diagnostics.training_count:,} pixels of {source}{scene}."


def _directions(result: Result) -> str:
    values = result.diagnostics.eigenvalues
    kept = result.diagnostics.eigenvalues_kept
    if values is None or kept is None:
        return ""
    if kept >= len(values):
        return f"It uses all {kept:,} directions of variation, including those that hold only noise."
    share = values[:kept].clip(0).sum() / values.clip(0).sum()
    held = "over 99.9%" if share > 0.999 else f"{share:.1%}"
    return f"It models the {kept:,} strongest directions of variation, which hold {held} of the variance."


def _support(result: Result) -> str:
    support = result.diagnostics.support_pixels
    if support is None:
        return ""
    share = len(support) / result.diagnostics.training_count
    # OSKLAD has a feature for each pixel, so nearly all are support vectors at any σ.
    if share > MEMORISED and result.settings.get("sigma") and result.diagnostics.eigenvalues is None:
        return f"Its boundary rests on {share:.0%} of them, which is tight; a larger σ would smooth it."
    return f"Its boundary rests on {len(support):,} of them, the support vectors."


def _bands(result: Result) -> str:
    if result.band_weights is None:
        return ""
    chosen = result.chosen_bands
    ranges = band_ranges(chosen)
    where = f"are {ranges}" if ranges.count(",") < MOST_RANGES else "are scattered over the spectrum"
    return f"The {len(chosen):,} bands that weigh most {where}."


def _convergence(result: Result) -> str:
    gap = result.diagnostics.duality_gap
    return "" if gap is None else f"The fit ended within {max(gap, 1e-4):.2%} of the best possible fit."
