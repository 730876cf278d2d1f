"""Overrides as people type them, in the form that Hydra's grammar needs."""

import json
import os
import re
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import OverrideParseException
from omegaconf import OmegaConf

from rgbz.errors import UserError

# The last part of each key whose value is a path or a pattern, and so is never Hydra syntax.
_VERBATIM = {"path", "out", "checkpoint", "predictions", "input", "runs", "meshes", "groups"}


def for_hydra(argument: str, sweep: bool) -> str:
    """One command-line argument, quoted where Hydra would refuse or misread it."""
    # A source takes more keys than its preset lists, and nobody should need to know which it does.
    argument = re.sub(r"^\+(?=data\.)", "++", argument)
    key, equals, value = argument.partition("=")
    if not equals or key.startswith("-") or value == "null":
        return argument
    if key.lstrip("+").rpartition(".")[2] in _VERBATIM:
        if value[:1] in ("'", '"') and _parses(argument):
            return argument
        several = sweep and not key.endswith(("out", "groups")) and not os.path.lexists(value)
        return f"{key}=" + ",".join(map(_path, value.split(",") if several else [value]))
    if _parses(argument):
        return argument
    if value[:1] in ("{", "["):
        return f"{key}={_container(argument, value)}"
    return f"{key}={_quoted(value)}"


def as_mapping(overrides: list[str]) -> dict[str, str]:
    """A job's overrides, with values as text."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    texts = {o.key_or_group: "null" if o.value() is None else str(o.value()) for o in parsed}
    return {
        key: re.sub(r"\$\{packed:(\w+)}", lambda found: str(_unpacked(found[1])), text)
        for key, text in texts.items()
    }


def folder_name(text: str) -> str:
    """Text made safe as a folder's name, on any system and as a value in a later override."""
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-.")[:100]


def _parses(argument: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([argument])
    except OverrideParseException:
        return False
    return True


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _path(text: str) -> str:
    if text == "null":
        return text
    if text == "~" or text.startswith(("~/", "~\\")):
        text = str(Path.home()) + text[1:]
    return _quoted(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def _container(argument: str, value: str) -> str:
    """Hydra takes no accent or quote in a mapping's keys, so such a value travels as hex."""
    try:
        parsed = yaml.load(re.sub(r":(?![\s/\\])", ": ", value), yaml.BaseLoader)
    except yaml.YAMLError:
        raise UserError(f"Cannot read {argument}. Write it as {{a:b,c:d}} or [a,b].") from None
    return "${packed:x" + json.dumps(parsed).encode().hex() + "}"


def _unpacked(packed: str) -> Any:
    return json.loads(bytes.fromhex(packed[1:]))


OmegaConf.register_new_resolver("packed", _unpacked, replace=True)
