"""Run folders as `rgbz train` leaves them, from a pretend detector of a chosen skill."""

import itertools
import zlib

import numpy as np
import yaml

from rgbz.files import write_csv, write_json
from rgbz.formats.coco_out import write_coco
from rgbz.formats.images import write_image
from rgbz.formats.results import write_results
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import summarise
from rgbz.sample import Record
from rgbz.training.run_folder import RunFolder, RunInfo, SourceUse
from tests.metrics.scenes import CLASSES, SIZE, detections, objects

DEFAULTS = {"backbone": "r18", "data": "rgb_real", "freeze": "heads"}
_clock = itertools.count()


def labelled_images(folder, count=24, grouped=True, classes=CLASSES, masks=True):
    rng, records = np.random.default_rng(0), []
    for i in range(count):
        rows, rgb = [], np.full((*SIZE, 3), (120, 170, 230), np.uint8)
        for k in range(3):
            x, y, side = 65 * k + 4, rng.integers(5, 90), rng.integers(10, 50)
            rows.append((classes[rng.integers(len(classes))], (x, y, x + side, y + side)))
            rgb[y : y + side, x : x + side] = 60
        write_image(folder / f"{i:03}.png", rgb)
        truth, group = objects(*rows, classes=classes, masks=masks), f"scene {i // 2}"
        name = f"{i:03}.png"
        records.append(Record(name, folder / name, SIZE, truth, group=group if grouped else None))
    return records


def detect(record, skill, rng):
    truth, rows = record.instances, []
    for name, box in zip(truth.names, truth.boxes, strict=True):
        if rng.random() < skill:
            guess = name if rng.random() < 0.95 else truth.classes[0]
            rows.append((guess, box + rng.integers(0, 3, 4), rng.integers(8, 20) / 20))
        if rng.random() > skill:
            rows.append((name, np.add(box, (0, 9, 0, 9)), rng.integers(1, 14) / 20))
    return detections(*rows, classes=truth.classes, masks=bool(truth.has_mask.all()))


def write_run(root, records, overrides=(), seed=0, skill=0.7, config=None, **info):
    """`overrides` are as on a command line; `config` holds keys that were set in a file."""
    overrides = {key: str(value) for key, value in dict(overrides).items()}
    started = next(_clock)
    rng = np.random.default_rng([seed, zlib.crc32(repr(overrides).encode())])
    folder, classes = RunFolder(root / f"run-{started}"), records[0].instances.classes
    found = [detect(record, skill, rng) for record in records]
    write_coco(folder.truth, records, classes)
    write_results(folder.predictions, records, found, classes)

    thresholds = {"box": 0.45, "mask": 0.55}
    metrics = summarise(records, found, classes, MetricSettings(), thresholds)
    rising = [
        {"step": 10 * n, "epoch": n, "train/loss": 2 / n, "train/loss_box": 1 / n}
        | {"val/loss": 3 / n + rng.random() / 5, "val/loss_box": 1.5 / n}
        | {f"val/{name}": value and value * n / 4 for name, value in metrics.items()}
        for n in (1, 2, 3, 4)
    ]
    write_csv(folder.history, rising)
    if info.get("channels") == "rgbz":
        metrics |= {f"depth_blanked/{name}": value and value / 2 for name, value in metrics.items()}
    write_json(folder.metrics, metrics)

    tree = {"seed": seed, "out": str(root), "metrics": MetricSettings().model_dump()}
    typed = {key: yaml.safe_load(value) for key, value in overrides.items() if key not in DEFAULTS}
    for key, value in ({"optim.lr": 0.001} | (config or {}) | typed).items():
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    folder.config.write_text(yaml.safe_dump(tree), encoding="utf-8")
    images = typed.get("data.real.limit") or 400
    usual = {
        "name": folder.path.name,
        "id": str(started),
        "test_id": "first",
        "code": "first",
        "started": started,
        "seconds": 90,
        "overrides": overrides | {"seed": str(seed)},
        "choices": {group: overrides.get(group, value) for group, value in DEFAULTS.items()},
        "position": 0,
        "seed": seed,
        "steps": 40,
        "best_step": 40,
        "channels": "rgb",
        "classes": list(classes),
        "sources": {"real": SourceUse(images=images, share=1, realised=1)},
        "stand_in": False,
        "notes": [],
        "thresholds": thresholds,
    }
    folder.finish(RunInfo(**usual | info))
    return folder
