"""`rgbz evaluate predictions=` beside pycocotools, each as a whole process, on boxes and masks.

    python -m benchmarks.scoring IMAGES DETECTIONS CLASSES FOLDER

The labels and results, random ellipses at 640 x 480, are generated into FOLDER unless that exists.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import cost_of
from rgbz.formats.coco_out import write_coco
from rgbz.formats.results import write_results
from rgbz.masks import Mask
from rgbz.metrics.coco import TWELVE
from rgbz.sample import Instances, Record

SIZE = (480, 640)
# With boxes in the results, pycocotools would sort masks into sizes by their boxes' areas.
PEER = """
import json, sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth, results, figures = COCO(sys.argv[1]), json.load(open(sys.argv[2])), {}
for kind, name in ("box", "bbox"), ("mask", "segm"):
    scoring = COCOeval(truth, truth.loadRes(results), name)
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    figures[kind] = scoring.stats.tolist()
    del scoring
    for result in results:
        del result["bbox"]
json.dump(figures, open(sys.argv[3], "w"))
"""


def ellipses(classes, labels, boxes, scores=None):
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    outline = (1 + np.column_stack([np.cos(turn), np.sin(turn)])) / 2
    masks = [Mask.from_rle(Mask.from_polygons([b[:2] + b[2:] * outline], SIZE).rle) for b in boxes]
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    return Instances.of(classes, labels, corners, masks, scores=scores)


def generate(images, detections, class_count, folder):
    rng, classes = np.random.default_rng(0), tuple(map(str, range(class_count)))
    records, found = [], []
    for i in range(1, images + 1):
        count = rng.integers(1, 14)
        sides = np.exp(rng.uniform(2.3, 5.3, (count, 2)))
        boxes = np.hstack([rng.uniform(0, (400, 280), (count, 2)), sides])
        labels = rng.integers(class_count, size=count)
        name, truth = f"{i}.jpg", ellipses(classes, labels, boxes)
        records.append(Record(name, folder / name, SIZE, truth, split="test", id=i))
        near = rng.integers(count, size=detections)
        guesses = abs(boxes[near] + rng.normal(0, 0.15, (detections, 4)) * np.tile(sides[near], 2))
        others = rng.integers(class_count, size=detections)
        named = np.where(rng.random(detections) < 0.5, labels[near], others)
        found.append(ellipses(classes, named, guesses, rng.random(detections)))
    write_coco(folder / "truth.json", records, classes)
    write_results(folder / "results.json", records, found, classes)


def compare(folder, out):
    truth, results = folder / "truth.json", folder / "results.json"
    named = [f"predictions={results}", f"data.real.path={truth}", f"out={out}"]
    ours = cost_of("-m", "rgbz", "evaluate", *named)
    print(f"rgbz, every figure and file: {ours}", flush=True)
    peer = cost_of("-c", PEER, truth, results, out / "peer.json")
    print(f"pycocotools, COCO's twelve: {peer}")
    figures = json.loads((out / "metrics.json").read_bytes())
    gaps = [
        abs(figures[f"{kind}/{name}"] - value)
        for kind, values in json.loads((out / "peer.json").read_bytes()).items()
        for name, value in zip(TWELVE, values, strict=True)
    ]
    print(
        f"{peer.wall / ours.wall:.1f} times as fast, {peer.cpu / ours.cpu:.1f} by CPU time. "
        f"The {len(gaps)} figures differ by {max(gaps):.0e} at most."
    )


if __name__ == "__main__":
    folder = Path(sys.argv[4]).absolute()
    if sys.argv[5:] == ["generate"]:
        sys.exit(generate(*map(int, sys.argv[1:4]), folder))
    if not folder.exists():
        cost_of("-m", __spec__.name, *sys.argv[1:], "generate")
    with tempfile.TemporaryDirectory() as out:
        compare(folder, Path(out))
