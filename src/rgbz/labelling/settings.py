"""The keys that say how to label. conf/label.yaml explains each."""

from typing import Literal, Self

from pydantic import model_validator

from rgbz.settings import Device, Fraction, Precision, Settings

_USUAL_MODELS = {
    "boxes": "facebook/sam2.1-hiera-tiny",
    "monocular": "depth-anything/Depth-Anything-V2-Small-hf",
}
_USED_BY = {
    "model": ("boxes", "monocular"),
    "replace": ("boxes", "monocular"),
    "predicts": ("monocular",),
    "sensitivity": ("depth",),
    "class_name": ("depth",),
}


class LabelSettings(Settings):
    using: Literal["depth", "boxes", "monocular"]
    model: str | None = None
    replace: bool = False
    predicts: Literal["distance", "inverse"] | None = None
    sensitivity: Fraction = 0.6
    class_name: str | None = None
    device: Device = "auto"
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _no_idle_keys(self) -> Self:
        for key, methods in _USED_BY.items():
            is_set = getattr(self, key) != LabelSettings.model_fields[key].default
            if is_set and self.using not in methods:
                raise ValueError(f"{key} is for using={' or '.join(methods)}, not {self.using}.")
        return self

    @property
    def maker(self) -> str:
        """The model's name or folder, or the algorithm."""
        return self.model or _USUAL_MODELS.get(self.using, "Dale's adaptive threshold")
