"""Dependencies that only some commands need, and that pip installs only when asked."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from rgbz.errors import UserError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of rgbz's extras installs, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs {error.name}, which is not installed. In rgbz's folder, run: "
            f'pip install -e ".[{extra}]"'
        ) from error


class _Later:
    """Stands for one of transformers' classes until it is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(getattr(import_module("transformers"), self._name), attribute)


def import_torchmetrics_alone() -> None:
    """Import torchmetrics without transformers, which it would load for its text metrics."""
    if "transformers" in sys.modules:
        return
    stand_in = sys.modules["transformers"] = ModuleType("transformers")
    vars(stand_in).update({name: _Later(name) for name in ("AutoModel", "AutoTokenizer")})
    try:
        import_module("torchmetrics")
    finally:
        del sys.modules["transformers"]
