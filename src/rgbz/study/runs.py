"""Finished runs, read back from their folders."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rgbz.errors import UserError
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from rgbz.metrics.figures import Figures
from rgbz.metrics.shapes import Kind
from rgbz.sample import Source
from rgbz.training.run_folder import RunFolder, RunInfo

_CURVES = ("step", "epoch", "train/", "val/")
UNREADABLE = (UserError, OSError, ValueError, KeyError, yaml.YAMLError)


@dataclass(frozen=True, eq=False)
class Run:
    """`name` is the folder's path below the one searched. `config` is nested, as in its file."""

    name: str
    folder: RunFolder
    info: RunInfo
    config: dict[str, Any]
    metrics: Figures
    history: list[dict[str, float]]

    def setting(self, key: str) -> str:
        """The value of a config group or a dotted key, as text, whether it was set or not."""
        if key in self.info.choices:
            return self.info.choices[key]
        node: Any = self.config
        for part in key.split("."):
            if not isinstance(node, dict) or part not in node:
                return self.info.overrides.get(key, "null")
            node = node[part]
        return node if isinstance(node, str) else json.dumps(node, ensure_ascii=False)

    def truth(self) -> Source:
        """The test split's labels."""
        return read_source(ReadSettings(path=str(self.folder.truth)), pixels=False)

    @property
    def keys(self) -> list[str]:
        """Every dotted key in the config."""
        return list(_leaves(self.config))


def find_runs(root: Path) -> tuple[list[Run], list[str]]:
    """The finished runs in or under a folder, in sweep order, and why any others were left out."""
    runs, left_out = [], []
    for marker in sorted(root.rglob("run.json")):
        name = marker.parent.relative_to(root).as_posix()
        name = root.resolve().name if name == "." else name
        try:
            runs.append(_read(RunFolder(marker.parent), name))
        except UNREADABLE as error:
            left_out.append(unreadable(name, error))
    return sorted(runs, key=lambda run: (run.info.position, run.info.started)), left_out


def unreadable(name: str, error: Exception) -> str:
    return f"{name} is left out: {' '.join(str(error).split())[:300]}"


def leading_kind(runs: Sequence[Run]) -> Kind:
    """Masks where every run was scored on them, otherwise boxes."""
    return "mask" if all(run.metrics.get("mask/AP") is not None for run in runs) else "box"


def shared_notes(runs: Sequence[Run]) -> list[str]:
    """Each note once, after the names of its runs unless all have it."""
    owners: dict[str, list[str]] = {}
    for run in runs:
        for note in run.info.notes:
            owners.setdefault(note, []).append(run.name)
    return [
        note if len(names) == len(runs) else f"{', '.join(names)}: {note}"
        for note, names in owners.items()
    ]


def _read(folder: RunFolder, name: str) -> Run:
    info = folder.info()
    with folder.history.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        wanted = [k for k in rows.fieldnames or () if k.startswith(_CURVES)]
        history = [{key: float(row[key]) for key in wanted if row[key]} for row in rows]
    config = yaml.load(folder.config.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return Run(name, folder, info, config, json.loads(folder.metrics.read_bytes()), history)


def _leaves(node: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in node.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"
