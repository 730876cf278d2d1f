"""From the command to the first training step, on a large set.

    python -m benchmarks.first_step IMAGES FOLDER [rgbz train's overrides]

The set, one COCO file with no splits, is generated into FOLDER unless that exists.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import cost_of

GENERATE = (
    "import sys, pathlib, benchmarks.reading as r; r.generate('coco', {}, pathlib.Path({!r}))"
)
TRAIN = """
import os, sys
from rgbz.cli import main
from rgbz.collector import no_collection
with no_collection():  # as the command itself imports it
    from rgbz.training.module import DetectorModule
DetectorModule.training_step = lambda *_: os._exit(0)
sys.exit(main() or "It took no step.")
"""

if __name__ == "__main__":
    count, folder, *overrides = sys.argv[1:]
    if not Path(folder).exists():
        cost_of("-c", GENERATE.format(int(count), folder))
    with tempfile.TemporaryDirectory() as out:
        named = ["data=rgb_real", f"data.real.path={folder}", f"out={out}", *overrides]
        print(f"To the first step: {cost_of('-c', TRAIN, 'train', *named)}")
