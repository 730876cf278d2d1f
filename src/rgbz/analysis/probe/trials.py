"""One pass over the images, in which each is shown to the model whole and in every altered form."""

import pickle
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from rgbz.analysis.probe.features import OpenDetector, coverage
from rgbz.analysis.probe.pairing import Pairing
from rgbz.analysis.probe.spectra import band_shares, planes, spectrum
from rgbz.console import progress
from rgbz.data.batching import MEAN
from rgbz.data.frames import Frame, load_frame
from rgbz.data.prefetch import prefetched
from rgbz.formats.depth import read_depth
from rgbz.sample import Instances, Record

INTACT, NO_DEPTH, SWAPPED, NO_COLOUR = "intact", "depth_blanked", "depth_swapped", "colour_blanked"
_BLANK = np.round(np.multiply(MEAN[:3], 255)).astype(np.uint8)  # which the network sees as zero


def noisy(level: float) -> str:
    """The name of the condition with this much depth noise."""
    return f"depth_noise_{level:g}"


@dataclass(frozen=True)
class Trials:
    """What to show to which model. If any of the records has depth, all do and the model takes it.

    Attributes:
        labelled: if not, the model's own detections in the intact images stand in for labels.
        noise: standard deviations of the logarithm of depth.
        pairing: None if there is no depth to swap.
    """

    detector: OpenDetector
    records: Sequence[Record]
    labelled: bool
    noise: Sequence[float]
    pairing: Pairing | None
    seed: int

    def frames(self, i: int) -> dict[str, Frame]:
        """Image i in each condition. Every level of noise scales the same pattern."""
        bare = replace(self.records[i], instances=Instances.of(()))
        frame = load_frame(bare, self.detector.preprocessing)
        frames = {INTACT: frame}
        if frame.depth is None:
            return frames
        frames[NO_DEPTH] = replace(frame, depth=None)
        if self.pairing is not None:
            donor = self.records[self.pairing.donors[i]]
            assert donor.depth is not None
            depth = Image.fromarray(read_depth(donor.depth, donor.size, donor.image))
            fitted = depth.resize(frame.shape[::-1], Image.Resampling.NEAREST)
            frames[SWAPPED] = replace(frame, depth=np.asarray(fitted))
        frames[NO_COLOUR] = replace(frame, rgb=np.broadcast_to(_BLANK, frame.rgb.shape))
        grain = np.random.default_rng([self.seed, i]).standard_normal(frame.shape, np.float32)
        for level in self.noise:
            frames[noisy(level)] = replace(frame, depth=frame.depth * np.exp(level * grain))
        return frames


@dataclass
class Observations:
    """What the pass keeps. Each list has an entry for each image.

    Attributes:
        folder: where every detection waits, so that memory holds one condition's at a time.
        records: the images, with their labels or what stands in for them.
        sure: the detections above the model's threshold, when intact and when swapped.
        area: the share of the image that objects cover.
        on_objects: for each stage, the share of its activation that falls on them.
        bands: for colour and for depth, the share of the power in each band of the spectrum.
    """

    folder: Path
    conditions: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    sure: dict[str, list[Instances]] = field(default_factory=lambda: defaultdict(list))
    area: list[float] = field(default_factory=list)
    on_objects: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    bands: dict[str, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))

    def keep(self, condition: str, found: Instances) -> None:
        with (self.folder / condition).open("ab") as file:
            pickle.dump(found, file)

    def found(self, condition: str) -> list[Instances]:
        with (self.folder / condition).open("rb") as file:
            return [pickle.load(file) for _ in self.records]


def observe(trials: Trials, scratch: Path) -> Observations:
    """`scratch` is an empty folder that only this process writes to."""
    detector, seen = trials.detector, Observations(scratch)
    loaded = prefetched(trials.frames, range(len(trials.records)), ahead=2)
    for record, frames in zip(progress(trials.records, "probing"), loaded, strict=True):
        found = dict(zip(frames, detector.detect(frames.values()), strict=True))
        seen.conditions = list(found)
        for condition, each in found.items():
            seen.keep(condition, each)
            if condition in (INTACT, SWAPPED):
                seen.sure[condition].append(each.scoring(detector.threshold))
        if not trials.labelled:
            record = replace(record, instances=replace(seen.sure[INTACT][-1], scores=None))
        seen.records.append(record)

        frame = frames[INTACT]
        cover = coverage(record.instances, record.size, frame.shape)
        seen.area.append(float(cover.mean()))
        for name, stage in detector.stages(frame).items():
            seen.on_objects[name].append(float(stage.share(stage.total, cover)))
        for name, plane in planes(frame, detector.preprocessing).items():
            seen.bands[name].append(band_shares(spectrum(plane)))
    return seen
