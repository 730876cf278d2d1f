"""Models from the Hugging Face hub or from a folder, loaded through transformers."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from rgbz.errors import UserError
from rgbz.extras import require

_NEEDED = ("config.json", "*processor_config.json", "*.safetensors")


def load(name: str, architecture: str, model_types: Collection[str] = ()) -> tuple[Any, Any]:
    """The model, in float32, and its image processor. No code that comes with it is run.

    Args:
        architecture: the class in transformers that loads it.
        model_types: the only ones that will do, if that class would load others.
    """
    transformers = require("transformers", extra="label")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = _locate(name)
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if model_types and config.model_type not in model_types:
            raise ValueError(f"its type is {config.model_type}")
        model, loaded = getattr(transformers, architecture).from_pretrained(
            folder, dtype="float32", use_safetensors=True, output_loading_info=True
        )
        if lacking := loaded["missing_keys"]:
            raise ValueError(f"it has no weights for {min(lacking)}")
        processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # configs, weights and processors each fail in their own ways
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"model={name} does not load as {architecture} ({cause}). Choose another."
        ) from error
    return model, processor


def _locate(name: str) -> Path:
    """The network is asked only for what is not on disk yet."""
    folder = Path(name).expanduser()
    if folder.exists():
        if lacking := _lacking(folder):
            raise UserError(
                f"model={name} has no {lacking}. Give a folder to which both the model and its "
                "processor were saved with save_pretrained."
            )
        return folder
    wanted = ["*.json", "*.safetensors"]
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        if not _lacking(folder):
            return folder
    try:
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # the client raises many kinds, and all mean the same here
        raise UserError(
            f"{name} is not a folder, and could not be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the connection, or set model= to a "
            "folder that holds a copy."
        ) from error


def _lacking(folder: Path) -> str | None:
    return next((pattern for pattern in _NEEDED if not any(folder.glob(pattern))), None)
