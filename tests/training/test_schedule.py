import pytest

from rgbz.training.schedule import Progress, Schedule
from tests import miniature


def schedule(*overrides):
    return Schedule(miniature.settings(*overrides), Progress())


def play(plan, losses):
    """The step, policy and rate at each validation, given what each one's loss turns out to be."""
    seen, losses = [], iter(losses)
    while not plan.done:
        plan.progress.step = plan.next_validation()
        seen.append((plan.progress.step, plan.policy, plan.progress.plateau))
        plan.validated(next(losses))
    return seen


def test_the_rate_warms_up_then_follows_a_cosine():
    plan, rates = schedule("trainer.max_steps=300", "optimiser.warmup_steps=50"), []
    for plan.progress.step in (0, 100, 150, 299):
        rates.append(plan.rate())
    assert rates == pytest.approx([1 / 50, 0.75, 0.5, 0], abs=1e-4)


def test_the_last_step_is_always_validated():
    seen = play(schedule("trainer.max_steps=10", "trainer.validations=3"), [3, 2, 1])
    assert [step for step, *_ in seen] == [4, 8, 10]


def test_stages_that_keep_improving_take_their_whole_lengths():
    seen = play(
        schedule("freeze=staged", "trainer.max_steps=60", "trainer.validations=3"), range(9, 0, -1)
    )
    assert [row[:2] for row in seen] == [(20, "heads"), (40, "heads"), (50, "stage5"), (60, "none")]


def test_a_plateau_cuts_the_rate_then_ends_the_stage_and_the_next_starts_afresh():
    plan = schedule(
        "freeze=staged",
        "trainer.max_steps=120",
        "trainer.validations=12",
        "optimiser.decay=plateau",
    )
    assert play(plan, [5, 4, 4, 4.5, 4, 9, 8, 7, 6]) == [
        (10, "heads", 1),
        (20, "heads", 1),
        (30, "heads", 1),
        (40, "heads", 1),
        (50, "heads", 0.1),
        (60, "stage5", 1),
        (70, "stage5", 1),
        (80, "none", 1),
        (90, "none", 1),
    ]
