"""`python -m benchmarks.scoring IMAGES DETECTIONS CLASSES` times scoring beside pycocotools."""

import contextlib
import io
import sys
import time
from pathlib import Path

import numpy as np

from rgbz.masks import Mask
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import summarise
from rgbz.sample import Instances, Record
from tests.metrics.test_coco import as_coco, evaluated

SIZE = (480, 640)


def ellipses(classes, labels, boxes, scores=None):
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    outline = (1 + np.column_stack([np.cos(turn), np.sin(turn)])) / 2
    masks = [Mask.from_rle(Mask.from_polygons([b[:2] + b[2:] * outline], SIZE).rle) for b in boxes]
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    return Instances.of(classes, labels, corners, masks, scores=scores)


def main(images, detections, class_count):
    rng, classes = np.random.default_rng(0), tuple(map(str, range(class_count)))
    records, found = [], []
    for i in range(1, images + 1):
        count = rng.integers(1, 14)
        sides = np.exp(rng.uniform(2.3, 5.3, (count, 2)))
        boxes = np.hstack([rng.uniform(0, (400, 280), (count, 2)), sides])
        labels = rng.integers(class_count, size=count)
        records.append(Record(str(i), Path(), SIZE, ellipses(classes, labels, boxes), id=i))
        near = rng.integers(count, size=detections)
        guesses = abs(boxes[near] + rng.normal(0, 0.15, (detections, 4)) * np.tile(sides[near], 2))
        others = rng.integers(class_count, size=detections)
        named = np.where(rng.random(detections) < 0.5, labels[near], others)
        found.append(ellipses(classes, named, guesses, rng.random(detections)))

    start = time.process_time()
    figures = summarise(records, found, classes, MetricSettings(), {"box": 0.5, "mask": 0.5})
    print(f"rgbz, every figure: {time.process_time() - start:.2f} s of CPU")
    for kind in ("box", "mask"):
        inputs = as_coco(records, found, kind)
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            ap = evaluated(*inputs, kind).stats[0]
        seconds, gap = time.process_time() - start, abs(ap - figures[f"{kind}/AP"])
        print(f"pycocotools, {kind}: {seconds:.2f} s of CPU; AP differs by {gap:.0e}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
