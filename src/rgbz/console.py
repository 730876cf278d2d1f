"""What commands show in the terminal: messages and tables on stdout, progress on stderr."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

from tqdm import tqdm


def say(text: str = "") -> None:
    """Print without tearing a progress bar."""
    with tqdm.external_write_mode() if sys.stderr.isatty() else nullcontext():
        print(text, flush=True)


class _LoggedProgress(tqdm):
    """Whole lines, for a file or a pipe, where a bar cannot be redrawn."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            print(self, file=sys.stderr, flush=True)


def progress(
    items: Iterable | None, what: str, total: int | None = None, unit: str = "image", done: int = 0
) -> tqdm:
    """A progress bar that stays hidden for quick work, and writes seldom when sent to a log."""
    watched = sys.stderr.isatty()
    return (tqdm if watched else _LoggedProgress)(
        items,
        desc=what,
        total=total,
        initial=done,
        unit=unit,
        delay=1 if watched else 30,
        mininterval=0.2 if watched else 30,
        maxinterval=60,
        dynamic_ncols=watched,
        leave=False,
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. Floats get three decimals, and an undefined figure is a dash."""

    def cell(value: object) -> str:
        if value is None:
            return "-"
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
