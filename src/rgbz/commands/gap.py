"""`rgbz gap`: how far renders are from real photos, and what to render next."""

from pathlib import Path

from rgbz.analysis.gap.settings import GapSettings
from rgbz.console import say


class Config(GapSettings):
    pass


def run(config: Config) -> None:
    from rgbz.analysis.gap.run import analyse  # after the config is checked: torch takes seconds

    for line in analyse(config).findings:
        say(line)
    say(f"Wrote {Path(config.out) / 'gap.html'}")
