"""Train Mask R-CNN on real and rendered images, with or without depth."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rgbz.detector import Detector
    from rgbz.errors import UserError
    from rgbz.masks import Mask
    from rgbz.sample import Instances

__all__ = ["Detector", "Instances", "Mask", "UserError"]

_HOMES = {"Detector": "detector", "Instances": "sample", "Mask": "masks", "UserError": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and most of the command line never needs it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'rgbz' has no attribute {name!r}")
    return getattr(import_module(f"rgbz.{_HOMES[name]}"), name)
