"""Wall time from the command to a validation mask AP: rgbz against a torchvision script.

    python -m benchmarks.time_to_accuracy 0.45 data=rgb_real data.real.path=balloon

Both start from the same ImageNet weights, at the same image size, and are checked as they go.
rgbz is `rgbz train` with the given arguments. The script has torchvision's own defaults: float32,
512 RoIs, its anchors, three trainable stages, batch 2 and flips. Its optimiser is AdamW at a
constant rate, after a short warm-up. The script's clock stops while it validates, and rgbz's does
not. So frequent checks cost the script nothing.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from safetensors.torch import load_file
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from benchmarks import peers
from benchmarks.composing import settings_of
from rgbz.console import say
from rgbz.metrics.summary import summarise
from rgbz.model.pretrained import locate
from rgbz.training.datamodule import MixedData
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.sources import assemble

PLAIN = ("augment.scale=[1,1]", "augment.stretch=1", "augment.colour=0", "augment.hue=0")
WARM_UP, STEPS_BETWEEN_CHECKS = 10, 20


def rgbz(target: float, arguments: list[str]) -> float | None:
    with tempfile.TemporaryDirectory() as out:
        start, shown = time.perf_counter(), 0
        command = [sys.executable, "-m", "rgbz", "train", *arguments, f"out={out}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT) as run:
            while run.poll() is None:
                time.sleep(0.2)
                histories = [file.read_text() for file in Path(out).glob("*/history.csv")]
                for row in list(csv.DictReader("".join(histories).splitlines()))[shown:]:
                    seconds, score, shown = (
                        time.perf_counter() - start,
                        row["val/mask/AP"],
                        shown + 1,
                    )
                    say(f"rgbz         step {row['step']:>4} {seconds:6.0f} s  {float(score):.3f}")
                    if float(score) >= target:
                        run.terminate()
                        return seconds
    return None


def script(target: float, arguments: list[str], lr: float, limit: float) -> float | None:
    settings = settings_of([*arguments, *PLAIN, "data.balance=0", "trainer.max_steps=10000"])
    start, mix, size = time.perf_counter(), assemble(settings.data), settings.data.size
    data = MixedData(mix, Schedule(settings, Progress()), settings.data.preprocessing)
    backbone = resnet_fpn_backbone(backbone_name=settings.backbone.resnet, weights=None)
    pretrained = load_file(locate(settings.init, settings.backbone.resnet))
    backbone.body.load_state_dict({k: v for k, v in pretrained.items() if not k.startswith("fc.")})
    torch.manual_seed(settings.seed)
    model = MaskRCNN(backbone, len(mix.classes) + 1, min_size=size, max_size=size).to(peers.DEVICE)
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr)
    float32, steps = torch.autocast(peers.DEVICE.type, enabled=False), 0
    while (seconds := time.perf_counter() - start) < limit:
        optimiser.param_groups[0]["lr"] = lr * min(1, (steps + 1) / WARM_UP)
        batch = peers.as_lists(data.training[range(2 * steps, 2 * steps + 2)])
        peers.step(model.train(), float32, optimiser, batch)
        steps, seconds = steps + 1, time.perf_counter() - start
        if steps % STEPS_BETWEEN_CHECKS == 0 or seconds >= limit:
            with torch.inference_mode():
                found = [
                    peers.detections(model.eval(), r, mix.classes, data.preprocessing)
                    for r in data.val_records
                ]
            score = summarise(data.val_records, found, mix.classes, settings.metrics)["mask/AP"]
            say(f"torchvision  step {steps:>4} {seconds:6.0f} s  {score:.3f}")
            if score >= target:
                return seconds
            start = time.perf_counter() - seconds
    return None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("target", type=float, help="the validation mask AP to reach")
    parser.add_argument("overrides", nargs="*", help="as for `rgbz train`, in colour")
    parser.add_argument("--lr", type=float, default=3e-4, help="the script's")
    parser.add_argument("--limit", type=float, default=600, help="the script's, in seconds")
    options = parser.parse_args()
    ours = rgbz(options.target, options.overrides)
    theirs = script(options.target, options.overrides, options.lr, options.limit)
    if ours is None:
        say("rgbz did not reach it.")
    else:
        say(f"rgbz is {'over ' * (theirs is None)}{(theirs or options.limit) / ours:.1f}x as fast.")


if __name__ == "__main__":
    main()
