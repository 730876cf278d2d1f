import json
import pickle
import subprocess
import sys

import pytest

from rgbz.metrics.scores import CocoScores, DetectionScores, F1Scores, FdaScores
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import best_thresholds, confusion, summarise
from tests.metrics.scenes import CLASSES, random_split

SETTINGS, TUNED = MetricSettings(), {"box": 0.4, "mask": 0.5}


def fed(metric, records, found):
    for i in range(0, len(records), 2):
        metric.update(records[i : i + 2], found[i : i + 2])
    return metric


def test_batches_give_the_whole_splits_figures_and_reset_forgets_them():
    metric = fed(DetectionScores(CLASSES, SETTINGS, TUNED), *random_split(1, images=9))
    metric.reset()
    split = random_split(2, images=7)
    assert fed(metric, *split).cpu().compute() == summarise(*split, CLASSES, SETTINGS, TUNED)
    assert metric.best_thresholds() == best_thresholds(*split, CLASSES, SETTINGS)
    assert metric.confusion() == confusion(*split, CLASSES, SETTINGS)


def test_the_three_families_make_up_the_whole():
    split = random_split(3)
    parts = {}
    for family in (CocoScores, F1Scores, FdaScores):
        parts |= fed(family(CLASSES, SETTINGS, TUNED), *split).compute()
    assert parts == summarise(*split, CLASSES, SETTINGS, TUNED)


def test_calling_the_metric_scores_the_batch_and_keeps_it():
    records, found = random_split(4)
    metric = fed(DetectionScores(CLASSES, SETTINGS), records[:3], found[:3])
    assert metric(records[3:], found[3:]) == summarise(records[3:], found[3:], CLASSES, SETTINGS)
    assert metric.compute() == summarise(records, found, CLASSES, SETTINGS)


def test_masks_are_held_as_run_lengths():
    records, found = random_split(5)
    pixels = sum(len(each) for each in found) * records[0].size[0] * records[0].size[1]
    assert len(pickle.dumps(fed(DetectionScores(CLASSES, SETTINGS), records, found))) < pixels / 10


WORKER = """
import json, sys
from torch import distributed
from tests.metrics.test_scores import *

rank = int(sys.argv[1])
distributed.init_process_group("gloo", init_method=sys.argv[2], rank=rank, world_size=2)
records, found = random_split(6, images=7)
padded, unequal, empty = ([0, 2, 4, 6], [1, 3, 5, 0]), (range(6), [6]), (range(7), [])
for shards in (padded, unequal, empty):
    metric = DetectionScores(CLASSES, SETTINGS, TUNED)
    fed(metric, [records[i] for i in shards[rank]], [found[i] for i in shards[rank]])
    print(json.dumps(metric.compute()))
distributed.destroy_process_group()
"""


def test_padded_unequal_and_empty_shards_give_one_processs_figures(tmp_path, pytestconfig):
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, str(rank), (tmp_path / "meeting").as_uri()],
            stdout=subprocess.PIPE,
            text=True,
            cwd=pytestconfig.rootpath,
        )
        for rank in (0, 1)
    ]
    try:
        lines = [line for w in workers for line in w.communicate(timeout=120)[0].splitlines()]
    finally:
        for worker in workers:
            worker.kill()
    expected = summarise(*random_split(6, images=7), CLASSES, SETTINGS, TUNED)
    assert [json.loads(line) for line in lines if line.startswith("{")] == [expected] * 6


@pytest.mark.parametrize("module", ["rgbz.metrics.summary", "rgbz.study.report"])
def test_scoring_needs_no_torch(module):
    script = f"import sys, {module}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
