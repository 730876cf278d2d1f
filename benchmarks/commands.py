"""Every command's time and memory, start-up included, on a small input and a large one.

    python -m benchmarks.commands DATA SWEEP

DATA holds balloon, drone-masks and flying-real. SWEEP is the out= of a finished sweep, to report
on. Later commands use what earlier ones made. Models must have been downloaded already.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import cost_of

# In a process of its own, so that this one stays small.
MAKE_INPUTS = """
import sys
from pathlib import Path
import numpy as np
from PIL import Image
from benchmarks.reading import generate
from rgbz.formats.video import writing_video

work, *photos = map(Path, sys.argv[1:])
generate("coco", 10_000, work / "generated")
with writing_video(work / "clip.mp4", 30) as add:
    for photo in photos:
        add(np.asarray(Image.open(photo).convert("RGB").resize((1920, 1080))))
"""


def cases(data, sweep, work, photo):
    """Each command, the input's name and the arguments. A case writes to work/COMMAND/INPUT."""
    balloon, drones, flying = (data / name for name in ("balloon", "drone-masks", "flying-real"))
    yield "inspect", "74 photos", [f"path={balloon}"]
    yield "inspect", "10000 generated", [f"path={work / 'generated'}"]
    yield "render", "10 frames", ["count=10"]
    yield "render", "100 crowded at 640", ["count=100", "size=640", "extras=4"]
    train = ["data=rgb_real", "trainer.validations=1"]
    yield "train", "20 steps", [*train, f"data.real.path={balloon}", "trainer.max_steps=20"]
    yield "train", "600 steps", [*train, f"data.real.path={flying}", "trainer.max_steps=600"]

    model = f"checkpoint={next(work.glob('train/600 steps/*/best.ckpt'))}"
    yield "evaluate", "130 photos", [model, "split=val"]
    yield "evaluate", "786 photos", [model, "split=all"]
    yield "predict", "1 photo", [model, f"input={photo}"]
    yield "predict", "300 frames of 1080p", [model, f"input={work / 'clip.mp4'}"]
    yield "export", "torchvision", [model, "format=torchvision"]
    yield "export", "onnx", [model, "format=onnx"]
    yield "report", "1 run", [f"runs={work / 'train' / '20 steps'}"]
    yield "report", f"{len(list(sweep.rglob('run.json')))} runs", [f"runs={sweep}"]
    yield "probe", "4 photos", [model, "limit=4"]
    yield "probe", "222 photos", [model]
    label = ["using=boxes", "replace=true"]
    yield "label", "18 photos", [*label, f"path={drones / 'valid'}"]
    yield "label", "126 photos", [*label, f"path={drones}"]
    gap = ["data=rgb_real", f"+data.renders.path={work / 'render' / '100 crowded at 640'}"]
    gap += ["data.real.rename={drone:quadcopter}", "spaces=[dinov2]", "views=[objects]"]
    gap += ["map_points=0"]
    yield "gap", "78 photos", [*gap, f"data.real.path={drones}"]
    yield "gap", "564 photos", [*gap, f"data.real.path={flying}"]


if __name__ == "__main__":
    data, sweep = map(Path, sys.argv[1:])
    photos = sorted((data / "flying-real" / "train").rglob("*.jpg"))[:300]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        cost_of("-c", MAKE_INPUTS, work, *photos)
        for command, name, arguments in cases(data, sweep, work, photos[0]):
            cost = cost_of("-m", "rgbz", command, *arguments, f"out={work / command / name}")
            print(f"{command}, {name}: {cost}", flush=True)
