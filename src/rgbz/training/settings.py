"""Every key of a training run. conf/ holds their values, and explains them."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from rgbz.data.settings import Augment, Preprocessing
from rgbz.formats.settings import ReadSettings
from rgbz.metrics.settings import MetricSettings
from rgbz.model.settings import Anchors, Backbone, Init, Policy, Recipe
from rgbz.settings import Device, Fraction, Precision, Settings
from rgbz.synth.settings import Names, RenderSettings


class StoredSource(ReadSettings):
    share: Fraction | None = None
    weight: NonNegativeFloat = 1
    limit: PositiveInt | None = None
    rendered: bool = False


class RenderedSource(StoredSource, RenderSettings):
    """Rendered on first use, unless `path` names a set that was rendered already."""

    rendered: bool = True


def _kind(source: Any) -> str:
    drawn = "scene" in source if isinstance(source, dict) else isinstance(source, RenderedSource)
    return "<rendered>" if drawn else "<stored>"


AnySource = Annotated[
    Annotated[RenderedSource, Tag("<rendered>")] | Annotated[StoredSource, Tag("<stored>")],
    Discriminator(_kind),
]


class Data(Preprocessing):
    """Any key that is not one of these is a further source."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, AnySource] = Field(init=False)

    batch_size: PositiveInt
    workers: NonNegativeInt | None
    order: Literal["mixed", "renders_first"]
    balance: Fraction
    stand_in_images: Annotated[int, Field(ge=3)]
    stand_in_backgrounds: Names | None = None
    meshes: str | None = None
    real: StoredSource

    @model_validator(mode="after")
    def _the_stand_in_is_no_other_format(self) -> Self:
        if self.real.format and self.real.path is None:
            raise ValueError(f"{self.real.format} data needs its folder, as data.real.path=.")
        return self

    @property
    def sources(self) -> dict[str, StoredSource]:
        return {"real": self.real, **self.__pydantic_extra__}

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(**self.model_dump(include=set(Preprocessing.model_fields)))


class RealOnly(Settings):
    """`data`, for the commands that run a trained model."""

    real: ReadSettings


class Freeze(Settings):
    stages: Annotated[tuple[Policy, ...], Field(min_length=1)]
    lengths: tuple[PositiveFloat, ...]
    patience: PositiveInt | None
    depth_filter: bool

    @model_validator(mode="after")
    def _each_stage_has_a_length(self) -> Self:
        if len(self.lengths) != len(self.stages):
            raise ValueError("freeze.lengths needs one number for each of freeze.stages.")
        return self


class Optimiser(Settings):
    name: Literal["muon", "adamw", "sgd"]
    lr: PositiveFloat
    depth_lr: NonNegativeFloat
    momentum: Annotated[float, Field(ge=0, lt=1)]
    weight_decay: NonNegativeFloat
    warmup_steps: NonNegativeInt
    decay: Literal["cosine", "plateau", "none"]
    plateau_patience: PositiveInt
    plateau_factor: Fraction
    clip: PositiveFloat | None
    clip_by: Literal["norm", "value"]


class Trainer(Settings):
    max_steps: PositiveInt
    validations: PositiveInt
    val_images: PositiveInt | None
    accelerator: Device
    devices: PositiveInt
    precision: Precision


class Logger(Settings):
    mode: Literal["auto", "offline", "disabled"]
    project: str
    entity: str | None
    group: str | None
    pictures: bool


class RunSettings(Settings):
    out: str
    seed: NonNegativeInt
    data: Data
    augment: Augment
    backbone: Backbone
    anchors: Anchors
    init: Init
    freeze: Freeze
    recipe: Recipe
    optimiser: Optimiser
    trainer: Trainer
    metrics: MetricSettings
    logger: Logger
