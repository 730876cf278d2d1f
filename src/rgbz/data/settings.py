"""The keys that say how images reach the network."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from rgbz.settings import Fraction, Settings


class Preprocessing(Settings):
    """What a model was trained to see. It is stored with the weights."""

    channels: Literal["rgb", "rgbz"]
    size: Annotated[int, Field(ge=32)]
    depth_range: tuple[NonNegativeFloat, PositiveFloat] | None = None
    depth_centred: bool = False  # as in checkpoints of formats 1 and 2, which lack it

    @model_validator(mode="after")
    def _near_comes_first(self) -> Self:
        if self.depth_range and self.depth_range[0] >= self.depth_range[1]:
            raise ValueError("data.depth_range is [near,far] in metres, with near the smaller.")
        return self


class Augment(Settings):
    scale: tuple[PositiveFloat, PositiveFloat]
    stretch: Annotated[float, Field(ge=1)]
    flip: Fraction
    rotate: Annotated[float, Field(ge=0, le=180)]
    colour: Fraction
    hue: Annotated[float, Field(ge=0, le=0.5)]
    depth_noise: NonNegativeFloat
    depth_holes: Fraction
    depth_dropout: Fraction
