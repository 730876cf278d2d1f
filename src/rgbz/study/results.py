"""A row for each run: results.csv, and its short form for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rgbz.console import table
from rgbz.files import write_csv
from rgbz.study.design import named_keys, short_values, superseded, varying_keys
from rgbz.study.runs import Run, find_runs, shared_notes

_LEADING = ("box/AP50", "box/F1_tuned", "box/AP", "mask/AP50", "mask/F1_tuned", "mask/AP")
_OLDER = "A later run has the same settings, with other code or data."


def write_results_table(out: Path) -> str:
    """Write out/results.csv for the finished runs under `out`; return a table to print."""
    runs, left_out = find_runs(out)
    if not runs:
        return "\n".join(left_out)
    write_csv(out / "results.csv", result_rows(runs))

    older = superseded(runs)
    runs = [run for run in runs if run not in older]
    names = {key: short_values(runs, key) for key in varying_keys(runs)}
    shown = [name for name in _LEADING if any(r.metrics.get(name) is not None for r in runs)]
    tests = list(dict.fromkeys(run.info.test_id for run in runs))
    rows = [
        ({key: names[key][run.setting(key)] for key in names} or {"run": run.name})
        | {"seed": run.info.seed}
        | ({"test set": tests.index(run.info.test_id) + 1} if len(tests) > 1 else {})
        | {name: run.metrics.get(name) for name in shown}
        | {"steps": run.info.steps, "minutes": f"{run.info.seconds / 60:.1f}"}
        for run in runs
    ]
    notes = shared_notes(runs) + left_out
    if older:
        notes.append(f"Older runs of the same settings are only in results.csv: {len(older)}.")
    return "\n".join([table(list(rows[0]), [list(row.values()) for row in rows]), *notes])


def result_rows(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Each run's name, the settings that vary or were set, and all its figures."""
    keys = dict.fromkeys([*varying_keys(runs), *named_keys(runs)])
    figures = dict.fromkeys(name for run in runs for name in run.metrics)
    older = superseded(runs)
    return [
        {"run": run.name}
        | {key: run.setting(key) for key in keys}
        | {"seed": run.info.seed, "steps": run.info.steps, "seconds": round(run.info.seconds, 1)}
        | {name: run.metrics.get(name) for name in figures}
        | {"test_id": run.info.test_id}
        | {"notes": " ".join(run.info.notes + [_OLDER] * (run in older))}
        for run in runs
    ]
