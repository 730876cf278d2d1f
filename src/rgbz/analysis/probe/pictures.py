"""The few images that are looked at closely: their spectra, their feature maps and their swaps."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import cv2
import numpy as np

from rgbz.analysis.probe.features import Stage, coverage
from rgbz.analysis.probe.spectra import BANDS, band_shares, planes, spectrum
from rgbz.analysis.probe.swap import stretched
from rgbz.analysis.probe.trials import INTACT, SWAPPED, Observations, Trials
from rgbz.data.frames import Frame
from rgbz.draw.overlay import Colour, colour_depth, overlay, resized
from rgbz.draw.page import Picture
from rgbz.draw.sheets import TILE, grid
from rgbz.sample import Instances, Record

_MAP, _ACROSS, _SWAP = 150, 8, 300
_CYAN, _GREEN = (64, 224, 255), (96, 255, 96)
_DECADES = 4
_UNFOLDED = {"spectrum": 1, "features": 1, "swap": 3, "swapped_features": 0}


def examples(trials: Trials, seen: Observations, count: int) -> dict[str, list[Picture]]:
    """By section, pictures of `count` images with objects: evenly spaced, not chosen for looks."""
    sections: dict[str, list[Picture]] = defaultdict(list)
    numbers: Counter[str] = Counter()

    def add(section: str, name: str, title: str, caption: str, sheet: np.ndarray) -> None:
        numbers[name] += 1
        folded = numbers[name] > _UNFOLDED[name]
        picture = Picture.of_photos(f"{name}_{numbers[name]}", title, caption, sheet, folded)
        sections[section].append(picture)

    places = np.flatnonzero(seen.area) if any(seen.area) else np.arange(len(seen.area))
    spaced = np.linspace(0, len(places) - 1, min(count, len(places)), dtype=int)
    for i in places[spaced].tolist():
        record, frames = seen.records[i], trials.frames(i)
        frame = frames[INTACT]
        caption = (
            "The lowest frequencies are in the middle. Magnitude spans four decades, and phase "
            "goes once round the colours."
        )
        add("Spectra", "spectrum", record.name, caption, _spectra(trials, record, frame))

        cover = coverage(record.instances, record.size, frame.shape)
        caption = (
            "The first 16 maps of each stage, each scaled to its own peak, over the share of it "
            f"that falls on the outlined objects. They cover {cover.mean():.0%} of the image."
        )
        sheet = _maps(trials.detector.stages(frame), {_CYAN: cover})
        add("Feature maps", "features", record.name, caption, sheet)
        if trials.pairing is None:
            continue

        donor = seen.records[trials.pairing.donors[i]]
        title = f"{record.name}, with the depth of {donor.name}"
        add("Depth swap", "swap", title, "", _swap(seen, i, donor, frames))
        other = coverage(donor.instances, donor.size, frame.shape)
        caption = (
            "Under each is the share of it that falls on the colour's objects (blue, "
            f"{cover.mean():.0%} of the image), then on the depth's (green, {other.mean():.0%})."
        )
        sheet = _maps(trials.detector.stages(frames[SWAPPED]), {_CYAN: cover, _GREEN: other})
        add("Depth swap", "swapped_features", "Its feature maps", caption, sheet)
    return sections


def _spectra(trials: Trials, record: Record, frame: Frame) -> np.ndarray:
    tiles, captions = [], []
    for name, plane in planes(frame, trials.detector.preprocessing).items():
        transform = spectrum(plane)
        magnitude = np.abs(transform)
        level = np.log10(np.maximum(magnitude / (magnitude.max() or 1), 10.0**-_DECADES))
        phase = np.angle(transform) / (2 * np.pi) + 0.5
        tiles += [
            _drawn(frame, record.instances, TILE, depth=name == "depth"),
            _shaded(resized(1 + level / _DECADES, TILE), cv2.COLORMAP_MAGMA),
            _shaded(resized(phase, TILE, blend=False), cv2.COLORMAP_TWILIGHT),
        ]
        fine = _percent(band_shares(transform)[-1], ".1%")
        captions += [name, f"magnitude: {fine} of the power is {BANDS[-1]}", "phase"]
    return grid(tiles, captions, 3)


def _maps(stages: Mapping[str, Stage], covers: Mapping[Colour, np.ndarray]) -> np.ndarray:
    """Two rows for each stage, with each cover [H, W] outlined in its colour."""
    shape = next(iter(covers.values())).shape
    outlines = {}
    for colour, cover in covers.items():
        small = resized(cover, _MAP)
        inside = (small > small.max() / 2).view(np.uint8)
        outlines[colour] = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    tiles, captions = [], []
    for name, stage in stages.items():
        shares = zip(*(stage.share(stage.first, cover) for cover in covers.values()), strict=True)
        for each, own in zip(stage.spread(stage.first, shape), shares, strict=True):
            tile = _shaded(resized(each / (each.max() or 1), _MAP), cv2.COLORMAP_MAGMA)
            for colour, lines in outlines.items():
                cv2.drawContours(tile, lines, -1, colour)
            tiles.append(tile)
            captions.append(f"{name}: {', '.join(map(_percent, own)) if each.any() else 'silent'}")
    return grid(tiles, captions, _ACROSS)


def _swap(seen: Observations, i: int, donor: Record, frames: Mapping[str, Frame]) -> np.ndarray:
    record, intact, swapped = seen.records[i], frames[INTACT], frames[SWAPPED]
    theirs = stretched(donor.instances, donor.size, record.size)
    names = tuple(dict.fromkeys(record.instances.classes + seen.sure[INTACT][i].classes))
    before, after = (seen.sure[each][i].relabelled(names) for each in (INTACT, SWAPPED))
    tiles = {
        "the colour's objects": _drawn(intact, record.instances, _SWAP),
        "its own depth": _drawn(intact, Instances.of(()), _SWAP, depth=True),
        "found with its own depth": _drawn(intact, before, _SWAP),
        "the depth's objects": _drawn(swapped, theirs, _SWAP, depth=True),
        "found after the swap, over the depth": _drawn(swapped, after, _SWAP, depth=True),
        "found after the swap, over the colour": _drawn(swapped, after, _SWAP),
    }
    return grid(tiles.values(), list(tiles), 3)


def _drawn(frame: Frame, objects: Instances, side: int, depth: bool = False) -> np.ndarray:
    """Objects, in the original image's pixels, over a frame's colour or its depth.

    Depth is grey, with near bright, so that the objects' colours stand out.
    """
    picture = frame.rgb
    if depth and frame.depth is not None:
        picture = np.dstack([cv2.cvtColor(colour_depth(frame.depth), cv2.COLOR_RGB2GRAY)] * 3)
    return overlay(picture, stretched(objects, frame.original, frame.shape), side)


def _shaded(levels: np.ndarray, colours: int) -> np.ndarray:
    """uint8 [H, W, 3] from levels [H, W] between 0 and 1."""
    shades = (levels.clip(0, 1) * 255).round().astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(shades, colours), cv2.COLOR_BGR2RGB)


def _percent(share: float, form: str = ".0%") -> str:
    return "none" if np.isnan(share) else f"{share:{form}}"
