"""Hydra's and pydantic's complaints about a config, each as one plain message."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from hydra.errors import MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue
from pydantic import ValidationError


def explain(error: Exception, command: str, config: DictConfig | None = None) -> str:
    """What is wrong. `config` is the command's default config, in which to look for a near key."""
    pointer = f"`rgbz {command} --help` lists the keys."
    if isinstance(error, ValidationError):
        return "\n".join(_invalid(detail, pointer) for detail in error.errors())
    if isinstance(error, MissingMandatoryValue):
        return f"rgbz {command} needs {error.full_key}=. {pointer}"
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        options = [name for name in error.options if not name.startswith("_")]
        return f"There is no {group}={option}. Choose from: {', '.join(options)}."
    if unknown := re.match(r"Could not override '(.+?)'", str(error)):
        if _is_unlisted(unknown[1]):
            return f"The config does not list {unknown[1]}. Add it as +{unknown[1]}=."
        near = difflib.get_close_matches(unknown[1], list(_keys(config)), n=1)
        guess = f" Did you mean {near[0]}?" if near else ""
        return f"There is no key {unknown[1]}.{guess} {pointer}"
    return str(error).strip().split("\n\n")[0]


def _is_unlisted(key: str) -> bool:
    """Whether a rendered source takes this key, though its preset leaves it out."""
    from rgbz.training.settings import RenderedSource  # too slow to import for every command

    found = re.match(r"data\.(?:rig|world)\.(\w+)", key)
    return found is not None and found[1] in RenderedSource.model_fields


def _invalid(detail: Any, pointer: str) -> str:
    key = ".".join(str(part) for part in detail["loc"] if not str(part).startswith("<"))
    if detail["type"] == "extra_forbidden":
        return f"There is no key {key}. {pointer}"
    if detail["type"] == "value_error":
        return str(detail["ctx"]["error"])
    return f"{key}={detail['input']}: {detail['msg']}."


def _keys(config: DictConfig | None, prefix: str = "") -> Iterator[str]:
    for key, value in config.items_ex(resolve=False) if config else ():
        yield f"{prefix}{key!s}"
        if isinstance(value, DictConfig):
            yield from _keys(value, f"{prefix}{key!s}.")
