"""`rgbz report`: finished runs to a page that says what helped."""

import json
from pathlib import Path
from typing import Any

from rgbz.console import say
from rgbz.settings import Settings
from rgbz.training.settings import Logger


class Config(Settings):
    runs: str
    baseline: dict[str, Any] | None
    out: str
    logger: Logger


def run(config: Config) -> None:
    baseline = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (config.baseline or {}).items()
    }
    report_on(Path(config.runs), Path(config.out), config.logger, baseline)


def report_on(
    runs: Path, out: Path, logger: Logger, baseline: dict[str, str] | None = None
) -> None:
    """Write the report, print its findings, and then log it."""
    from rgbz.study.dashboard import publish
    from rgbz.study.report import build_report, save_report

    report = build_report(runs, baseline)
    save_report(report, out)
    say("\n".join(report.findings))
    say(f"Wrote {out / 'results.csv'} and {out / 'report.html'}")
    publish(report, logger, out)
