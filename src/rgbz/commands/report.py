"""`rgbz report`: finished runs to a page that says what helped."""

import json
from pathlib import Path
from typing import Any

from rgbz.console import say
from rgbz.settings import Settings


class Config(Settings):
    runs: str
    baseline: dict[str, Any] | None
    out: str


def run(config: Config) -> None:
    from rgbz.study.report import write_report

    baseline = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in (config.baseline or {}).items()
    }
    out = Path(config.out)
    say("\n".join(write_report(Path(config.runs), out, baseline)))
    say(f"Wrote {out / 'report.html'}")
