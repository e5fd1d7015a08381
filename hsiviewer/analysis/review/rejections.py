"""The region in which Reject and Refit keeps the false alarms that the detector should learn."""

from hsiviewer.analysis.review.outlines import holds
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.region import ROLE_COLOURS, Region
from hsiviewer.imaging.shapes import Pixels

REJECTED = "Rejected"


def with_learnt(regions: tuple[Region, ...], review: Review, learn: bool) -> tuple[Region, ...]:
    """Returns the regions with this finding's place added to the learnt one, or taken out of it."""
    kinds = [(region.role, region.name) for region in regions]  # the analyst's own regions are left alone
    index = [*kinds, ("learnt", REJECTED)].index(("learnt", REJECTED))
    fresh = Region(name=REJECTED, colour=ROLE_COLOURS["learnt"], role="learnt", shapes=())
    region = (*regions, fresh)[index]
    shapes = [
        shape
        for shape in region.shapes
        if not (isinstance(shape, Pixels) and holds(shape, review.row, review.col))
    ]
    if learn:
        shapes.append(review.place)
    kept = (region.changed(shapes=tuple(shapes)),) if shapes else ()
    return (*regions[:index], *kept, *regions[index + 1 :])
