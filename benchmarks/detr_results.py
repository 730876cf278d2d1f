"""DETR's detections as COCO results, to be scored by `rgbz evaluate predictions=`.

    python -m benchmarks.detr_results DATA SPLIT RESULTS.json

SPLIT is train, val, test or all. It needs the extra `label`.
"""

import sys
from pathlib import Path

import torch

from rgbz import hardware
from rgbz.console import progress
from rgbz.formats.pixels import load_sample
from rgbz.formats.read import read_source
from rgbz.formats.results import write_results
from rgbz.formats.settings import ReadSettings
from rgbz.labelling import hub
from rgbz.sample import Instances
from rgbz.training.selection import having, images_of

LEAST_SCORE = 0.05


def main(path, split, results):
    source = read_source(ReadSettings(path=path))
    records = images_of(having(source, split), split)
    hardware.keep_freed_memory()
    device = hardware.pick_device("auto")
    model, processor = hub.load("facebook/detr-resnet-50", "AutoModelForObjectDetection")
    model.to(device, memory_format=torch.channels_last)
    names = [model.config.id2label[n] for n in range(len(model.config.id2label))]
    # Only the backbone, which is most of the work, runs in low precision: boxes need float32.
    backbone = model.model.backbone
    backbone.forward = hardware.autocast(device, hardware.pick_precision("auto", device))(
        backbone.forward
    )
    model.model.input_projection.register_forward_pre_hook(lambda _, x: x[0].float())
    found = []
    for record in progress(records, "detecting"):
        inputs = processor(load_sample(record, depth=False).rgb, return_tensors="pt").to(device)
        with torch.inference_mode():
            outputs = model(**inputs)
        (each,) = processor.post_process_object_detection(outputs, LEAST_SCORE, [record.size])
        labels, boxes, scores = (each[key].cpu().numpy() for key in ("labels", "boxes", "scores"))
        found.append(Instances.of(names, labels, boxes, scores=scores))
    write_results(Path(results), records, found, source.classes)


if __name__ == "__main__":
    main(*sys.argv[1:])
