"""`rgbz export`: save a model in a form that runs without rgbz."""

from pathlib import Path
from typing import Literal

from rgbz.collector import importing_torch
from rgbz.console import say
from rgbz.errors import UserError
from rgbz.extras import require
from rgbz.settings import Settings


class Config(Settings):
    out: str
    checkpoint: str
    format: Literal["torchvision", "onnx"]


def run(config: Config) -> None:
    path = Path(config.out) / ("model.onnx" if config.format == "onnx" else "model.pt")
    if path.resolve() == Path(config.checkpoint).resolve():
        raise UserError(f"The export would replace the checkpoint {path}. Choose another out=.")
    if config.format == "onnx":
        require("onnx", extra="onnx")

    with importing_torch():  # torch takes seconds to import
        from rgbz.checkpoint import Checkpoint
        from rgbz.export.graph import write_onnx
        from rgbz.export.stock import write_torchvision

    checkpoint = Checkpoint.load(config.checkpoint)
    write = write_onnx if config.format == "onnx" else write_torchvision
    written = write(checkpoint, path)
    for note in checkpoint.notes:
        say(f"Note: {note}")
    say(f"Wrote {' and '.join(map(str, written))}")
