"""The two steps of every run: fitting a model on one scene, and applying it to that scene or another."""

from dataclasses import dataclass, field, replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Detector, Model
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.analysis.detection.held_out import CrossFit, can_hold_out, hold_out, independent
from hsiviewer.analysis.detection.local_training import score_locally
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.seeking import with_targets
from hsiviewer.analysis.detection.selection import engine_for, reselect
from hsiviewer.analysis.detection.training import SceneTraining
from hsiviewer.analysis.recipe.bands import same_bands
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.work import Work, serial_blas

LEAST_FOR_LOCAL = 100  # background pixels
NO_SINGLE_MODEL = "Local training has no single model to reuse; refit on each file, or turn it off."
NOT_ASSURED = "The background is too small to test on, so the false-alarm rate may not hold; draw more."


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """What `fit` learned from one scene, with the `wavelengths` and the `threshold` that it has there.

    Example:
        model = hsiviewer.fit(cube, hsiviewer.SceneSetup(), hsiviewer.Method(detector="rx"))
        print(model.threshold)
    """

    recipe: Recipe
    detector: Detector  # the method's, with the targets of a search
    training: SceneTraining
    scorer: Model | None  # None for local training, which fits each tile as it is scored
    reference: Array  # the background pixels whose scores set a false-alarm threshold
    cross_fit: CrossFit | None = None
    memory: Memory = field(default_factory=Memory)

    def __repr__(self) -> str:
        return f"<FittedModel of {self.recipe.method.detector.name} on {self.cube.name!r}>"

    @property
    def cube(self) -> Cube:
        return self.training.engine.cube

    @property
    def wavelengths(self) -> Array | None:
        """The wavelengths in nm of the bands that the model uses."""
        return None if self.cube.wavelengths is None else self.cube.wavelengths[self.training.engine.bands]

    @property
    def threshold(self) -> float:
        """The threshold that the method gives on the model's own scene. Other scenes are held to it."""
        return self.own_result(Work()).threshold

    def own_result(self, work: Work, watcher: Watcher | None = None) -> Result:
        """Returns the result on the scene that the model was fitted on, which is scored only once."""
        with serial_blas():
            return self.memory.recall("result", None, lambda: _score_own_scene(self, work, watcher))


def fit(
    cube: Cube,
    setup: SceneSetup,
    method: Method,
    *,
    work: Work | None = None,
    watcher: Watcher | None = None,
    memory: Memory | None = None,
    block_pixels: int | None = None,
) -> FittedModel:
    """Fits the method's detector on the setup's background regions, or else on the whole cube.

    Example:
        model = hsiviewer.fit(cube, hsiviewer.SceneSetup(), hsiviewer.Method(detector="rx"))
    """
    work = work or Work()
    detector = method.detector
    cube = setup.corrected(cube)
    cube.scan(work.part(0, 0))
    method = method.changed(bands=method.bands and method.bands.matched(cube))
    recipe = Recipe(method=method, setup=setup).on(cube)
    recipe.check_rule()
    if method.local_tile and not detector.trained:
        raise InputError(f"{detector.title} is local already; turn local training off.")
    with serial_blas():
        training = reselect(memory or Memory(), cube, setup, method, work.part(0, 0.3), block_pixels)
        training = replace(training, work=work.part(0.3, 1))
        recipe, detector = with_targets(recipe, training)
        if method.local_tile:
            return _prepare_local(recipe, detector, training)
        return _fit_once(recipe, detector, training, watcher)


def apply(
    model: FittedModel,
    cube: Cube,
    setup: SceneSetup | None = None,
    *,
    work: Work | None = None,
    watcher: Watcher | None = None,
) -> Result:
    """Scores a cube with a fitted model, and lists its objects at the model's threshold.

    The cube must have the bands of the model's scene, in the same units. `setup` is that of this cube.

    Example:
        model = hsiviewer.fit(cube, hsiviewer.SceneSetup(), hsiviewer.Method(detector="rx"))
        result = hsiviewer.apply(model, hsiviewer.open_cube("lines/first.hdr"))
    """
    work = work or Work()
    setup = (setup or SceneSetup()).on(cube)
    own = model.recipe.setup
    if (cube.unmended or cube) is (model.cube.unmended or model.cube) and setup.scoring == own.scoring:
        return model.own_result(work, watcher)
    if model.scorer is None:
        raise InputError(NO_SINGLE_MODEL)
    assert own.scene
    source = model.own_result(work.part(0, 0.4))
    cube = setup.corrected(cube)
    regions = (*own.regions, *setup.regions) if own.scene.is_of(cube) else setup.regions
    with serial_blas():
        cube.scan(work.part(0.4, 0.5))
        _check_bands(source, cube)
        engine = engine_for(cube, regions, source.method, work.part(0.5, 0.6), reused=source.engine)
        if not engine.valid.any():
            raise InputError(f"No pixel of {cube.name} has data in all of the model's bands; refit on it.")
        scores = engine.reported(engine.score(model.scorer, work.part(0.6, 1), watcher))
    return replace(
        source,
        engine=engine,
        recipe=model.recipe.changed(setup=setup, fitted_on=own),
        scores=scores,
        fit_notes=(f"The model and the threshold are those of {own.scene.name}.", *source.fit_notes),
        ranked=_ranked(scores),
        held_out=None,
        source=source,
    )


def _fit_once(
    recipe: Recipe, detector: Detector, training: SceneTraining, watcher: Watcher | None
) -> FittedModel:
    drawn = recipe.setup.has("background")
    reference = training.background_pixels.pixels
    cross_fit = None
    if drawn and can_hold_out(detector, training):
        training, reference = hold_out(training, detector.sample_limit())
    elif drawn and detector.trained:
        cross_fit = CrossFit(detector, training)
    quiet = training.work.part(0, 0)
    if watcher and (draft := detector.draft(replace(training, work=quiet))):
        watcher.show(training.engine.sketch(draft, watcher, quiet), True)
    scorer = cross_fit.fit() if cross_fit else detector.fit(training)
    return FittedModel(recipe, detector, training, scorer, reference, cross_fit)


def _prepare_local(recipe: Recipe, detector: Detector, training: SceneTraining) -> FittedModel:
    if training.count < LEAST_FOR_LOCAL:
        raise InputError(
            f"Local training needs at least {LEAST_FOR_LOCAL} background pixels, "
            "spread over the scene; draw more, or turn it off."
        )
    reference = training.background_pixels.pixels
    if recipe.setup.has("background"):
        training, reference = hold_out(training, None)
    return FittedModel(recipe, detector, training, None, reference)


def _score_own_scene(model: FittedModel, work: Work, watcher: Watcher | None) -> Result:
    method = model.recipe.method
    scorer = model.scorer
    training = replace(model.training, work=work)
    scoring = work.part(0, 0.8 if model.cross_fit else 0.99)
    if scorer:
        scores = training.engine.score(scorer, scoring, watcher)
    else:
        assert method.local_tile
        scores = score_locally(model.detector, training, model.reference, method.local_tile, scoring, watcher)
    notes = model.detector.target_notes() + (scorer.notes if scorer else ())
    held_out = scores.ravel()[model.reference] if model.recipe.setup.has("background") else None
    if model.cross_fit and len(crossed := model.cross_fit.held_out_scores(work.part(0.8, 0.99))):
        held_out = crossed
    elif model.cross_fit:
        notes += (NOT_ASSURED,)
    diagnostics = scorer.diagnostics if scorer else Diagnostics(training.count)
    learnt = diagnostics.training_pixels
    if learnt is None:
        learnt = training.background_pixels.pixels
    farthest = float(scores.ravel()[learnt].max())
    scores = training.engine.reported(scores)
    given = {name: value for name, value in method.detector if method.detector.uses(name)}
    return Result(
        engine=training.engine,
        recipe=model.recipe,
        scores=scores,
        settings=given | dict(scorer.settings if scorer else {}),
        diagnostics=diagnostics,
        fit_notes=notes,
        ranked=_ranked(scores),
        held_out=None if held_out is None else independent(held_out),
        farthest=farthest,
        model=scorer,
        labeller=model.detector.labeller(replace(training, work=work.part(0.99, 0.99))),
    )


def _ranked(scores: Array) -> Array:
    return np.sort(scores[~np.isnan(scores)])


def _check_bands(source: Result, cube: Cube) -> None:
    own = source.cube
    bands = source.method.bands
    unusable = cube.dead_bands if bands and bands.keep_flagged else cube.bad_bands
    if cube.shape[2] != own.shape[2]:
        problem = f"has {cube.shape[2]} bands, and the model's scene has {own.shape[2]}"
    elif not (
        own.wavelengths is None or cube.wavelengths is None or same_bands(own.wavelengths, cube.wavelengths)
    ):
        problem = "has its bands at other wavelengths than the model's scene"
    elif bad := sorted({*unusable} & {*source.bands}):
        problem = f"has bad bands that the model uses ({band_ranges(bad)})"
    else:
        return
    raise InputError(f"{cube.name} {problem}; refit on it instead of reusing the model.")
