"""The keys that say where a data set is and how to read it."""

from typing import Literal

from pydantic import PositiveFloat

from rgbz.sample import DepthKind
from rgbz.settings import Fraction, Settings


class DepthSettings(Settings):
    path: str | None = None
    scale: PositiveFloat | None = None
    kind: DepthKind | None = None
    missing: float | None = None


class StanfordSettings(Settings):
    classes: Literal[13, 12] = 13
    fold: Literal[1, 2, 3, "paper"] = 1
    min_area: Fraction = 0.001


class ReadSettings(Settings):
    path: str | None = None
    format: str | None = None
    rename: dict[str, str] | None = None
    groups: str | None = None
    attribute: str | None = None
    depth: DepthSettings = DepthSettings()
    stanford: StanfordSettings = StanfordSettings()
