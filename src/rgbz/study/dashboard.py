"""A report on W&B: its tables and plots in a run of their own, and a workspace around them."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rgbz.console import say
from rgbz.files import write_text
from rgbz.study.report import Report
from rgbz.study.runs import leading_kind
from rgbz.training.settings import Logger
from rgbz.training.tracking import ARM, OVERLAYS, group_of, tracking

if TYPE_CHECKING:
    from wandb_workspaces.workspaces import Workspace

_KEY = "report"
_MOST_CLASSES, _MOST_OVERLAYS = 12, 6


def publish(report: Report, settings: Logger, out: Path) -> None:
    """Log the report from the folder `out`. The workspace is saved only when online."""
    group = _groups(report)[0]
    with tracking(settings, out, group, {ARM: _KEY}, command="report") as tracker:
        tracker.table(f"{_KEY}/results", report.results)
        tracker.page(_KEY, report)
        if tracker.online:
            with tracker.guarded():
                url = _saved(report, tracker.run.entity, tracker.run.project, tracker.pictures, out)
                say(f"W&B workspace: {url}")


def workspace(report: Report, entity: str, project: str, photos: bool) -> "Workspace":
    """A view of the report's runs in which each arm is one line or bar: the mean of its seeds.

    `photos` is whether the user's images were logged, and so get panels.
    """
    from wandb_workspaces import workspaces as ws  # it imports wandb, which takes a second
    from wandb_workspaces.reports import v2 as wr

    seeds: Any = {"groupby": ARM, "groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}
    make: dict[str, Callable[[str], Any]] = {
        "line": lambda key: wr.LinePlot(title=key, x="step", y=[key], **seeds),
        "bar": lambda key: wr.BarPlot(title=key, metrics=[key], **seeds),
        "table": lambda key: wr.WeavePanelSummaryTable(table_name=key),
        "media": lambda key: wr.MediaBrowser(title=key, media_keys=[key]),
    }
    sections: dict[str, list] = {}
    for section, kind, key in _panels(report, photos):
        sections.setdefault(section, []).append(make[kind](key))
    groups = _groups(report)
    return ws.Workspace(
        entity=entity,
        project=project,
        name=re.sub(r"[^\w -]", "_", f"rgbz {groups[0]}"),  # the library refuses symbols here
        sections=[
            ws.Section(name=name, panels=panels, is_open=i < 3)
            for i, (name, panels) in enumerate(sections.items())
        ],
        settings=ws.WorkspaceSettings(x_axis="step", max_runs=len(report.runs) + 1),
        runset_settings=ws.RunsetSettings(
            filters=f'Metric("Group") in [{", ".join(map(_literal, groups))}]',
            groupby=[ws.Config(ARM)],
        ),
    )


def _panels(report: Report, photos: bool) -> Iterator[tuple[str, str, str]]:
    """Each panel's section, its kind, and the key that it shows."""
    runs, kind = report.runs, leading_kind(report.runs)
    tables, plots = list(report.tables), list(report.pictures())
    yield "Answers", "table", f"{_KEY}/findings"
    yield from (("Answers", "media", f"{_KEY}/{n}") for n in plots if n.endswith("differences"))
    leading = [f"{kind}/{figure}" for figure in ("AP50", "F1_tuned", "AP")]
    for name in (*leading, *(f"depth_blanked/{each}" for each in leading)):
        if any(run.metrics.get(name) is not None for run in runs):
            yield "Test scores, by arm", "bar", f"test/{name}"
    logged = dict.fromkeys(key for run in runs for row in run.history for key in row)
    for name in (f"val/{kind}/AP50", f"val/{kind}/AP", f"val/{kind}/F1"):
        yield "Validation, by arm", "line", name
    for name in [key for key in logged if key.startswith(f"val/{kind}/F1/")][:_MOST_CLASSES]:
        yield "Validation, by arm", "line", name
    for name in (key for key in logged if key.startswith(("train/loss", "val/loss"))):
        yield "Losses, by arm", "line", name
    for name in dict.fromkeys(name for run in runs for name in run.info.sources):
        yield "Each source's realised share", "bar", f"share/{name}"
    if photos:
        yield from (("Overlays", "media", f"{OVERLAYS}/{n}") for n in range(_MOST_OVERLAYS))
        yield from (("Worst images", "media", f"{_KEY}/{n}") for n in report.pictures(photos=True))
    yield from (("Plots", "media", f"{_KEY}/{n}") for n in plots if not n.endswith("differences"))
    yield from (("Tables", "table", f"{_KEY}/{name}") for name in ("results", *tables))


def _groups(report: Report) -> list[str]:
    """The W&B groups that the runs were logged in."""
    return list(
        dict.fromkeys(
            run.config.get("logger", {}).get("group") or group_of(run.folder.path.parent)
            for run in report.runs
        )
    )


def _literal(text: str) -> str:
    """The library parses filters as Python, after rewriting operators even inside quotes."""
    return "'" + "".join(f"\\U{ord(letter):08x}" for letter in text) + "'"


def _saved(report: Report, entity: str, project: str, photos: bool, out: Path) -> str:
    """The workspace's address. One that was saved before is kept, with any edits made to it."""
    layout = json.dumps([entity, project, _groups(report), *_panels(report, photos)])
    note = out / "wandb" / f"workspace-{hashlib.sha256(layout.encode()).hexdigest()[:12]}.txt"
    if not note.exists():
        write_text(note, workspace(report, entity, project, photos).save().url)
    return note.read_text(encoding="utf-8")
