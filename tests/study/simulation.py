"""Simulated studies with a known answer, to see how often the interval covers it.

`python -m tests.study.simulation` prints the table in docs/report.md.
"""

from dataclasses import dataclass, replace

import numpy as np

from rgbz.console import table
from rgbz.metrics.coco import Ranking
from rgbz.metrics.intervals import interval
from rgbz.metrics.matching import Tally
from rgbz.metrics.resampling import Resampling, resampled_ap, resampled_f1
from tests.metrics.scenes import objects, record


@dataclass(frozen=True)
class World:
    """A truth's score is a sum of normal parts, with these standard deviations, and `effect`.

    Every truth also has a false alarm near it, with a standard normal score.
    """

    seeds: int = 3
    groups: int = 30
    classes: int = 2
    effect: float = 0.0
    by_seed: float = 0.15
    by_arm_and_group: float = 0.4
    by_run_and_group: float = 0.4
    unequal: bool = False


def study(world, rng, resample=True):
    """Differences [AP50 and F1, seeds, 1 + draws], and the effective number of groups."""
    sizes = rng.geometric(1 / 4, world.groups) if world.unequal else np.full(world.groups, 4)
    group_of = np.repeat(np.arange(world.groups), sizes)
    draws = Resampling(np.ones((len(group_of), 1)), world.groups, world.groups, False)
    if resample:
        nothing = objects()
        draws = Resampling.of([record(nothing, i, group=str(g)) for i, g in enumerate(group_of)])
    images = np.repeat(np.arange(len(group_of)), 1 + rng.poisson(0.5, len(group_of)))
    labels, groups = rng.integers(world.classes, size=len(images)), group_of[images]

    def by_group(spread):
        return rng.normal(0, spread, world.groups)[groups]

    ease = 1 + by_group(0.7) + rng.normal(0, 0.7, len(images))
    arms = []
    for effect in (0, world.effect):
        skill = ease + effect + by_group(world.by_arm_and_group)
        runs = []
        for _ in range(world.seeds):
            luck = rng.normal(0, world.by_seed) + by_group(world.by_run_and_group)
            right = skill + luck + rng.normal(0, 0.3, len(images))
            runs.append(figures(images, labels, right, rng.normal(size=len(images)), draws.weights))
        arms.append(np.stack(runs, axis=1))
    return arms[1] - arms[0], draws.effective


def figures(images, labels, right, wrong, weights):
    classes = labels.max() + 1

    def count(chosen):
        cells = np.bincount(images * classes + labels, chosen, len(weights) * classes)
        return cells.reshape(-1, classes)

    truths, pairs, rankings = count(np.ones(len(images))), count(right > 0.5), []
    for label in range(classes):
        own = labels == label
        order = np.argsort(-np.concatenate([right[own], wrong[own]]))
        hits = order[None] < own.sum()
        rankings.append(Ranking(np.tile(images[own], 2)[order], hits, ~hits, truths[:, label]))
    tally = Tally(truths, pairs + count(wrong > 0.5), pairs, pairs)
    return np.array([resampled_ap(rankings, weights)[0], resampled_f1(tally, weights)])


def outcomes(world, trials):
    """The shares [AP50 and F1] of intervals that hold the true difference, and that exclude 0."""
    rng = np.random.default_rng(0)
    true = np.zeros(2)
    if world.effect:
        vast = replace(world, groups=500, seeds=5)
        true = np.mean([study(vast, rng, resample=False)[0] for _ in range(200)], axis=(0, 2, 3))
    covers, claims = np.zeros((2, 2))
    for _ in range(trials):
        differences, groups = study(world, rng)
        for i, each in enumerate(interval(d, groups) for d in differences):
            covers[i] += each.low <= true[i] <= each.high
            claims[i] += not each.low <= 0 <= each.high
    return covers / trials, claims / trials, true


WORLDS = {
    "no effect": World(),
    "no effect, seeds dominate": World(by_seed=0.5, by_arm_and_group=0, by_run_and_group=0.1),
    "no effect, groups dominate": World(by_seed=0, by_arm_and_group=0.8, by_run_and_group=0.1),
    "no effect, 8 unequal groups": World(
        groups=8, unequal=True, by_seed=0.05, by_arm_and_group=0.8
    ),
    "no effect, 12 rare classes": World(classes=12, groups=10, by_seed=0.05),
    "no effect, 2 seeds": World(seeds=2),
    "an effect": World(effect=0.6),
    "an effect, 5 seeds": World(effect=0.6, seeds=5),
}

if __name__ == "__main__":
    header = ["world", "covers AP50", "covers F1", "claims AP50", "claims F1", "AP50", "F1"]
    print(table(header, [[name, *np.ravel(outcomes(w, 500))] for name, w in WORLDS.items()]))
