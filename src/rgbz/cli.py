"""The `rgbz` command: picks a command, has Hydra compose its config, and runs each job.

A command is conf/NAME.yaml with commands/NAME.py, which has a `Config` class and `run(config)`.
One that names its own folders under `out` also has `finish(config)`, called after its last job.
`run` may return a function, the rest of its job, which is then called after the other jobs.
"""

import importlib
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import hydra
import yaml
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from rgbz.commands.cluster import following
from rgbz.commands.jobs import JobFailed, Jobs, error_message
from rgbz.commands.messages import explain
from rgbz.commands.overrides import for_hydra
from rgbz.errors import UserError
from rgbz.extras import require

# conf/ lies inside the package in a wheel, and beside src/ in a checkout.
_PACKAGE = Path(__file__).resolve().parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

_SWEEP = {"-m", "--multirun"}
# Commands write their own files under `out`, so Hydra gets no folders or logs of its own.
_HYDRA = [
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.output_subdir=null",
    "hydra.run.dir=.",
    "hydra.sweep.dir=${out}",
    "hydra.sweep.subdir=.",
    "+hydra.callbacks.launch._target_=rgbz.cli.Launch",
]


class Launch(Callback):
    """Notes the config in the launching process, since the jobs may run on other machines."""

    config: ClassVar[DictConfig | None] = None

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        Launch.config = config

    on_multirun_start = on_run_start


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, without the program's name, and return its exit status."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if command in ("-h", "--help"):
            print(_overview())
        elif command == "--version":
            print(f"rgbz {version('rgbz')}")
        elif command not in _commands():
            raise UserError(
                f"There is no command {command}. Choose from: {', '.join(_commands())}."
            )
        elif {"-h", "--help"} & set(rest):
            print(_help(command))
        else:
            return _launch(command, rest)
    except (UserError, OSError) as error:
        print(error_message(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def _launch(command: str, arguments: list[str]) -> int:
    # Hydra's parser wants the overrides together, with no option among them.
    overrides = [a for a in arguments if re.match(r"[^-=][^=]*=|~\w", a)]
    options = [a for a in arguments if a not in overrides]
    launched = any(re.match(r"hydra/launcher=(?!basic$)", o) for o in overrides)
    if any(re.match(r"hydra/launcher=(slurm|submitit)", o) for o in overrides):
        require("hydra_plugins.hydra_submitit_launcher", extra="slurm")
    sweep = launched or bool(_SWEEP & set(options))
    # Without -m, Hydra would ignore a launcher. With it, Hydra refuses to show a config.
    shows = any(re.match(r"-[ci]$|--cfg|--info", option) for option in options)
    options = [o for o in options if o not in _SWEEP] + ["-m"] * (sweep and not shows)
    jobs, Launch.config = Jobs(command), None
    try:
        with (
            _command_line([*_HYDRA, *(for_hydra(o, sweep) for o in overrides), *options]),
            following(jobs.record),
        ):
            hydra.main(str(CONF), command, version_base="1.3")(lambda c: jobs.run(c))()
    except JobFailed as failed:
        jobs.record(failed.args[0])
    except (HydraException, OmegaConfBaseException) as error:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            raise UserError(explain(error, command, hydra.compose(command))) from None
    jobs.catch_up()
    module = importlib.import_module(f"rgbz.commands.{command}")
    # If every job failed, a report on older runs would only bury the reason.
    some_ended = len(jobs.failed) < len(jobs.endings)
    if some_ended and Launch.config is not None and hasattr(module, "finish"):
        module.finish(Launch.config)
    if summary := jobs.summary():
        print(summary, file=sys.stderr)
    return 1 if jobs.failed else 0


@contextmanager
def _command_line(arguments: list[str]) -> Iterator[None]:
    """Hydra reads sys.argv, and prints and exits on an error unless it is told to raise."""
    before = sys.argv
    sys.argv = [before[0], *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        yield
    finally:
        sys.argv = before


def _commands() -> dict[str, str]:
    """Each command's name, with the first line of its config file."""
    return {
        file.stem: file.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for file in sorted(CONF.glob("*.yaml"))
    }


def _overview() -> str:
    lines = [f"  {name:<9} {summary}" for name, summary in _commands().items()]
    usage = "usage: rgbz COMMAND [-m] [key=value ...]"
    return "\n".join([usage, "", *lines, "", "`rgbz COMMAND --help` explains a command's keys."])


def _help(command: str) -> str:
    """The command's config file, then the files of the groups that it takes by default."""
    parts = [f"usage: rgbz {command} [-m] [--config-dir DIR] [--cfg job] [key=value ...]"]
    pending = [CONF / f"{command}.yaml"]
    for file in pending:
        text = file.read_text(encoding="utf-8")
        if file.parent != CONF:
            names = sorted(p.stem for p in file.parent.glob("[!_]*.yaml"))
            parts.append(f"==== {file.parent.name}={file.stem} (one of: {', '.join(names)}) ====")
        parts.append(text.strip())
        for entry in yaml.safe_load(text).get("defaults", ()):
            if isinstance(entry, dict):
                pending += [CONF / g / f"{o}.yaml" for g, o in entry.items() if o]
            elif entry != "_self_":
                pending.append(file.parent / f"{entry}.yaml")
    return "\n\n".join(parts)
