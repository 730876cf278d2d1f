"""The typeface of names and captions."""

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from PIL import ImageFont

_USUAL = str(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf")


def font_for(text: str, pixels: int) -> ImageFont.FreeTypeFont:
    """A font of this height that can write `text`."""
    return _sized(font_file(text), pixels)


def font_file(text: str) -> str:
    """DejaVu Sans or, for scripts that it lacks, such as Chinese, a system font that has them."""
    return _USUAL if text.isascii() else _covering(frozenset(text))


@lru_cache(maxsize=1024)
def _covering(letters: frozenset[str]) -> str:
    from matplotlib.font_manager import fontManager, get_font

    installed = (font.fname for font in fontManager.ttflist if "Last Resort" not in font.name)
    for path in (_USUAL, *sorted(installed)):
        if all(get_font(path).get_char_index(ord(letter)) for letter in letters):
            return path
    return _USUAL


@cache
def _sized(path: str, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, pixels)
