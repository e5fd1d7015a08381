"""Parameters declared once. The form, the flags and the validation are all read from here."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError

from hsiviewer.algorithms.kernels import KernelName
from hsiviewer.algorithms.scaling import ScalingName
from hsiviewer.errors import InputError


@dataclass(frozen=True)
class Slider:
    """The range worth sliding over. Values beyond it can still be typed."""

    low: float
    high: float
    log: bool = True
    relative: bool = False  # the range is in multiples of the automatic value
    odd: bool = False


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    default: Any  # None stands for automatic
    type: type
    choices: tuple[str, ...]
    slider: Slider | None


def declared(model: type[BaseModel]) -> list[Parameter]:
    parameters = []
    for name, field in model.model_fields.items():
        options = get_args(field.annotation)
        choices = options if get_origin(field.annotation) is Literal else ()
        kind = str if choices else int if int in (field.annotation, *options) else float
        slider = next((item for item in field.metadata if isinstance(item, Slider)), None)
        label = field.title or name
        help_text = field.description or ""
        parameters.append(Parameter(name, label, help_text, field.default, kind, choices, slider))
    return parameters


def plain(error: ValidationError) -> InputError:
    """The first thing that pydantic found wrong, as one sentence."""
    first = error.errors()[0]
    if first["type"] == "value_error":
        return InputError(str(first["ctx"]["error"]))
    if first["type"] == "json_invalid":
        return InputError(f"{first['msg']}; correct it, or save it again.")
    name = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "The value")
    message = first["msg"]
    if message.startswith("Input should") and first["type"] != "model_type":
        return InputError(f"{name} {message.removeprefix('Input ')}, not {first['input']!r:.40}.")
    return InputError(f"{name}: {message[0].lower()}{message[1:]}.")


KernelChoice = Annotated[
    KernelName,
    Field(title="Kernel", description="How spectra are compared. RBF follows a background of any shape."),
]
ScalingChoice = Annotated[
    ScalingName,
    Field(
        title="Scaling",
        description="Standardizing gives every band the same variance, and whitening also decorrelates them.",
    ),
]
Sigma = Annotated[
    float | None,
    Field(
        gt=0,
        title="σ",
        description="The kernel's width, after scaling. A smaller one follows the background more closely.",
    ),
    Slider(1 / 10, 10, relative=True),
]
Degree = Annotated[
    int,
    Field(ge=1, le=6, title="Degree", description="The power of the polynomial kernel."),
    Slider(1, 6, log=False),
]
SampleLimit = Annotated[
    int | None,
    Field(
        ge=2,
        le=100_000,
        title="Training pixels",
        description="The model learns from this many background pixels. More give a steadier, slower fit.",
    ),
    Slider(50, 4000),
]
SphereBound = Annotated[
    float | None,
    Field(
        gt=0,
        title="C",
        description="A smaller C lets more training pixels lie outside the sphere. From 1 up, none does.",
    ),
    Slider(1e-3, 1),
]
EigenFloor = Annotated[
    float,
    Field(
        ge=1e-14,
        lt=1,
        title="Eigenvalue floor",
        description="Directions that vary less than this share of the strongest are treated as noise.",
    ),
    Slider(1e-10, 1e-1),
]
Budget = Annotated[
    int | None,
    Field(ge=1, title="Band budget B", description="How many bands, or kernel features, are kept."),
    Slider(1, 200, log=False),
]
Gap = Annotated[
    float,
    Field(
        ge=1e-6,
        le=0.5,
        title="Convergence gap",
        description="The fit stops when it is sure to be within this fraction of the optimum.",
    ),
    Slider(1e-5, 1e-1),
]
