"""Time rgbz and other Mask R-CNNs side by side, from the same trained weights.

    python -m benchmarks.speed RUN backbone=r50,r101 data.channels=rgb,rgbz freeze=heads,none

RUN is a finished ResNet-50 run on real images with masks, made with recipe.width=256. The weights
must be trained, as an untrained RPN finds few objects and so leaves the mask head idle. Every
combination of the listed values is a case. Every contestant uses torchvision's counts of proposals
and RoIs, sees the same images in the same order, and has a process to itself.

rgbz trains through its command line, loading and augmenting as it goes. The peers are handed their
training batches ready made. In prediction, all of them decode each file and write COCO results.
"""

import argparse
import contextlib
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from benchmarks import peers
from benchmarks.composing import settings_of
from rgbz import cli
from rgbz.batch import Batch
from rgbz.checkpoint import Checkpoint
from rgbz.commands.train import Config
from rgbz.console import say, table
from rgbz.data.batching import MEAN, STD
from rgbz.export.stock import stock_weights
from rgbz.formats.results import read_results, write_results
from rgbz.metrics.summary import summarise
from rgbz.model.conversion import DEPTH_FILTER
from rgbz.model.initial import initial_model, read_weights
from rgbz.model.settings import STOCK_WIDTH
from rgbz.training.datamodule import MixedData
from rgbz.training.module import DetectorModule
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.sources import assemble

WARM_UP = 2
CONTESTANTS = ("shipped", "tuned", "detectron2", "rgbz32", "rgbz")
PRECISIONS = {"rgbz32": "32", "rgbz": "auto"}
SAME_FOR_ALL = (
    *("recipe=torchvision", "data.batch_size=2", "optimiser.name=adamw", "optimiser.lr=1e-9"),
    *("init=r50", "logger=none", "trainer.validations=1", "augment.scale=[1,1]"),
    "augment.stretch=1",
)


def now() -> float:
    if peers.DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds_a_step(starts: list[float]) -> float:
    return (starts[-1] - starts[WARM_UP]) / (len(starts) - 1 - WARM_UP)


def batches_of(settings: Config) -> list[peers.Lists]:
    schedule = Schedule(settings, Progress())
    data = MixedData(assemble(settings.data), schedule, settings.data.preprocessing)
    size, steps = settings.data.batch_size, settings.trainer.max_steps
    return [peers.as_lists(data.training[range(n * size, (n + 1) * size)]) for n in range(steps)]


def train(name: str, arguments: list[str]) -> list[float]:
    """Seconds a step."""
    settings, starts = settings_of(arguments), []
    if name in PRECISIONS:
        usual = DetectorModule.training_step

        def timed(module: DetectorModule, batch: Batch, index: int) -> Tensor:
            starts.append(now())
            if len(starts) == settings.trainer.max_steps:
                sys.exit()  # only the steps are wanted
            return usual(module, batch, index)

        DetectorModule.training_step = timed
        with tempfile.TemporaryDirectory() as out, contextlib.suppress(SystemExit):
            # A run saves itself every tenth of its length, so a short one would do little else.
            keys = [f"trainer.precision={PRECISIONS[name]}", "trainer.max_steps=1000", f"out={out}"]
            cli.main(["train", *arguments, *keys])
    else:
        model, autocast = peers.peer(Checkpoint.load(settings.init.path), name == "tuned")
        model.train().requires_grad_(True)
        if settings.freeze.stages == ("heads",):
            model.backbone.body.requires_grad_(False)
            model.backbone.body.conv1.requires_grad_(settings.data.channels == "rgbz")
        learning = [p for p in model.parameters() if p.requires_grad]
        fused = name == "tuned" or None
        optimiser = torch.optim.AdamW(learning, settings.optimiser.lr, fused=fused)
        for batch in batches_of(settings)[:-1]:
            starts.append(now())
            peers.step(model, autocast, optimiser, batch)
        starts.append(now())
    return [seconds_a_step(starts)]


def train_detectron2(python: Path, arguments: list[str]) -> list[float]:
    """Seconds a step, and peak GB."""
    settings = settings_of(arguments)
    checkpoint, channels = Checkpoint.load(settings.init.path), len(settings.data.channels)
    case = {
        "weights": stock_weights(checkpoint),
        "batches": batches_of(settings),
        "resnet": settings.backbone.resnet,
        "classes": len(checkpoint.architecture.classes),
        "anchors": settings.anchors.sizes,
        "mean": list(MEAN[:channels]),
        "std": list(STD[:channels]),
        "frozen": settings.freeze.stages == ("heads",),
        "lr": settings.optimiser.lr,
        "device": str(peers.DEVICE),
    }
    torch.save(case, file := Path(settings.init.path).with_name("case.pt"))
    command = [python, "-W", "ignore", Path(__file__).with_name("detectron2_peer.py"), file]
    starts, peak = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return [seconds_a_step(starts), peak]


def predict(name: str, arguments: list[str]) -> list[float]:
    """Seconds an image, with the model's loading included, and the mask AP of the results."""
    settings = settings_of(arguments)
    real = assemble(settings.data).real
    folder = real.split("test")[0].image.parent
    records = [record for record in real.records if record.image.parent == folder]
    with tempfile.TemporaryDirectory() as scratch:
        results, start = Path(scratch) / "predictions.json", now()
        if name in PRECISIONS:
            keys = [f"checkpoint={settings.init.path}", f"input={folder}", f"out={scratch}"]
            keys += [f"precision={PRECISIONS[name]}", "score_threshold=0", "overlays=none"]
            cli.main(["predict", *keys])
        else:
            stored = Checkpoint.load(settings.init.path)
            model, autocast = peers.peer(stored, name == "tuned")
            with torch.inference_mode(), autocast:
                found = [
                    peers.detections(model, r, real.classes, stored.preprocessing) for r in records
                ]
            write_results(results, records, found, real.classes)
        seconds = now() - start
        found = read_results(results, records, real.classes)
    figures = summarise(records, found, real.classes, settings.metrics)
    return [seconds / len(records), figures["mask/AP"]]


def measured(task: Callable[..., list[float]], *arguments: Any) -> list[float]:
    """The task's figures, then the process's peak memory in GB."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        figures = task(*arguments)
    return [*figures, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20]


def alone(task: Callable[..., Any], *arguments: Any) -> Any:
    """Run it in a new process, which starts with this file's imports made and nothing else."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(task, *arguments).result()


def save_case(run: Path, arguments: list[str]) -> None:
    """The run's weights in the case's model. ResNet-101's extra blocks pass their input through."""
    settings, trained = settings_of(arguments), Checkpoint.load(run)
    if trained.architecture.recipe.width != STOCK_WIDTH:
        sys.exit(f"The peers are {STOCK_WIDTH} wide. Train RUN with recipe.width={STOCK_WIDTH}.")
    weights = read_weights(run / "best.ckpt")
    if settings.data.channels == "rgb":
        weights.state.pop(DEPTH_FILTER, None)
    keys = {"resnet": settings.backbone.resnet, "channels": settings.data.channels}
    made = trained.architecture.model_copy(update={**keys, "recipe": settings.recipe})
    model, _ = initial_model(made, weights, settings.init)
    changes = {"architecture": made, "preprocessing": settings.data.preprocessing}
    changed = trained.model_copy(update={**changes, "state_dict": model.state_dict()})
    changed.save(Path(settings.init.path))


def cases(overrides: list[str]) -> Iterator[tuple[str, ...]]:
    pairs = (override.split("=", 1) for override in overrides)
    return product(*([f"{key}={value}" for value in values.split(",")] for key, values in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run", type=Path)
    parser.add_argument("overrides", nargs="*", help="as for `rgbz train -m`")
    parser.add_argument("--steps", type=int, default=4, help="timed steps for each contestant")
    parser.add_argument("--only", choices=["train", "predict"])
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
    parser.add_argument("--detectron2", type=Path, help="a Python that has detectron2")
    options = parser.parse_args()
    get_context("forkserver").set_forkserver_preload(["benchmarks.peers", "rgbz.training.run"])
    data = Checkpoint.load(options.run).config["data"]
    for case in cases(options.overrides):
        with tempfile.TemporaryDirectory() as scratch:
            arguments = [
                *(f"data={data['channels']}_real", f"data.real.path={data['real']['path']}"),
                *(f"init.path={Path(scratch) / 'case.ckpt'}", *SAME_FOR_ALL, *case),
                f"trainer.max_steps={WARM_UP + options.steps + 1}",
            ]
            alone(save_case, options.run, arguments)
            for task, columns in ((train, ["s a step"]), (predict, ["s an image", "mask AP"])):
                if options.only not in (None, task.__name__):
                    continue
                results = {}
                for name in options.contestants:
                    if name != "detectron2":
                        results[name] = alone(measured, task, name, arguments)
                    elif options.detectron2 and task is train:
                        results[name] = alone(train_detectron2, options.detectron2, arguments)
                others = [name for name in results if name not in PRECISIONS]
                rows = [
                    [name, *row, *(results[other][0] / row[0] for other in others)]
                    for name, row in results.items()
                ]
                header = [task.__name__, *columns, "peak GB", *(f"x {name}" for name in others)]
                say(f"{' '.join(case)}\n{table(header, rows)}\n")


if __name__ == "__main__":
    main()
