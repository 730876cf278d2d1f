"""`rgbz train`: one run for each job, then the table and the report for all of them."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from pydantic import model_validator

from rgbz.collector import no_collection
from rgbz.commands.overrides import as_mapping, folder_name
from rgbz.commands.report import report_on
from rgbz.console import say
from rgbz.formats.folders import absolute
from rgbz.training.run_folder import clear_scraps
from rgbz.training.settings import Logger, RunSettings


class Config(RunSettings):
    @model_validator(mode="before")
    @classmethod
    def _paths_outlast_the_working_folder(cls, values: Any) -> Any:
        """A checkpoint must find its data from wherever it is used."""
        return _with_absolute_paths(values)


def run(config: Config) -> Callable[[], object] | None:
    with no_collection():  # only after the config is checked, as torch takes seconds
        from rgbz.training.run import Job, train
        from rgbz.training.tracking import group_of

    hydra = HydraConfig.get()
    choices = {k: v for k, v in hydra.runtime.choices.items() if v and not k.startswith("hydra")}
    overrides = as_mapping(list(hydra.overrides.task))
    # data.channels may overrule the preset, whose name would then mislead.
    data = re.sub(r"^rgbz?(?=_)", config.data.channels, choices["data"])
    named = [data, choices["backbone"], choices["freeze"]]
    job = Job(
        label=folder_name("-".join([*named, f"seed{config.seed}"])),
        group=group_of(Path(config.out)),
        position=hydra.job.num if hydra.mode == RunMode.MULTIRUN else 0,
        overrides=overrides,
        choices=choices,
    )
    return None if train(config, job, wait=False) else partial(train, config, job)


def finish(config: DictConfig) -> None:
    out = Path(str(config.out))
    from rgbz.study.results import write_results_table

    logger = Logger.model_validate(OmegaConf.to_container(config.logger, resolve=True))
    with FileLock(out / ".lock"):  # or a command that had listed fewer runs might write last
        clear_scraps(out)
        say(f"\n{write_results_table(out)}\n")
        report_on(out, out, logger)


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
