"""The metrics as torchmetrics classes. They hold images, since a mean over batches is not AP."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from torch import distributed
from torchmetrics import Metric

from rgbz.metrics.coco import coco_figures
from rgbz.metrics.f1 import f1_figures
from rgbz.metrics.fda import fda_figures
from rgbz.metrics.figures import Figures
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import best_thresholds, confusion, for_both_kinds, summarise
from rgbz.sample import Instances, Record


class ImageMetric(Metric):
    """Holds each image once, with run-length masks, and gathers images from all processes.

    So padded or unequal shards give one process's figures. Under DDP, every process must call
    `compute`, and any other method that reads the images.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    def __init__(
        self,
        classes: tuple[str, ...],
        settings: MetricSettings,
        tuned: Mapping[str, float | None] | None = None,
    ) -> None:
        # A cached result on one process would leave the others waiting in the gather.
        super().__init__(sync_on_compute=False, compute_with_cache=False)
        self.classes = classes
        self.settings = settings
        self.tuned = tuned
        self._images: dict[tuple[str, str], tuple[Record, Instances]] = {}

    def update(self, records: Sequence[Record], found: Sequence[Instances]) -> None:
        """Add images and their detections, which are in each record's own frame."""
        for record, detections in zip(records, found, strict=True):
            self._images[record.source, record.name] = record, detections

    def forward(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures:
        """Add a batch, and return that batch's own figures."""
        self.update(records, found)
        return self._figures(records, found)

    def compute(self) -> Figures:
        return self._figures(*self.gathered())

    def reset(self) -> None:
        super().reset()
        self._images = {}

    def gathered(self) -> tuple[list[Record], list[Instances]]:
        """The records and detections that all processes hold, in order of name."""
        shards = [self._images]
        if distributed.is_available() and distributed.is_initialized():
            shards *= distributed.get_world_size()
            distributed.all_gather_object(shards, self._images)
        images = {key: image for shard in shards for key, image in shard.items()}
        ordered = [images[key] for key in sorted(images)]
        return [record for record, _ in ordered], [found for _, found in ordered]

    @abstractmethod
    def _figures(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures: ...


class DetectionScores(ImageMetric):
    """Every figure, on boxes and on masks, with the best thresholds and the confusion table."""

    def best_thresholds(self) -> dict[str, float | None]:
        """The score thresholds with the best F1 on the images held, for "box" and "mask"."""
        return best_thresholds(*self.gathered(), self.classes, self.settings)

    def confusion(self) -> list[dict[str, Any]]:
        return confusion(*self.gathered(), self.classes, self.settings)

    def _figures(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures:
        return summarise(records, found, self.classes, self.settings, self.tuned)


class CocoScores(ImageMetric):
    """COCO's twelve, F1_AP_AR, and each class's AP and AP50."""

    def _figures(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures:
        return for_both_kinds(coco_figures, records, found, self.classes)


class F1Scores(ImageMetric):
    """F1, F1_tuned, F_beta, precision and recall, over all classes and for each."""

    def _figures(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures:
        tuned = self.tuned or {}
        return for_both_kinds(
            lambda shapes: f1_figures(shapes, self.settings, tuned.get(shapes.kind)),
            records,
            found,
            self.classes,
        )


class FdaScores(ImageMetric):
    """FDA and SFDA."""

    def _figures(self, records: Sequence[Record], found: Sequence[Instances]) -> Figures:
        return for_both_kinds(
            lambda shapes: fda_figures(shapes, self.settings), records, found, self.classes
        )
