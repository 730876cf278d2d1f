"""Data sets whose items are whole batches. A batch depends on its key, never on the worker."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from torch.utils.data import Dataset

from rgbz.batch import Batch
from rgbz.data.augmentation import Augmenter
from rgbz.data.batching import collate
from rgbz.data.frames import Frame, fitted, load_frame
from rgbz.data.sensor import as_sensed
from rgbz.data.settings import Augment, Preprocessing
from rgbz.sample import Record

_CACHE_BYTES = 2**30


class PlainBatches(Dataset[Batch]):
    """Records as they are, for validation. The key is a list of positions."""

    def __init__(self, records: Sequence[Record], preprocessing: Preprocessing) -> None:
        self.records, self.preprocessing = records, preprocessing

    def __getitem__(self, positions: Sequence[int]) -> Batch:
        frames = [load_frame(self.records[position], self.preprocessing) for position in positions]
        return collate(frames, self.preprocessing, positions)


class TrainingBatches(Dataset[Batch]):
    """Augmented records. The key is a list of sample numbers, which `order` turns into records."""

    def __init__(
        self,
        records: Sequence[Record],
        order: np.ndarray,
        rendered: Collection[str],
        preprocessing: Preprocessing,
        augment: Augment,
        seed: int,
    ) -> None:
        self.records, self.preprocessing = records, preprocessing
        self.order, self.rendered, self.augment, self.seed = order, rendered, augment, seed
        self._augmenter = Augmenter(augment)
        self._shrunk: dict[int, Frame] = {}
        self._shrunk_bytes = 0

    def __getitem__(self, samples: Sequence[int]) -> Batch:
        # One zoom for the whole batch, or its smaller images would be padded out to its largest.
        rng = np.random.default_rng([self.seed, samples[0]])
        zoom = self._augmenter.zoom(self.preprocessing.size, rng)
        frames = [self._augmented(sample, *zoom) for sample in samples]
        return collate(frames, self.preprocessing, self.order[list(samples)].tolist())

    def _augmented(self, sample: int, side: int, stretch: float) -> Frame:
        # Depth has a stream of its own, so that RGB and RGB-Z arms see the same colour images.
        rng, depth_rng = np.random.default_rng([self.seed, sample]).spawn(2)
        position, size = int(self.order[sample]), self.preprocessing.size
        frame = self._load(position, side, stretch)
        frame = self._augmenter(frame, fitted(frame.original, size), rng)
        if frame.depth is None or depth_rng.random() < self.augment.depth_dropout:
            return replace(frame, depth=None)
        if self.records[position].source not in self.rendered:
            return frame
        noise, holes = self.augment.depth_noise, self.augment.depth_holes
        return replace(frame, depth=as_sensed(frame.depth, noise, holes, depth_rng))

    def _load(self, position: int, side: int, stretch: float) -> Frame:
        """Decoding a full-size photo costs as much as training on it, so it is kept shrunk."""
        enough = round(1.5 * self.preprocessing.size * max(self.augment.scale))
        if max(self.records[position].size) < 1.5 * enough:
            return load_frame(self.records[position], self.preprocessing, side, stretch)
        frame = self._shrunk.get(position) or load_frame(
            self.records[position], self.preprocessing, enough
        )
        if position not in self._shrunk and self._shrunk_bytes < _CACHE_BYTES:
            self._shrunk[position] = frame
            depth_bytes = 0 if frame.depth is None else frame.depth.nbytes
            self._shrunk_bytes += frame.rgb.nbytes + frame.masks.nbytes + depth_bytes
        return frame.resized(side, stretch)
