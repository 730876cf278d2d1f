"""Miniature labelled images for the metrics' and the report's tests."""

from pathlib import Path

import numpy as np

from rgbz.masks import Mask
from rgbz.sample import Instances, Record

CLASSES = ("plane", "eagle", "kite")
SIZE = (160, 200)


def objects(*rows, classes=CLASSES, masks=True, scored=False):
    """Rows of (class, box) or, with a third item, a score or "crowd". Masks fill their boxes."""
    return Instances.of(
        classes,
        [classes.index(row[0]) for row in rows],
        [row[1] for row in rows],
        [filled(row[1]) for row in rows] if masks else None,
        ["crowd" in row[2:] for row in rows],
        [row[2] for row in rows] if scored else None,
    )


def detections(*rows, **options):
    return objects(*rows, scored=True, **options)


def filled(box):
    x0, y0, x1, y1 = map(int, box)
    return Mask.from_crop(np.ones((y1 - y0, x1 - x0), bool), x0, y0, SIZE)


def record(truth, name="a", **fields):
    return Record(f"{name}.png", Path(f"{name}.png"), SIZE, truth, **fields)


def strip(x0, x1):
    """A box ten pixels high, so that IoUs are ratios of lengths."""
    return x0, 0, x1, 10


def random_split(seed, images=6, most=4):
    """Ragged masks of all three COCO sizes, with crowds, duplicates, tied scores, empty images."""
    rng = np.random.default_rng(seed)

    def box():
        corner = rng.integers(0, 40, 2)
        return np.concatenate([corner, corner + rng.integers(8, rng.choice([30, 120]), 2)])

    def ragged(boxes):
        crops = (rng.random((y1 - y0, x1 - x0)) < 0.95 for x0, y0, x1, y1 in boxes)
        return [Mask.from_crop(c, b[0], b[1], SIZE) for c, b in zip(crops, boxes, strict=True)]

    records, found = [], []
    for i in range(images):
        boxes = [box() for _ in range(rng.integers(most + 1))]
        labels = rng.integers(3, size=len(boxes))
        crowd = rng.random(len(boxes)) < 0.2
        truth = Instances.of(CLASSES, labels, boxes, ragged(boxes), crowd)
        records.append(record(truth, f"{i:03}", id=i + 1, group=f"scene{i // 2}"))

        copied = np.repeat(np.arange(len(boxes)), rng.integers(3, size=len(boxes)))
        guesses = [boxes[k] + rng.integers(0, 6, 4) for k in copied]
        guesses += [box() for _ in range(rng.integers(3))]
        named = rng.integers(3, size=len(guesses))
        named[: len(copied)] = np.where(rng.random(len(copied)) < 0.8, labels[copied], 0)
        scores = rng.integers(1, 21, len(guesses)) / 20
        found.append(Instances.of(CLASSES, named, guesses, ragged(guesses), scores=scores))
    return records, found
