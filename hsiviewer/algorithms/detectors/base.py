"""What a detector is given, and what it gives back."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from pydantic import BaseModel, ConfigDict

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.matching import Labeller
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.algorithms.thresholds import ObjectRule
from hsiviewer.work import Work

BLOCK_PIXELS = 2048  # with 200 bands, a block and its products stay in the processor's cache
LIGHT_BLOCK_PIXELS = 4096  # where the products are few, and Python's own time would tell


@dataclass(frozen=True, eq=False)
class Sample:
    spectra: Array  # (N, bands), float64
    pixels: Array  # (N,) flat indexes
    pool: Array  # a larger draw of the same ground, for steadier scaling


class Training(Protocol):
    """The pixels that a detector may learn from."""

    @property
    def count(self) -> int: ...

    @property
    def seed(self) -> int: ...

    @property
    def work(self) -> Work: ...

    @property
    def memory(self) -> Memory:
        """What earlier fits on these same pixels worked out."""

    def moments(self) -> Moments:
        """Of every background pixel."""

    def background(self, limit: int) -> Sample: ...

    def targets(self, limit: int) -> Sample: ...

    def false_alarms(self, among: int) -> Array:
        """The learnt spectra that go with this many background pixels. Samples and moments have them."""

    def typical_background(self, limit: int) -> Sample:
        """Returns the background without the stray pixels that a drawn region took in by accident."""

    def scene(self, limit: int) -> Sample:
        """Returns what the background would be if none were drawn."""

    def steps(self, count: int, length: int) -> Array:
        """Returns the differences within up to `count` pairs of spectra, `length` pixels apart."""

    def known_background(self, limit: int) -> tuple[Array, Array]:
        """Returns spectra that the user has drawn as background or rejected, if any, and which are stray."""


@dataclass(frozen=True)
class Block:
    """A piece of the scene, with a margin of `Model.halo` where the scene has one to give."""

    values: Array  # (rows, cols, bands); meaningless where not valid
    valid: Array  # (rows, cols)
    usable: Array  # valid, and allowed to serve as background
    core: tuple[slice, slice]  # the part inside the margin
    wanted: Array  # the pixels of the core to score

    @property
    def spectra(self) -> Array:
        """The wanted pixels, (n, bands)."""
        core = self.values[self.core]
        return core.reshape(-1, core.shape[2]) if self.wanted.all() else core[self.wanted]


@dataclass(frozen=True)
class Model:
    """A fitted detector. `score` gives one number for each wanted pixel, and may run on any thread."""

    score: Callable[[Block], Array]
    settings: Mapping[str, Any]  # the values that the automatic parameters took
    diagnostics: Diagnostics
    notes: tuple[str, ...] = ()
    halo: int = 0
    block_pixels: int = BLOCK_PIXELS
    # With a halo: the few values a pixel that `score` gets in place of its spectrum, so blocks can be large.
    reduce: Callable[[Array], Array] | None = None


class Detector(BaseModel):
    """A detector's parameters. None means automatic, and is resolved afresh at each fit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: ClassVar[str]
    title: ClassVar[str]
    advice: ClassVar[str]  # one sentence on when to use it
    own_rules: ClassVar[tuple[str, ...]] = ("boundary", "farthest")  # threshold rules beyond the common ones
    object_rule: ClassVar[ObjectRule] = ObjectRule()  # how the default rule lists and outlines objects
    trained: ClassVar[bool] = True  # False if a pixel never takes part in its own background
    needs_targets: ClassVar[bool] = False
    takes_spectra: ClassVar[bool] = False  # whether spectra can stand in for its target regions
    corrects_sensor: ClassVar[bool] = False  # whether sensor faults are corrected unless the method says no
    least_pixels: ClassVar[int] = 2

    @abstractmethod
    def fit(self, training: Training) -> Model: ...

    def draft(self, training: Training) -> Model | None:
        """A rough model to show while `fit` is at work, if that would be much sooner."""
        return None

    def labeller(self, training: Training) -> Labeller | None:
        """For a search: what names the target that a spectrum matches best."""
        return None

    def target_notes(self) -> tuple[str, ...]:
        """For a search: how its spectra were brought to the cube's bands and units."""
        return ()

    def sample_limit(self) -> int | None:
        """The most background pixels that it learns from, or None for all."""
        return None

    def fold_count(self, pixels: int, bands: int) -> int:
        """How many folds to cross-fit on, when the background is too small to hold part of it out."""
        return 4

    def for_fold(self, pixels: int, fold_pixels: int) -> Self:
        """The same detector, for a fit on fewer pixels."""
        return self

    def uses(self, parameter: str) -> bool:
        """Whether the parameter has any effect, given the others."""
        return True

    def label(self, parameter: str) -> str:
        return type(self).model_fields[parameter].title or parameter

    def most(self, parameter: str, settings: Mapping[str, Any], bands: int) -> int | None:
        """A parameter's upper limit, where the data sets one."""
        return bands if parameter in ("budget", "components") else None

    def remark(self, parameter: str, settings: Mapping[str, Any]) -> str:
        """What a parameter's value means, given the `settings` of the last fit."""
        return ""
