"""What the `backgrounds` key names: generated kinds, users' photos and HDR skies, real photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rgbz.errors import UserError
from rgbz.formats.folders import suffix_of, walk
from rgbz.formats.images import IMAGE_SUFFIXES
from rgbz.sample import Record

# The generated kinds, and the share of frames that each gets when none is named.
USUAL_SHARES = {
    "sky": 0.36,
    "landscape": 0.38,
    "grass": 0.05,
    "ground": 0.09,
    "clutter": 0.09,
    "checker": 0.03,
    "camouflage": 0.0,
}
_PANORAMA_SUFFIXES = (".hdr", ".exr")


@dataclass(frozen=True, slots=True)
class Photo:
    """A picture to crop. `holes` are boxes to paint out: x0, y0, x1, y1, as shares of its sides."""

    path: Path
    upright: bool = True
    holes: tuple[tuple[float, ...], ...] = ()

    @property
    def missing(self) -> float:
        return sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in self.holes)


@dataclass(frozen=True, slots=True)
class Panorama:
    """An HDR image of every direction, which both lights the objects and stands behind them."""

    path: Path


Background = str | Photo | Panorama


@dataclass(frozen=True, slots=True)
class Choice:
    """Backgrounds that together get this share of the frames."""

    share: float
    among: tuple[Background, ...]


def choices(names: Sequence[str] | None, like: Sequence[Record]) -> tuple[Choice, ...]:
    """An equal share for each name; "usual" stands for the default mix of generated kinds."""
    names = names or ["usual"]
    found = []
    for name in names:
        if name == "usual":
            found += [Choice(share / len(names), (kind,)) for kind, share in USUAL_SHARES.items()]
        else:
            found.append(Choice(1 / len(names), _named(name, like)))
    return tuple(found)


def _named(name: str, like: Sequence[Record]) -> tuple[Background, ...]:
    if name in USUAL_SHARES:
        return (name,)
    if name == "real":
        if not like:
            raise UserError("backgrounds=real needs real training photos, and there are none.")
        photos = tuple(map(_emptied, sorted(like, key=lambda record: record.image)))
        # A close-up with its subject painted out is little more than a smudge.
        return tuple(photo for photo in photos if photo.missing < 0.3) or photos
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise UserError(
            f"The background {name} is not a file, a folder, or one of usual, real, "
            f"{', '.join(USUAL_SHARES)}."
        )
    files = [path] if path.is_file() else [at / n for at, names in walk(path) for n in names]
    found = tuple(
        Panorama(file) if suffix_of(file.name) in _PANORAMA_SUFFIXES else Photo(file)
        for file in sorted(files)
        if suffix_of(file.name) in {*_PANORAMA_SUFFIXES, *IMAGE_SUFFIXES}
    )
    if not found:
        raise UserError(f"The background {name} holds no photos, and no .hdr or .exr skies.")
    return found


def _emptied(record: Record) -> Photo:
    holes = record.instances.boxes / (record.size[::-1] * 2)
    return Photo(record.image, record.upright, tuple(map(tuple, holes.round(4).tolist())))
