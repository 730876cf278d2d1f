"""The keys that say where a data set is and how to read it."""

from pydantic import PositiveFloat

from rgbz.sample import DepthKind
from rgbz.settings import Settings


class DepthSettings(Settings):
    path: str | None = None
    scale: PositiveFloat | None = None
    kind: DepthKind | None = None
    missing: float | None = None


class ReadSettings(Settings):
    path: str | None = None
    format: str | None = None
    rename: dict[str, str] | None = None
    groups: str | None = None
    depth: DepthSettings = DepthSettings()
