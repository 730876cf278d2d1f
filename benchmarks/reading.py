"""Time and memory of reading large sets: `python -m benchmarks.reading KIND IMAGES FOLDER`.

KIND is coco, yolo, labelme, rendered, results or stanford2d3ds. The set is generated into FOLDER on
the first call, with as many objects and points as COCO train2017 has, and read on later ones.
"""

import json
import os
import resource
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from rgbz.formats.coco_out import write_coco
from rgbz.formats.depth import write_depth
from rgbz.formats.results import read_results, write_results
from rgbz.masks import Mask
from rgbz.sample import DepthFile, Instances, Record
from tests.formats.miniature import read, save, stanford_frame

SIZE = (480, 640)
OBJECTS, POINTS = 7.3, 24
RNG = np.random.default_rng(0)


def polygons(count=None):
    count = count or RNG.poisson(OBJECTS)
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    centres = RNG.uniform(100, 380, (count, 1, 2))
    return (centres + circle * RNG.uniform(20, 90, (count, POINTS, 1))).round(2)


def copies(make, folder, suffix, count):
    """Links to one file, renewed before the file system's limit on links."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{i:012d}{suffix}" for i in range(count)]
    for i, path in enumerate(paths):
        make(path) if i % 1000 == 0 else os.link(paths[i - i % 1000], path)
    return paths


def photos(folder, count):
    """One JPEG with a comment of its own in each file, as training leaves out copies."""
    paths = [folder / f"{i:012d}.jpg" for i in range(count)]
    save(paths[0], np.zeros((*SIZE, 3), np.uint8))
    start, rest = (whole := paths[0].read_bytes())[:2], whole[2:]
    for path in paths:
        path.write_bytes(start + b"\xff\xfe\x00\x0e" + path.stem.encode() + rest)
    return paths


def generate(kind, count, root):
    if kind == "stanford2d3ds":
        labels = ["<UNK>_0_<UNK>_0_0", *(f"wall_{i}_office_3_1" for i in range(9815))]
        save(root / "assets" / "semantic_labels.json", labels)
        for frame in range(count):
            indices = np.ones((1080, 1080), np.int32)
            for polygon in polygons(20):
                corners = ((polygon - 100) * 3.5).astype(np.int32)
                cv2.fillPoly(indices, [corners], int(RNG.integers(1, 9816)))
            stanford_frame(root, "1", frame // 50, frame, indices, indices + 512)
        return
    images = photos(root / "images", count)
    if kind == "yolo":
        save(root / "data.yaml", f"names: {list(range(80))}")
        for image in images:
            rows = (polygons() / SIZE[::-1]).round(6).reshape(-1, 2 * POINTS).tolist()
            lines = [" ".join(map(str, [RNG.integers(80), *row])) for row in rows]
            save(root / "labels" / f"{image.stem}.txt", "\n".join(lines))
    elif kind == "labelme":
        for image in images:
            shapes = [{"label": "cat", "points": p} for p in polygons().tolist()]
            save(image.with_suffix(".json"), json.dumps({"shapes": shapes}))
    else:
        _generate_coco(kind, images, root)


def _generate_coco(kind, images, root):
    classes = tuple(map(str, range(80)))
    flat = np.ones(SIZE, np.float32)
    depths = [None] * len(images)
    if kind == "rendered":
        maps = copies(lambda path: write_depth(path, flat), root / "depth", ".tif", len(images))
        depths = map(DepthFile, maps)
    records = []
    for image, depth in zip(images, depths, strict=True):
        shapes = polygons()
        boxes = np.concatenate([shapes.min(1), shapes.max(1)], 1)
        masks = [Mask.from_polygons([shape], SIZE) for shape in shapes]
        labels = RNG.integers(80, size=len(masks))
        objects = Instances.of(classes, labels, boxes, masks, areas=np.ones(len(masks)))
        records.append(Record(image.name, image, SIZE, objects, depth))
    write_coco(root / "annotations.json", records, classes)
    if kind == "results":
        masks = [Mask.from_polygons([shape], SIZE) for shape in polygons(100)]
        found = Instances.of(classes, [0] * 100, masks=masks, scores=RNG.random(100))
        write_results(root / "results.json", records, [found] * len(records), classes)


if __name__ == "__main__":
    kind, count, root = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    if not root.exists():
        generate(kind, count, root)
        sys.exit(f"Generated {root}. Run this again to read it.")
    wall, processor = time.perf_counter(), time.process_time()
    source = read(root)
    if kind == "results":
        read_results(root / "results.json", source.records, source.classes)
    objects = sum(len(record.instances) for record in source.records)
    print(
        f"{len(source.records):,} images, {objects:,} objects:"
        f" {time.perf_counter() - wall:.1f} s, {time.process_time() - processor:.1f} s of CPU,"
        f" {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )
