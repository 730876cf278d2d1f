import csv
import json

import pytest

from rgbz.study.design import arms_of, contrasts_of, paired_runs, superseded, varying_keys
from rgbz.study.results import write_results_table
from rgbz.study.runs import find_runs
from rgbz.training.notes import STAND_IN
from tests.study.sweeps import write_run


@pytest.fixture
def run(tmp_path, records):
    return lambda *args, **options: write_run(tmp_path, records[:2], *args, **options)


def contrasts(root, baseline=None):
    found = contrasts_of(arms_of(find_runs(root)[0], baseline))
    return [(each.before, each.after, len(each.pairs)) for each in found]


def test_a_grid_compares_each_setting_with_its_first_value_in_every_context(tmp_path, run):
    grid = [(b, f) for b in ("r50", "r18") for f in ("none", "heads")]
    for position, (backbone, freeze) in reversed(list(enumerate(grid))):
        run({"backbone": backbone, "freeze": freeze}, position=position)
    assert contrasts(tmp_path) == [
        ({"backbone": "r50"}, {"backbone": "r18"}, 2),
        ({"freeze": "none"}, {"freeze": "heads"}, 2),
    ]
    assert contrasts(tmp_path, {"freeze": "heads"})[1] == (
        {"freeze": "heads"},
        {"freeze": "none"},
        2,
    )


def test_a_default_and_the_same_value_typed_out_are_one_arm(tmp_path, run):
    run(seed=0)
    run({"backbone": "r18", "optim.lr": "0.0010", "data.workers": 4, "logger": "none"}, seed=1)
    run({"optim.lr": 0.01})
    assert contrasts(tmp_path) == [({"optim.lr": "0.001"}, {"optim.lr": "0.01"}, 1)]


def test_a_list_of_one_word_goes_by_that_word(tmp_path, run):
    for walls in (["grass"], ["checker"], ["grass", "sky"]):
        run(config={"data.walls": walls})
    names = [arm.label for arm in arms_of(find_runs(tmp_path)[0], {"data.walls": "checker"})]
    assert names == ["data.walls=checker", "data.walls=grass", 'data.walls=["grass", "sky"]']


def test_keys_that_follow_from_a_preset_are_not_changes_of_their_own(tmp_path, run):
    run({"data": "rgb_real"}, config={"data.channels": "rgb"})
    run({"data": "rgbz_mixed"}, config={"data.channels": "rgbz"})
    run({"data": "rgb_real", "data.channels": "rgbz"})
    assert ({"data": "rgb_real"}, {"data": "rgbz_mixed"}) in [c[:2] for c in contrasts(tmp_path)]


def test_settings_that_only_change_together_are_compared_together(tmp_path, run):
    run()
    run({"freeze": "none", "optim.lr": 0.01})
    assert contrasts(tmp_path) == [
        ({"freeze": "heads", "optim.lr": "0.001"}, {"freeze": "none", "optim.lr": "0.01"}, 1)
    ]


def test_an_edited_config_file_makes_a_new_arm_and_a_rerun_replaces_the_old(tmp_path, run):
    old = run()
    run(config={"a.key.added.later": 1})
    run(config={"optim.lr": 0.5})
    runs, _ = find_runs(tmp_path)
    assert varying_keys(runs) == ["optim.lr"]
    assert [each.folder for each in superseded(runs)] == [old]


def test_seeds_pair_with_themselves_first(tmp_path, run):
    for backbone, seeds in (("r18", (0, 1, 2)), ("r50", (1, 7))):
        for seed in seeds:
            run({"backbone": backbone}, seed)
    pairs = paired_runs(*arms_of(find_runs(tmp_path)[0]))
    assert [(a.info.seed, b.info.seed) for a, b in pairs] == [(1, 1), (0, 7)]


def test_the_results_table_has_a_row_for_each_finished_run(tmp_path, run):
    old = run({"backbone": "r50", "data.size": 64}, notes=[STAND_IN])
    new = run({"backbone": "r50", "data.size": 64}, notes=[STAND_IN])
    noted = run({"backbone": "r101", "data.size": 64}, notes=[STAND_IN, "Says nothing."])
    (run({"backbone": "r34"}).path / "run.json").unlink()

    lines = write_results_table(tmp_path).splitlines()

    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["run"] for row in rows] == [each.path.name for each in (old, new, noted)]
    assert list(rows[0])[:6] == ["run", "backbone", "data.size", "seed", "steps", "seconds"]
    assert float(rows[2]["box/AP50"]) == json.loads(noted.metrics.read_text())["box/AP50"]
    assert "A later run" in rows[0]["notes"]
    assert lines[0].split()[:4] == ["backbone", "seed", "box/AP50", "box/F1_tuned"]
    assert [line.split()[0] for line in lines[1:3]] == ["r50", "r101"]
    assert lines[3:5] == [STAND_IN, f"{noted.path.name}: Says nothing."]


def test_a_newer_or_damaged_run_is_named_and_the_rest_are_kept(tmp_path, run):
    run()
    run(seed=1, format=99)
    run(seed=2).metrics.write_text("{")
    runs, left_out = find_runs(tmp_path)
    assert [each.info.seed for each in runs] == [0]
    assert len(left_out) == 2
    assert "Upgrade rgbz" in " ".join(left_out)


def test_an_empty_folder_gets_no_table(tmp_path):
    assert write_results_table(tmp_path) == ""
    assert not list(tmp_path.iterdir())
