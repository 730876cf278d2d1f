import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rgbz.formats.coco_out import write_coco
from rgbz.metrics.resampling import BY_IMAGE
from rgbz.study.comparisons import COLUMNS, ONE_SEED, compare
from rgbz.study.design import arms_of
from rgbz.study.evidence import evidence_of
from rgbz.study.report import build_report, save_report
from rgbz.study.runs import find_runs
from rgbz.training.notes import STAND_IN
from tests.metrics.scenes import CLASSES, objects
from tests.study.sweeps import labelled_images, write_run


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_report(runs, out):
    report = build_report(runs)
    save_report(report, out)
    return report.findings


def comparisons_in(root):
    runs, _ = find_runs(root)
    return compare(arms_of(runs), {run: evidence_of(run) for run in runs})


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, records):
    """Renders help and the number of photos does not."""
    root = tmp_path_factory.mktemp("sweep")
    for data, skill in (("rgb_real", 0.4), ("rgbz_mixed", 0.9)):
        for limit in (50, "null"):
            for seed in range(3):
                overrides = {"data": data, "data.real.limit": limit}
                write_run(root, records, overrides, seed, skill, channels=data.split("_")[0])
    report = build_report(root)
    save_report(report, root)
    return root, report


def test_a_real_effect_is_claimed_and_a_null_one_is_not(sweep):
    findings = "\n".join(sweep[1].findings)
    assert re.search(r"data=rgbz_mixed raises mask AP50 by 0\.\d+, between 0\.\d+ and 0", findings)
    assert "cannot tell whether data.real.limit=null changes mask AP50" in findings
    assert ONE_SEED not in findings
    assert BY_IMAGE not in findings


def test_every_difference_equals_that_of_the_runs_own_metrics(sweep):
    runs, _ = find_runs(sweep[0])
    rows = rows_of(sweep[0] / "comparisons.csv")
    assert len(rows) == 2 * 3 * 6
    assert tuple(rows[0]) == COLUMNS
    for row in rows:
        context = dict(re.findall(r"(\S+)=(\S+)", row["where"]))
        before, after = (
            np.mean(
                [
                    run.metrics[row["metric"]]
                    for run in runs
                    if all(run.setting(k) == v for k, v in (context | {row["setting"]: x}).items())
                ]
            )
            for x in (row["baseline"], row["value"])
        )
        assert float(row["baseline_score"]) == pytest.approx(before, abs=1e-12)
        assert float(row["difference"]) == pytest.approx(after - before, abs=1e-12)
        assert float(row["low"]) < after - before < float(row["high"])
        assert (row["seeds"], row["test_groups"]) == ("3", "12")


def test_the_page_holds_every_plot_and_fetches_nothing(sweep):
    root, report = sweep
    assert set(report.pictures()) == {
        *("differences", "against_data.real.limit", "f1_by_epoch", "best_f1", "losses"),
        *("precision_recall", "errors", "recall_by_size", "ap_by_epoch"),
    }
    assert all(data.startswith(b"\x89PNG") for data in report.pictures().values())
    assert len(report.pictures(photos=True)) == 4
    links = re.findall(r'(?:src|href)="(.{1,10})', (root / "report.html").read_text("utf-8"))
    assert links.count("data:image") == 13
    assert all(link.startswith(("data:", "#")) for link in links)


def test_every_rgbz_run_has_its_score_with_depth_blanked(sweep):
    rows = rows_of(sweep[0] / "tables" / "depth_blanked.csv")
    assert len({row["run"] for row in rows}) == 6
    assert all(float(row["depth_blanked"]) == float(row["with_depth"]) / 2 for row in rows)


def test_a_precision_curves_area_is_its_classs_ap50(sweep):
    run = find_runs(sweep[0])[0][0]
    for name, curve in evidence_of(run).kinds["mask"].precision.items():
        assert curve.mean() == pytest.approx(run.metrics[f"mask/AP50/{name}"])


def test_one_seed_claims_nothing_and_confounds_are_named(tmp_path, records):
    write_run(tmp_path, records, {"freeze": "heads"}, skill=0.2)
    write_run(tmp_path, records, {"freeze": "heads"}, seed=1, skill=0.2)
    write_run(tmp_path, records, {"freeze": "none"}, skill=1, steps=880, code="x", notes=["Mind."])
    (comparison,) = comparisons_in(tmp_path)
    difference = comparison.differences["box/AP50"]
    assert difference.change.low > 0
    assert difference.verdict == "cannot tell"
    notes = " ".join(comparison.notes)
    for words in (
        ONE_SEED,
        "880 against 40",
        "versions of rgbz",
        "partner seed: 1",
        "For freeze=none: Mind.",
    ):
        assert words in notes


def test_effects_that_cancel_on_average_are_told_apart(tmp_path, records):
    for backbone, skills in (("r18", (0.1, 1)), ("r50", (1, 0.1))):
        for freeze, skill in zip(("heads", "none"), skills, strict=True):
            for seed in range(3):
                write_run(
                    tmp_path, records[:12], {"freeze": freeze, "backbone": backbone}, seed, skill
                )
    exceptions = " ".join(comparisons_in(tmp_path)[0].exceptions("box"))
    assert "where backbone=r18, freeze=none raises box AP50" in exceptions
    assert "where backbone=r50, freeze=none lowers box AP50" in exceptions


def test_a_lone_run_whose_images_are_gone_still_gets_a_report(tmp_path):
    records = labelled_images(tmp_path / "images", 6, grouped=False, masks=False)
    folder = write_run(
        tmp_path / "runs", records, skill=0.5, thresholds={"box": None, "mask": None}
    )
    shutil.rmtree(tmp_path / "images")

    findings = write_report(folder.path, tmp_path / "out")

    ap50 = json.loads(folder.metrics.read_text())["box/AP50"]
    assert f"box AP50 is {ap50:.3f}, between" in findings[1]
    assert {ONE_SEED, BY_IMAGE} <= set(findings)
    assert "have moved or changed" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (tmp_path / "out" / "comparisons.csv").read_text().strip() == ",".join(COLUMNS)


def test_other_test_sets_older_runs_and_damaged_ones_are_kept_apart(tmp_path, records):
    old = write_run(tmp_path, records, {"backbone": "r18"})
    write_run(tmp_path, records, {"backbone": "r18"})
    write_run(
        tmp_path,
        records[:1],
        {"backbone": "r50"},
        test_id="second",
        stand_in=True,
        notes=[STAND_IN],
    )
    damaged = write_run(tmp_path, records, {"backbone": "r34"})
    damaged.predictions.unlink()
    blank = write_run(tmp_path, [replace(records[0], instances=objects())], seed=5, test_id="third")

    report = build_report(tmp_path)

    titles = [chapter.title for chapter in report.chapters]
    assert titles == ["Test set 1 (backbone=r18)", "Test set 2 (backbone=r50)"]
    assert [STAND_IN in chapter.caveats for chapter in report.chapters] == [False, True]
    assert "comparisons" not in report.tables
    assert all(each.path.name in " ".join(report.notes) for each in (old, damaged, blank))
    assert len(report.results) == 5


def test_model_labelled_test_masks_are_named_even_if_the_run_did_not_note_them(tmp_path):
    records = labelled_images(tmp_path / "set", 4)
    marks = [{"model_labelled": {"masks": [{"object": 0, "by": "some/sam"}]}}] * 4
    write_coco(tmp_path / "set" / "annotations.json", records, CLASSES, image_extras=marks)
    path = {"data.real.path": str(tmp_path / "set")}
    for freeze in ("heads", "none"):
        write_run(tmp_path / "runs", records, {"freeze": freeze}, config=path)

    report = build_report(tmp_path / "runs")

    (note,) = (line for line in report.findings if "model-labelled" in line)
    assert "some/sam" in note
    assert all(note in row["notes"] for row in report.tables["comparisons"])


def test_users_text_stays_text(tmp_path):
    classes = ("<script>x</script>", "=1+1", r"$\broken{$", "_Möwe")
    records = labelled_images(tmp_path / "images", 6, classes=classes)
    for value in ("<b>", "$x_$"):
        write_run(tmp_path / "runs", records, {"tag": value}, notes=["<i>"])
    write_report(tmp_path / "runs", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search("<script|<b>|<i>", page)
    assert "&lt;script&gt;" in page
    assert "_Möwe" in page
    assert "'=1+1" in {row["class"] for row in rows_of(tmp_path / "tables" / "classes.csv")}
