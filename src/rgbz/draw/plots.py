"""Charts as PNG bytes, in one style. matplotlib's global state is left as it was."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from textwrap import fill
from typing import Any, Self

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rgbz.draw.fonts import font_file

# Grey for the baseline, then Okabe and Ito's and Tol's colours, which suit colour-blind readers.
COLOURS = "#5b6470 #0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #882255 #999933 #332288".split()  # noqa: SIM905
_WIDTH, _DPI = 10.0, 150
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa1ab",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Series:
    """Values [N], each with a range from `low` to `high` if given. NaN is left blank.

    Series with the same label share a colour. `x` is for curves.
    """

    label: str
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    x: ArrayLike = ()
    dashed: bool = False

    @classmethod
    def of(cls, label: str, intervals: Iterable[Any], x: ArrayLike = ()) -> Self:
        """From things that have a `value`, a `low` and a `high`, which may be None."""
        y, low, high = np.array([(each.value, each.low, each.high) for each in intervals], float).T
        return cls(label, y, low, high, x)


Panels = Mapping[str, Sequence[Series]]


def curves(
    panels: Panels,
    x_label: str,
    y_label: str,
    unit: bool = False,
    ticks: Sequence[float] | None = None,
) -> bytes:
    """A panel of lines for each title. `unit` fixes y to 0..1.

    With `ticks`, the points are few and are marked, on a log scale if they span a factor of 8.
    """
    columns = min(len(panels), 4 if len(panels) in (4, 7, 8) or len(panels) > 9 else 3)
    rows = math.ceil(len(panels) / columns)
    with chart(panels, [], 2.5 * rows + 0.6 * (columns < 3)) as (figure, colours):
        for i, (title, lines) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, max(columns, 2), i + 1, title=fill(title, 30))
            for line in lines:
                _draw_line(axes, line, colours[line.label], marked=ticks is not None)
            axes.set(xlabel=x_label * (i + columns >= len(panels)))
            axes.set(ylabel=y_label * (i % columns == 0), ylim=(-0.02, 1.02) if unit else None)
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            if ticks is not None:
                axes.set_xscale("log" if 0 < 8 * min(ticks) <= max(ticks) else "linear")
                axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
                axes.minorticks_off()
        return png(figure)


def bars(panels: Panels, categories: Sequence[str], y_label: str) -> bytes:
    """For each title, a panel of grouped bars between 0 and 1, with whiskers."""
    crowded = len(categories) > 6
    shape = (len(panels), 1) if crowded else (1, len(panels))
    with chart(panels, categories, 2.8 * shape[0]) as (figure, colours):
        for i, (title, groups) in enumerate(panels.items()):
            axes = figure.add_subplot(*shape, i + 1, title=title, ylim=(0, 1.02), ylabel=y_label)
            places, width = np.arange(len(categories)), min(0.8 / len(groups), 0.35)
            for k, group in enumerate(groups):
                x = places + (k - (len(groups) - 1) / 2) * width
                axes.bar(x, group.y, width * 0.92, color=colours[group.label])
                if group.low is not None and group.high is not None:
                    axes.vlines(x, group.low, group.high, color="#1c1e22", linewidth=1)
            axes.set_xticks(places, [_wrapped(name, 12) for name in categories])
            axes.set_xlim(-0.6, len(categories) - 0.4)
            axes.grid(False, axis="x")
        return png(figure)


def stacks(parts: Sequence[Series], rows: Sequence[str], x_label: str) -> bytes:
    """A horizontal bar for each row, made of the parts."""
    with chart({"": parts}, rows, 0.7 + 0.38 * len(rows)) as (figure, colours):
        axes = figure.add_subplot(xlabel=x_label)
        left = np.zeros(len(rows))
        for part in parts:
            axes.barh(range(len(rows)), part.y, 0.62, left, color=colours[part.label])
            left = left + np.asarray(part.y)
        _name_rows(axes, rows)
        axes.set_xlim(0, max(left.max(), 1) * 1.02)
        return png(figure)


def forest(
    columns: Sequence[Series], rows: Sequence[str], heads: Sequence[bool], clear: np.ndarray
) -> bytes:
    """A panel for each series: a difference and its interval on each row, about a line at 0.

    `heads` picks the rows that lead a group. `clear`, bool [columns, rows], picks the differences
    that get a colour.
    """
    with chart({each.label: [] for each in columns}, rows, 0.8 + 0.36 * len(rows)) as (figure, _):
        panels = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)[0]
        for axes, column, settled in zip(panels, columns, clear, strict=True):
            signed = np.where(np.asarray(column.y) > 0, COLOURS[3], COLOURS[2])
            colours = np.where(settled, signed, COLOURS[0]).tolist()
            axes.axvline(0, color="#1c1e22", linewidth=0.8)
            axes.hlines(
                range(len(rows)), column.low, column.high, colours, linewidth=1.5 + np.array(heads)
            )
            axes.scatter(column.y, range(len(rows)), 18 + 32 * np.array(heads), colours, zorder=3)
            for row in np.flatnonzero(heads)[1:]:
                axes.axhline(row - 0.5, color="#9aa1ab", linewidth=0.6)
            axes.set_title(column.label)
            axes.grid(False, axis="y")
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _name_rows(panels[0], rows)
        for label, head in zip(panels[0].get_yticklabels(), heads, strict=True):
            label.set_color("black" if head else "#7b838e")
        return png(figure)


@contextmanager
def chart(
    panels: Panels, words: Iterable[str], height: float
) -> Iterator[tuple[Figure, dict[str, str]]]:
    """A figure in the house style, with a legend if there are several labels, and their colours."""
    labels = list(dict.fromkeys(each.label for series in panels.values() for each in series))
    colours = dict(zip(labels, cycle(COLOURS if len(labels) > 1 else COLOURS[1:])))
    files = dict.fromkeys(font_file(text) for text in ("", *panels, *labels, *words))
    families = [get_font(file).family_name for file in files]
    with matplotlib.rc_context({**_STYLE, "font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        across = max(1, min(len(labels), 125 // (max(map(len, labels), default=0) + 8)))
        down = max(1, math.ceil(len(labels) / across))
        across, legend = math.ceil(len(labels) / down), 0.1 + 0.2 * down if len(labels) > 1 else 0
        figure = Figure((_WIDTH, height + legend), _DPI, layout="constrained")
        if legend:
            keys = [Line2D([], [], color=colour, linewidth=5) for colour in colours.values()]
            figure.legend(keys, labels, loc="outside upper left", ncols=across, handlelength=1)
        yield figure, colours


def _draw_line(axes: Axes, line: Series, colour: str, marked: bool) -> None:
    marked = marked or np.size(line.x) == 1
    style = ("--" if line.dashed else "-") + "o" * marked
    axes.plot(line.x, line.y, style, color=colour, linewidth=1.5, markersize=4)
    if line.low is not None and line.high is not None:
        axes.fill_between(line.x, line.low, line.high, color=colour, alpha=0.15, linewidth=0)


def _name_rows(axes: Axes, rows: Sequence[str]) -> None:
    axes.set_yticks(range(len(rows)), [_wrapped(row, 48) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def _wrapped(text: str, width: int) -> str:
    return "\n".join(fill(line, width, max_lines=2, placeholder="…") for line in text.splitlines())


def png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=_DPI, facecolor="white")
    return file.getvalue()
