"""The memory of `rgbz predict` on large photos: `python -m benchmarks.large_photos FOLDER`.

Eight photos of 4,000 x 3,000 with depth maps, and an untrained ResNet-50 RGB-Z model that finds
100 masks in each, are generated into FOLDER unless that exists. Overlays are drawn.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import cost_of

PHOTOS, SIZE = 8, (3000, 4000)


def generate(folder):
    import numpy as np
    from PIL import Image

    from rgbz.checkpoint import Checkpoint
    from rgbz.data.settings import Preprocessing
    from tests import miniature

    model = miniature.model("rgbz", "tuned", resnet="resnet50")
    Checkpoint(
        architecture=model.architecture,
        preprocessing=Preprocessing(channels="rgbz", size=320),
        state_dict=model.state_dict(),
        category_ids={"square": 1, "disc": 2},
    ).save(folder / "model.ckpt")
    made = miniature.sample(*SIZE, 3)
    for name, pixels in {
        "images/0.jpg": made.rgb,
        "depth/0.png": np.uint16(made.depth * 1000),
    }.items():
        first = folder / name
        first.parent.mkdir()
        Image.fromarray(pixels).save(first)
        for n in range(1, PHOTOS):
            first.with_stem(str(n)).hardlink_to(first)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if sys.argv[2:] == ["generate"]:
        sys.exit(generate(folder))
    if not folder.exists():
        cost_of("-m", __spec__.name, folder, "generate")
    with tempfile.TemporaryDirectory() as out:
        named = [f"checkpoint={folder / 'model.ckpt'}", f"input={folder / 'images'}", f"out={out}"]
        cost = cost_of("-m", "rgbz", "predict", *named, "score_threshold=0")
        masks = len(json.loads((Path(out) / "predictions.json").read_bytes()))
    print(f"{PHOTOS} photos, {masks / PHOTOS:.0f} masks in each: {cost}")
