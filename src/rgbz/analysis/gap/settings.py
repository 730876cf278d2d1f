"""The keys of `rgbz gap`. conf/gap.yaml holds their values, and explains them."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from rgbz.settings import Device, Precision, Settings
from rgbz.training.settings import Data, Logger

View = Literal["scenes", "objects", "cutouts"]
Space = Literal["dinov2", "vae"]


class Selection(Settings):
    least_pixels: PositiveInt
    objects_per_image: PositiveInt
    repeat: Annotated[float, Field(ge=0, le=1)]


class VaeSettings(Settings):
    latents: Annotated[int, Field(gt=0, multiple_of=64)]
    width: Annotated[int, Field(gt=0, multiple_of=4)]
    kl_weight: NonNegativeFloat
    steps: PositiveInt
    batch_size: PositiveInt
    lr: PositiveFloat
    validation: Annotated[float, Field(gt=0, lt=1)]


class GapSettings(Settings):
    out: str
    seed: NonNegativeInt
    data: Data
    views: Annotated[tuple[View, ...], Field(min_length=1)]
    spaces: Annotated[tuple[Space, ...], Field(min_length=1)]
    select: Selection
    model: str
    vae: VaeSettings
    checkpoint: str | None
    draws: Annotated[int, Field(ge=8)]
    map_points: NonNegativeInt
    device: Device
    precision: Precision
    logger: Logger

    @model_validator(mode="after")
    def _the_detector_needs_reconstructed_scenes(self) -> Self:
        if self.checkpoint is not None and not ("vae" in self.spaces and "scenes" in self.views):
            raise ValueError("checkpoint= needs vae among the spaces, and scenes among the views.")
        return self
