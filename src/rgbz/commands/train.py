"""`rgbz train`: one run for each job, then the table and the report for all of them."""

import hashlib
import os
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from pydantic import model_validator

from rgbz.commands.overrides import as_mapping, folder_name
from rgbz.console import say
from rgbz.formats.folders import absolute
from rgbz.training.settings import RunSettings


class Config(RunSettings):
    @model_validator(mode="before")
    @classmethod
    def _paths_outlast_the_working_folder(cls, values: Any) -> Any:
        """A checkpoint must find its data from wherever it is used."""
        return _with_absolute_paths(values)


def run(config: Config) -> None:
    from rgbz.training.run import Job, train  # after the config is checked: torch takes seconds

    hydra = HydraConfig.get()
    choices = {k: v for k, v in hydra.runtime.choices.items() if v and not k.startswith("hydra")}
    overrides = as_mapping(list(hydra.overrides.task))
    named = [choices[group] for group in ("data", "backbone", "freeze")]
    out = Path(config.out).resolve()
    job = Job(
        label=folder_name("-".join([*named, f"seed{config.seed}"])),
        group=f"{out.name}-{hashlib.sha256(bytes(out)).hexdigest()[:6]}",
        position=hydra.job.num if hydra.mode == RunMode.MULTIRUN else 0,
        overrides=overrides,
        choices=choices,
    )
    train(config, job)


def finish(out: Path) -> None:
    if not any(out.glob("*/run.json")):
        return
    from rgbz.study.report import write_report
    from rgbz.study.results import write_results_table

    say(f"\n{write_results_table(out)}\n")
    for finding in write_report(out, out):
        say(finding)
    say(f"Wrote {out / 'results.csv'} and {out / 'report.html'}")


def _with_absolute_paths(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {
        key: _absolute(key, value) if isinstance(value, str) else _with_absolute_paths(value)
        for key, value in values.items()
    }


def _absolute(key: str, value: str) -> str:
    """Values that name nothing here, such as depth.path=alpha or a regex, stay as they are."""
    file = value.rpartition(":")[0] if key == "groups" else value
    local = key in ("path", "groups", "meshes") and file and os.path.lexists(file)
    return str(absolute(file)) + value[len(file) :] if local else value
