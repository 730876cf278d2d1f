from types import SimpleNamespace

import numpy as np
import pytest

from rgbz.study.design import Arm
from rgbz.study.learning import mean_curve


def arm_of(*seeds):
    histories = [[{"step": step} | row for step, row in seed.items()] for seed in seeds]
    return Arm({}, [SimpleNamespace(history=history) for history in histories])


def test_seeds_that_validate_at_different_steps_all_count_at_each():
    whole = {10: {"AP": 0.1}, 20: {"AP": 0.2}, 30: {"AP": 0.3}}
    cut_short = {10: {"AP": 0.5}, 14: {"AP": 0.7}, 24: {"AP": 0.9}}
    line = mean_curve(arm_of(whole, cut_short), "step", "AP")
    assert list(line.x) == [10, 14, 20, 24, 30]
    assert line.y == pytest.approx([0.6 / 2, 0.84 / 2, 1.02 / 2, 1.14 / 2, 1.2 / 2])


def test_a_figure_that_is_undefined_at_one_validation_leaves_its_neighbours():
    line = mean_curve(arm_of({1: {"AP": 0.1}, 2: {}, 3: {"AP": 0.3}}), "step", "AP")
    np.testing.assert_allclose(line.y, [0.1, np.nan, 0.3])
