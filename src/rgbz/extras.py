"""Dependencies that only some commands need, and that pip installs only when asked."""

import sys
from importlib import import_module
from types import ModuleType

from rgbz.errors import UserError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of rgbz's extras installs, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"This needs {error.name}, which is not installed. Run: "
            f'{sys.executable} -m pip install "rgbz[{extra}]"'
        ) from error
