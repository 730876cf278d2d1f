"""Finding published weights, and reading weight files without running any code in them."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file
from torchvision.models.detection import MaskRCNN_ResNet50_FPN_Weights

from rgbz.errors import UserError
from rgbz.model.settings import Init, ResNet

CHECKPOINT_FORMAT = 3

_RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101")
# One training recipe throughout, so that backbones differ in depth alone.
_IMAGENET = {resnet: f"timm/{resnet}.a1_in1k" for resnet in _RESNETS}
_PUBLISHED: dict[str, dict[str, str]] = {
    "imagenet": _IMAGENET,
    "r50": {**_IMAGENET, "resnet101": _IMAGENET["resnet50"]},
    "coco_backbone": {
        "resnet50": "facebook/detr-resnet-50",
        "resnet101": "facebook/detr-resnet-101",
    },
    "coco": {"resnet50": MaskRCNN_ResNet50_FPN_Weights.COCO_V1.url},
}


def locate(init: Init, resnet: ResNet) -> Path | None:
    """The file of weights to start from, downloaded if need be; None for random ones."""
    if init.path is not None:
        return weights_file(init.path)
    if init.name == "random":
        return None
    others = [f"init={n}" for n, has in _PUBLISHED.items() if resnet in has and n != init.name]
    instead = f"Use {', '.join(others)}, init=random, or init.path= with a local file."
    origin = _PUBLISHED[init.name].get(resnet)
    if origin is None:
        raise UserError(f"init={init.name} has no weights for {resnet}. {instead}")
    try:
        return _download(origin)
    except Exception as error:  # the two clients raise many kinds, and all mean the same here
        cause = type(error).__name__
        raise UserError(f"Could not download {origin} ({cause}). {instead}") from error


def weights_file(path: str | Path) -> Path:
    """A run's folder stands for its best checkpoint."""
    path = Path(path)
    if not (path / "best.ckpt").exists() and (runs := sorted(path.glob("*/best.ckpt"))):
        listed = "".join(f"\n  {file.parent}" for file in runs[:10])
        raise UserError(f"{path} holds runs, and is not one. Give one of them, such as:{listed}")
    return path / "best.ckpt" if path.is_dir() else path


def read_tensors(path: Path) -> Any:
    """The contents of a .safetensors file, or of a torch file that holds only plain data."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged archive or pickle can raise nearly anything
        raise UserError(
            f"{path} is not a readable file of weights. It is cut short, is something else, or "
            "holds Python objects, which rgbz never loads."
        ) from error
    version = stored.get("rgbz_format") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > CHECKPOINT_FORMAT:
        raise UserError(f"{path} was written by a newer rgbz. Upgrade rgbz to open it.")
    return stored


def _download(origin: str) -> Path:
    """The network is asked only for what is not on disk yet."""
    if origin.startswith("https://"):
        file = Path(torch.hub.get_dir()) / "checkpoints" / origin.rpartition("/")[2]
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(origin, str(file), file.stem.rpartition("-")[2])
        return file
    cached = try_to_load_from_cache(origin, "model.safetensors")
    return Path(cached if isinstance(cached, str) else hf_hub_download(origin, "model.safetensors"))
