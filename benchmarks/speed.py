"""Time rgbz and torchvision's Mask R-CNN side by side, from the same trained weights.

    python benchmarks/speed.py RUN [freeze=none data.size=640 ...]

RUN is a finished run on real images with masks. The weights must be trained, as an untrained RPN
finds few objects and so leaves the mask head idle. Every contestant uses torchvision's counts of
proposals and RoIs, sees the same images in the same order, and has a process to itself.

rgbz trains through its command line, loading and augmenting as it goes. The peers are handed their
training batches ready made. In prediction, all of them decode each file and write COCO results.
"""

import argparse
import contextlib
import io
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from torch import Tensor
from torchvision.io import decode_image
from torchvision.models.detection import MaskRCNN

from rgbz import cli, hardware
from rgbz.batch import Batch
from rgbz.checkpoint import Checkpoint
from rgbz.commands.overrides import for_hydra
from rgbz.commands.train import Config
from rgbz.console import say, table
from rgbz.data.batching import MEAN, STD, encode_depth
from rgbz.export.stock import stock_model
from rgbz.formats.pixels import load_sample
from rgbz.formats.results import read_results, write_results
from rgbz.masks import Mask
from rgbz.metrics.summary import summarise
from rgbz.sample import Instances, Record
from rgbz.training.datamodule import MixedData
from rgbz.training.module import DetectorModule
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.sources import assemble

WARM_UP = 3
SHIPPED, TUNED = "torchvision as shipped", "torchvision, tuned"
CONTESTANTS = {SHIPPED: "32", TUNED: "auto", "rgbz, float32": "32", "rgbz": "auto"}
DEVICE = hardware.pick_device("auto")


def settings_of(arguments: list[str]) -> Config:
    with initialize_config_dir(str(cli.CONF), version_base="1.3"):
        config = compose("train", [for_hydra(argument, sweep=False) for argument in arguments])
    return Config.model_validate(OmegaConf.to_container(config))


def like_for_like(run: Path, settings: Config) -> Checkpoint:
    trained = Checkpoint.load(run)
    made = trained.architecture.model_copy(update={"recipe": settings.recipe})
    seen = settings.data.preprocessing
    return trained.model_copy(update={"architecture": made, "preprocessing": seen})


def peer(name: str, checkpoint: Checkpoint) -> tuple[MaskRCNN, torch.autocast]:
    model = stock_model(checkpoint).to(DEVICE)
    if name == TUNED:
        model.to(memory_format=torch.channels_last)
        model.backbone.register_forward_pre_hook(
            lambda _, inputs: inputs[0].contiguous(memory_format=torch.channels_last)
        )
    return model, hardware.autocast(DEVICE, hardware.pick_precision(CONTESTANTS[name], DEVICE))


def as_lists(batch: Batch) -> tuple[list[Tensor], list[dict[str, Tensor]]]:
    """A batch as torchvision takes it: not padded, and not yet normalised."""
    mean, std = (torch.tensor(each[: batch.pixels.shape[1]])[:, None, None] for each in (MEAN, STD))
    images, targets, every = [], [], batch.targets
    for i, (height, width) in enumerate(batch.sizes.int().tolist()):
        real = every.labels[i] > 0
        masks = (every.masks[every.mask_rows[i, real], :height, :width] > 127).byte()
        images.append(batch.pixels[i, :, :height, :width] * std + mean)
        targets.append(
            {"boxes": every.boxes[i, real], "labels": every.labels[i, real], "masks": masks}
        )
    return images, targets


def now() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def train(name: str, run: Path, arguments: list[str]) -> list[float]:
    """Seconds a step."""
    starts = []
    if name.startswith("rgbz"):
        usual = DetectorModule.training_step

        def timed(module: DetectorModule, batch: Batch, index: int) -> Tensor:
            starts.append(now())
            return usual(module, batch, index)

        DetectorModule.training_step = timed
        DetectorModule.on_validation_start = lambda _: sys.exit()  # only the steps are wanted
        with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
            cli.main(["train", *arguments, f"trainer.precision={CONTESTANTS[name]}", f"out={out}"])
    else:
        settings = settings_of(arguments)
        data = MixedData(assemble(settings.data), settings, Schedule(settings, Progress()))
        size, steps = settings.data.batch_size, settings.trainer.max_steps
        batches = [as_lists(data.training[range(n * size, (n + 1) * size)]) for n in range(steps)]
        model, autocast = peer(name, like_for_like(run, settings))
        model.train().requires_grad_(True)
        if settings.freeze.stages == ("heads",):
            model.backbone.body.requires_grad_(False)
            model.backbone.body.conv1.requires_grad_(settings.data.channels == "rgbz")
        learning = [p for p in model.parameters() if p.requires_grad]
        optimiser = torch.optim.AdamW(learning, settings.optimiser.lr, fused=name == TUNED or None)
        for images, targets in batches:
            starts.append(now())
            images = [image.to(DEVICE) for image in images]
            targets = [{k: v.to(DEVICE) for k, v in target.items()} for target in targets]
            optimiser.zero_grad()
            with autocast:
                loss = sum(model(images, targets).values())
            loss.backward()
            optimiser.step()
    return [statistics.mean(after - before for before, after in pairwise(starts[WARM_UP:]))]


def predict(name: str, run: Path, arguments: list[str]) -> list[float]:
    """Seconds an image, with the model's loading included, and the mask AP of the results."""
    settings = settings_of(arguments)
    real = assemble(settings.data).real
    folder = real.split("test")[0].image.parent
    records = [record for record in real.records if record.image.parent == folder]
    checkpoint = like_for_like(run, settings)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        checkpoint.save(out / "model.ckpt")
        start = now()
        if name.startswith("rgbz"):
            keys = [f"checkpoint={out / 'model.ckpt'}", f"input={folder}", f"out={out}"]
            cli.main(
                [
                    "predict",
                    *keys,
                    f"precision={CONTESTANTS[name]}",
                    "score_threshold=0",
                    "overlays=none",
                ]
            )
        else:
            model, autocast = peer(name, Checkpoint.load(out / "model.ckpt"))
            with torch.inference_mode(), autocast:
                found = [peer_detections(model, record, real.classes) for record in records]
            write_results(out / "predictions.json", records, found, real.classes)
        seconds = now() - start
        found = read_results(out / "predictions.json", records, real.classes)
    return [
        seconds / len(records),
        summarise(records, found, real.classes, settings.metrics)["mask/AP"],
    ]


def peer_detections(model: MaskRCNN, record: Record, classes: tuple[str, ...]) -> Instances:
    image = decode_image(str(record.image), "RGB") / 255
    if model.backbone.body.conv1.in_channels == 4:
        image = torch.cat([image, torch.from_numpy(encode_depth(load_sample(record).depth))[None]])
    (found,) = model([image.to(DEVICE)])
    masks = [Mask.from_array(mask) for mask in (found["masks"][:, 0] > 0.5).cpu().numpy()]
    boxes, scores = (found[key].float().cpu().numpy() for key in ("boxes", "scores"))
    return Instances.of(classes, found["labels"].cpu().numpy() - 1, boxes, masks, scores=scores)


def measured(task: Callable[..., list[float]], *arguments: Any) -> list[float]:
    """The task's figures, then the process's peak memory in GB."""
    with contextlib.redirect_stdout(io.StringIO()):
        figures = task(*arguments)
    return [*figures, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run", type=Path)
    parser.add_argument("overrides", nargs="*", help="as for `rgbz train`")
    parser.add_argument("--steps", type=int, default=6, help="timed steps for each contestant")
    parser.add_argument("--only", choices=["train", "predict"])
    options = parser.parse_args()
    config = Checkpoint.load(options.run).config
    arguments = [
        f"data={config['data']['channels']}_real",
        f"data.real.path={config['data']['real']['path']}",
        f"backbone.resnet={config['backbone']['resnet']}",
        f"init.path={options.run / 'best.ckpt'}",
        f"trainer.max_steps={WARM_UP + options.steps + 1}",
        *("recipe=torchvision", "data.batch_size=2", "optimiser.lr=1e-9", "logger=none"),
        *("trainer.validations=1", "augment.scale=[1,1]", "augment.stretch=1", *options.overrides),
    ]
    for task, columns in ((train, ["s a step"]), (predict, ["s an image", "mask AP"])):
        if options.only not in (None, task.__name__):
            continue
        results = {}
        for name in CONTESTANTS:
            with ProcessPoolExecutor(1, get_context("spawn")) as alone:
                results[name] = alone.submit(measured, task, name, options.run, arguments).result()
        rows = [
            [name, *row, results[SHIPPED][0] / row[0], results[TUNED][0] / row[0]]
            for name, row in results.items()
        ]
        say(table([task.__name__, *columns, "peak GB", "x shipped", "x tuned"], rows) + "\n")


if __name__ == "__main__":
    main()
