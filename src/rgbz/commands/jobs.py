"""Running a command's jobs so that one's failure is told at once, and stops no other."""

import errno
import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from rgbz.commands.messages import explain
from rgbz.commands.overrides import as_mapping, folder_name
from rgbz.errors import UserError


@dataclass(frozen=True)
class Ending:
    """How a job ended. `failure` is text: Hydra would keep an exception, and its tensors too."""

    number: int
    overrides: dict[str, str]
    failure: str | None = None


class JobFailed(Exception):
    """How a job that a launcher ran elsewhere sends back its `Ending`."""


class Jobs:
    """The jobs of one command line."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.endings: list[Ending] = []
        self._put_off: list[tuple[Ending, Callable[[], object]]] = []

    @property
    def failed(self) -> list[Ending]:
        return [ending for ending in self.endings if ending.failure]

    def run(self, config: DictConfig) -> None:
        """Hydra's task."""
        hydra = HydraConfig.get()
        sweep = hydra.mode == RunMode.MULTIRUN
        job = Ending(hydra.job.num if sweep else 0, as_mapping(list(hydra.overrides.task)))
        self._attempt(job, partial(self._start, config, job, sweep))
        if not hydra.launcher._target_.endswith("BasicLauncher"):
            self.catch_up()
            if self.endings[-1].failure:
                raise JobFailed(self.endings[-1])

    def catch_up(self) -> None:
        """Run what jobs have put off, since another command was at work on them."""
        while self._put_off:
            self._attempt(*self._put_off.pop(0))

    def record(self, ending: Ending) -> None:
        if ending.failure in [earlier.failure for earlier in self.failed]:
            print(f"Job {ending.number} failed in the same way.", flush=True)
        elif ending.failure:
            print(ending.failure, file=sys.stderr, flush=True)
        self.endings.append(ending)

    def summary(self) -> str | None:
        """The failed jobs, by the settings that tell them apart, unless all failed alike."""
        if not self.failed or len({ending.failure for ending in self.endings}) == 1:
            return None
        lines = [f"{len(self.failed)} of {len(self.endings)} jobs failed:"]
        for ending in sorted(self.failed, key=lambda ending: ending.number):
            own = "".join(
                f" {key}={value}"
                for key, value in ending.overrides.items()
                if any(other.overrides.get(key) != value for other in self.endings)
            )
            cause = str(ending.failure).strip().splitlines()[-1].removeprefix("error: ")
            lines.append(f"  job {ending.number}{own}: {cause}")
        return "\n".join(lines)

    def _attempt(self, job: Ending, work: Callable[[], object]) -> None:
        try:
            rest = work()
        except (UserError, OSError) as error:
            self.record(replace(job, failure=error_message(error)))
        except Exception:
            self.record(replace(job, failure=traceback.format_exc()))
        else:
            if callable(rest):
                self._put_off.append((job, rest))
            else:
                self.record(job)

    def _start(self, config: DictConfig, job: Ending, sweep: bool) -> object:
        module = importlib.import_module(f"rgbz.commands.{self.command}")
        try:
            values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
            if sweep and not hasattr(module, "finish"):
                values["out"] = str(Path(str(values["out"])) / _job_folder(job))
            checked = module.Config.model_validate(values)
        except (ValidationError, OmegaConfBaseException) as error:
            raise UserError(explain(error, self.command)) from None
        return module.run(checked)


def error_message(error: UserError | OSError) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"error: {error.strerror}. Free some space, and run the same command again."
    return f"error: {error}"


def _job_folder(job: Ending) -> str:
    parts = [f"{key}-{Path(value).name}" for key, value in job.overrides.items() if key != "out"]
    return folder_name("_".join([str(job.number), *parts]))
