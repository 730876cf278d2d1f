"""How closely the exports follow rgbz on real images, using the manual's own lines for torchvision.

python -m benchmarks.export_parity RUN_FOLDER [MOST_IMAGES]
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image

from rgbz.console import table
from rgbz.detector import Detector
from rgbz.export.graph import write_onnx
from rgbz.export.stock import write_torchvision
from rgbz.formats.pixels import load_sample
from rgbz.masks import Mask
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import summarise
from rgbz.sample import Instances
from rgbz.training.settings import Data
from rgbz.training.sources import real_source
from tests.export import examples


def runners(detector, folder):
    """For each form of the model, a function from colour and depth to all its detections."""
    made = detector.checkpoint
    write_onnx(made, folder / "model.onnx")
    write_torchvision(made, folder / "model.pt")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    load, detect = examples.blocks("torchvision")
    names = {}
    with chdir(folder):
        exec(load, names)
    names["model"].roi_heads.score_thresh = made.architecture.recipe.min_score

    def instances(boxes, labels, scores, masks):
        masks = [
            Mask.from_array(mask) if detector.classes[label] in made.architecture.masked else None
            for label, mask in zip(labels, masks, strict=True)
        ]
        return Instances.of(detector.classes, labels, boxes, masks, scores=scores)

    def onnx(rgb, depth):
        inputs = {"image": rgb, "threshold": np.array(0, np.float32)}
        if made.preprocessing.channels == "rgbz":
            inputs["depth"] = depth
        return instances(*session.run(None, inputs))

    def torchvision(rgb, depth):
        Image.fromarray(rgb).save(folder / "photo.jpg", "BMP")  # without a second loss
        Image.fromarray((depth * 1000).round().astype(np.uint16)).save(folder / "depth.png")
        with chdir(folder):
            exec(detect, names)
        return instances(*(names[key].numpy() for key in ("boxes", "labels", "scores", "masks")))

    def rgbz(rgb, depth):
        return detector.predict(rgb, depth, threshold=0)

    return {"rgbz": rgbz, "onnx": onnx, "torchvision": torchvision}


def main(run, most=None):
    detector = Detector.load(run, "cpu", "32")
    source = real_source(Data.model_validate(detector.checkpoint.config["data"]))
    records = source.split("test")
    if most:
        records = records[:: -(-len(records) // int(most))]
    with tempfile.TemporaryDirectory() as folder:
        forms = runners(detector, Path(folder))
        found = {name: [] for name in forms}
        for record in records:
            sample = load_sample(record, depth=True)
            depth = np.zeros(record.size, np.float32) if sample.depth is None else sample.depth
            # The manual's lines read 16-bit millimetres, so all get just what those can hold.
            depth = (depth * (depth < 65.53)).round(3)
            for name, detect in forms.items():
                found[name].append(detect(sample.rgb, depth))
    rows = []
    for name, each in found.items():
        figures = summarise(records, each, source.classes, MetricSettings())
        scores = [figures[key] and f"{figures[key]:.5f}" for key in ("box/AP", "mask/AP")]
        empty = sum(not len(one.scoring(detector.threshold)) for one in each)
        rows.append([name, len(records), empty, sum(map(len, each)), *scores])
    print(table(["form", "images", "found nothing", "detections", "box/AP", "mask/AP"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
