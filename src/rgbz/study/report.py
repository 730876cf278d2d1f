"""Finished runs to one self-contained page, with its tables as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rgbz.console import counted, progress
from rgbz.draw.page import Chapter, Exhibit, Page, Row, Table
from rgbz.errors import UserError
from rgbz.files import write_csv, write_text
from rgbz.metrics.resampling import BY_IMAGE
from rgbz.study import answers
from rgbz.study.comparisons import COLUMNS, ONE_SEED, compare
from rgbz.study.design import (
    arms_of,
    named_keys,
    short_values,
    spelt,
    superseded,
    varying_keys,
)
from rgbz.study.evidence import Evidence, evidence_of
from rgbz.study.exhibits import Study
from rgbz.study.learning import learning
from rgbz.study.mistakes import mistakes, worst_images
from rgbz.study.results import result_rows
from rgbz.study.runs import UNREADABLE, Run, find_runs, unreadable
from rgbz.training.notes import model_labelled
from rgbz.training.tracking import is_setting

_TABLES = (
    *("scores", "classes", "depth_blanked", "losses", "errors", "recall_by_size", "confusion"),
    *("runs", "settings"),
)


@dataclass(frozen=True)
class Report(Page):
    """A chapter for each test set. `runs` has every finished run, used or not."""

    runs: list[Run] = field(default_factory=list)

    @property
    def results(self) -> list[Row]:
        """A row for each run."""
        return result_rows(self.runs)

    def exhibits(self) -> Iterator[Exhibit]:
        """Tables' rows say which test set they are of, and so do pictures' names, if need be."""
        for number, chapter in enumerate(self.chapters, 1):
            for each in chapter.exhibits:
                if isinstance(each, Table):
                    yield replace(each, rows=[{"test_set": number} | row for row in each.rows])
                else:
                    prefix = f"test_set_{number}/" * (len(self.chapters) > 1)
                    yield replace(each, name=prefix + each.name)


def build_report(runs: Path, baseline: Mapping[str, str] | None = None) -> Report:
    """`baseline` names the values to compare against, where they are not the first that ran."""
    if not runs.is_dir():
        raise UserError(f"runs={runs} is not a folder. Give the out= folder of `rgbz train`.")
    finished, notes = find_runs(runs)
    older = superseded(finished)
    evidence: dict[Run, Evidence] = {}
    current = [run for run in finished if run not in older]
    _check_baseline(current, baseline or {})
    for run in progress(current, "Scoring", unit="run"):
        try:
            if run.metrics.get("box/AP") is None:
                raise UserError("its test set holds no objects.")
            evidence[run] = evidence_of(run)
        except UNREADABLE as error:
            notes.append(unreadable(run.name, error))
    if not evidence:
        advice = "Give the out= folder of `rgbz train`."
        raise UserError(
            " ".join([f"No finished run under {runs} can be used.", *(notes or [advice])])
        )

    tests: dict[str, list[Run]] = {}
    for run in evidence:
        tests.setdefault(run.info.test_id, []).append(run)
    chapters = [
        _chapter(Study(arms_of(own, baseline), evidence), _title(number, own, list(evidence)))
        for number, own in enumerate(tests.values(), 1)
    ]
    if len(tests) > 1:
        notes.append(
            f"There are {len(tests)} test sets, and only runs that share one are compared."
        )
    if older:
        notes.append(
            "Left out, as the same settings were run again with other code or data: "
            f"{', '.join(run.name for run in older)}."
        )
    return Report("rgbz report", chapters, notes, finished)


def save_report(report: Report, out: Path) -> None:
    """Write report.html, results.csv, comparisons.csv and tables/*.csv."""
    tables = report.tables
    write_csv(out / "results.csv", report.results)
    if "comparisons" in tables:
        write_csv(out / "comparisons.csv", tables["comparisons"])
    else:
        write_text(out / "comparisons.csv", ",".join(COLUMNS) + "\n")
    for name in _TABLES:
        path = out / "tables" / f"{name}.csv"
        if name in tables:
            write_csv(path, tables[name])
        else:
            path.unlink(missing_ok=True)
    report.save(out / "report.html")


def _chapter(study: Study, title: str) -> Chapter:
    first, test = study.runs[0], study.test
    caveats = [each for each in first.info.notes if all(each in r.info.notes for r in study.runs)]
    caveats += [note for note in _labelling(first) if note not in caveats]
    caveats += [ONE_SEED] * all(len(arm.runs) == 1 for arm in study.arms)
    caveats += [BY_IMAGE] * (test.by_image and not first.info.stand_in)
    if test.by_image and first.info.stand_in:
        caveats.append("Single images were resampled, as each is rendered on its own.")
    comparisons = compare(study.arms, study.evidence)

    images = counted(test.images, "stand-in image" if first.info.stand_in else "image")
    summary = (
        f"{counted(len(study.runs), 'run')} in {counted(len(study.arms), 'arm')}, tested on "
        f"{images}{'' if test.by_image else ' in ' + counted(test.groups, 'group')}, with "
        f"{counted(sum(test.truths.values()), 'object')} of {counted(len(test.truths), 'class')}. "
        "Every interval is 95%."
    )
    if (every := study.evidence[first].kinds["box"].images) > test.images:
        summary += f" Those are the ones with masks; boxes are scored on all {every:,}."
    if len(study.drawn) < len(study.arms):
        summary += f" Plots show the first {len(study.drawn)} arms; tables hold them all."
    if len(study.classes) < len(test.truths):
        summary += f" Plots show the {len(study.classes)} commonest classes."
    sections: dict[str, list] = {
        "Differences": list(answers.differences(study, comparisons, caveats)),
        "Scores": list(answers.scores(study)),
        "Depth": list(answers.depth(study)),
        "Training": list(learning(study)),
        "Errors": list(mistakes(study)),
        "Worst images": list(worst_images(study)),
        "Runs": [_runs_table(study), *_settings_table(study)],
    }
    findings = list(answers.findings(study, comparisons, caveats))
    named = dict.fromkeys(["data", "backbone", "init", "freeze", *named_keys(study.runs)])
    values = {key: list(short_values(study.runs, key).values()) for key in named}
    shared = spelt({key: own[0] for key, own in values.items() if len(own) == 1})
    return Chapter(summary, findings, sections, caveats, shared, title)


def _labelling(run: Run) -> list[str]:
    """Older runs did not note model-labelled masks, but their data may still tell."""
    with suppress(*UNREADABLE):
        return model_labelled(run.config["data"]["real"]["path"], run.truth().records, depth=False)
    return []


def _runs_table(study: Study) -> Table:
    names = [f"{study.kind}/AP50", f"{study.kind}/F1_tuned"]
    rows = [
        {"run": run.name, "seed": run.info.seed}
        | {name: run.metrics.get(name) for name in names}
        | {"threshold": run.info.thresholds.get(study.kind)}
        | {"best step": run.info.best_step, "steps": run.info.steps}
        | {"minutes": f"{run.info.seconds / 60:.1f}"}
        | {
            "trained on": ", ".join(
                f"{use.images:,} {name} ({use.realised:.0%})"
                for name, use in run.info.sources.items()
            )
        }
        for run in study.runs
    ]
    caption = "Percentages are each source's share of the samples. results.csv has every figure."
    return Table("runs", "Every run", caption, rows)


def _settings_table(study: Study) -> Iterator[Table]:
    keys = dict.fromkeys(key for run in study.runs for key in run.keys if is_setting(key))
    values = {key: {arm.label: arm.runs[0].setting(key) for arm in study.arms} for key in keys}
    rows = [{"key": key} | each for key, each in values.items() if len(set(each.values())) > 1]
    if rows:
        caption = "One setting, such as data=, can change several keys."
        yield Table("settings", "Every key that differs between arms", caption, rows, folded=True)


def _title(number: int, own: Sequence[Run], every: Sequence[Run]) -> str:
    """A test set's number, and the settings that only its runs have."""
    others = [run for run in every if run not in own]
    marks = {
        key: short_values(every, key)[own[0].setting(key)]
        for key in varying_keys(every)
        if len({run.setting(key) for run in own}) == 1
        and any(run.setting(key) != own[0].setting(key) for run in others)
    }
    return f"Test set {number}" + (f" ({spelt(marks)})" if marks else "")


def _check_baseline(runs: Sequence[Run], baseline: Mapping[str, str]) -> None:
    keys = varying_keys(runs)
    for key, value in baseline.items():
        if key not in keys:
            varying = ", ".join(keys) or "none"
            raise UserError(f"baseline names {key}, but the settings that vary are: {varying}.")
        names = short_values(runs, key)
        if value not in (*names, *names.values()):
            raise UserError(f"No run has {key}={value}. Choose from: {', '.join(names.values())}.")
