"""The keys that say what to render. conf/render.yaml explains each."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from rgbz.settings import Fraction, Settings


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


# One name may be given without brackets.
Names = Annotated[list[str], Field(min_length=1), BeforeValidator(_listed)]


class RenderSettings(Settings):
    scene: Literal["rig", "world"] = "rig"
    count: PositiveInt = 200
    seed: Annotated[int, Field(ge=0, lt=2**64)] = 0
    size: Annotated[int, Field(ge=32, le=4096)] = 320
    classes: Names | None = None
    meshes: str | None = None
    samples: Literal[1, 4, 9, 16, 25, 36, 64] = 4
    stand_in: bool = False

    backgrounds: Names | None = None
    poses: Literal["random", "dale"] = "random"
    reuse: PositiveInt = 3
    extras: Annotated[float, Field(ge=0, le=20)] = 0
    empty: Fraction = 0.05
    distractors: Annotated[float, Field(ge=0, le=20)] = 0.5
    plain: bool = False

    worlds: Names | None = None
    sequences: bool = False

    @model_validator(mode="after")
    def _keys_suit_the_scene(self) -> Self:
        other, keys = {
            "rig": ("world", ("worlds", "sequences")),
            "world": ("rig", ("backgrounds", "poses", "plain")),
        }[self.scene]
        for key in keys:
            if getattr(self, key) != RenderSettings.model_fields[key].default:
                raise ValueError(f"{key} applies only to scene={other}")
        return self
