"""How well `rgbz label` recovers masks that are already known.

    python benchmarks/label_quality.py depth RIG_SET --out outputs/label_quality
    python benchmarks/label_quality.py boxes SET [SET ...] --out outputs/label_quality

Each set goes through the command once, and each true mask is compared with what was made in its
place. An object that got no mask scores 0. A stopped run carries on; a finished one is rescored.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from rgbz.cli import main as rgbz
from rgbz.console import table
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.masks import Mask


def iou(a: Mask, b: Mask) -> float:
    x, y = a.array(), b.array()
    return float((x & y).sum() / (x | y).sum())


def overlaps(path: Path, out: Path, using: str) -> list[list[float]]:
    """For each image that has true masks, their IoUs with the made ones."""
    new = {record.name: record for record in read_source(ReadSettings(path=str(out))).records}
    images = json.loads((out / "annotations.json").read_bytes())["images"]
    marks = {i.get("name", i["file_name"]): i.get("model_labelled", {}) for i in images}
    found = []
    for old in read_source(ReadSettings(path=str(path))).records:
        # Unmarked masks are the true ones, copied over.
        positions = [mark["object"] for mark in marks[old.name].get("masks", ())]
        made = {i: new[old.name].instances.masks[i] for i in positions}
        own = []
        for i in np.flatnonzero(old.instances.has_mask & ~old.instances.crowd):
            rivals = [mask for j, mask in made.items() if using == "depth" or j == i]
            own.append(max((iou(old.instances.masks[i], mask) for mask in rivals), default=0.0))
        found += [own] if own else []
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("using", choices=("depth", "boxes"))
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("outputs/label_quality"))
    arguments = parser.parse_args()
    using, rows = arguments.using, []
    for path in arguments.sets:
        out = arguments.out / f"{using}-{path.resolve().name}"
        keys = [f"path={path}", f"using={using}", f"out={out}", f"replace={using == 'boxes'}"]
        if status := rgbz(["label", *keys]):
            sys.exit(status)
        images = overlaps(path, out, using)
        ious = np.concatenate(images)
        figures = ious.mean(), np.median(ious), np.percentile(ious, 5), (ious >= 0.5).mean()
        rows.append((path.resolve().name, len(images), len(ious), *map(float, figures)))
    print(table(("set", "images", "objects", "mean IoU", "median", "5th pct", "IoU >= 0.5"), rows))


if __name__ == "__main__":
    main()
