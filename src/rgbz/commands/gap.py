"""`rgbz gap`: how far renders are from real photos, and what to render next."""

from pathlib import Path

from rgbz.analysis.gap.settings import GapSettings
from rgbz.collector import importing_torch
from rgbz.console import say


class Config(GapSettings):
    pass


def run(config: Config) -> None:
    with importing_torch():  # after the config is checked: torch takes seconds
        from rgbz.analysis.gap.run import analyse

    for line in analyse(config).findings:
        say(line)
    say(f"Wrote {Path(config.out) / 'gap.html'}")
