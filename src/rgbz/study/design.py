"""What a heap of runs was asking: which settings vary, and which arms answer for each.

An arm is the runs that differ only in their seed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePath

from rgbz.study.runs import Run
from rgbz.training.tracking import is_setting


@dataclass(frozen=True, eq=False)
class Arm:
    """`settings` holds the values of the settings that vary. `runs` is in order of seed."""

    settings: dict[str, str]
    runs: list[Run]

    @property
    def label(self) -> str:
        return spelt(self.settings) or "all runs"


@dataclass(frozen=True)
class Contrast:
    """One change of settings, with every (baseline, changed) pair of arms that isolates it."""

    before: dict[str, str]
    after: dict[str, str]
    pairs: list[tuple[Arm, Arm]]


def spelt(settings: Mapping[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def named_keys(runs: Iterable[Run]) -> list[str]:
    """The settings that any of these runs' commands set, in their order."""
    keys = (key for run in runs for key in run.info.overrides)
    return list(dict.fromkeys(filter(is_setting, keys)))


def varying_keys(runs: Sequence[Run]) -> list[str]:
    """The settings that vary, as the user would name them: `data`, not all that it implies.

    Keys that differ between runs of the same command were edited in a config file, and count too.
    """
    groups = filter(is_setting, (key for run in runs for key in run.info.choices))
    keys = list(dict.fromkeys([*named_keys(runs), *groups]))
    for twins in _alike(runs, [*keys, "seed"]):
        common = (key for key in twins[0].keys if is_setting(key))
        keys += [
            key
            for key in common
            if len({run.setting(key) for run in twins}) > 1 and all(key in r.keys for r in twins)
        ]
    return [key for key in dict.fromkeys(keys) if len({run.setting(key) for run in runs}) > 1]


def superseded(runs: Sequence[Run]) -> list[Run]:
    """The runs whose settings and seed were run again later, with other code or data."""
    twins = _alike(runs, [*varying_keys(runs), "seed"])
    return [run for each in twins for run in sorted(each, key=lambda r: r.info.started)[:-1]]


def arms_of(runs: Sequence[Run], baseline: Mapping[str, str] | None = None) -> list[Arm]:
    """The arms in sweep order, those with the values in `baseline` first."""
    keys = varying_keys(runs)
    names = {key: short_values(runs, key) for key in keys}
    arms = [
        Arm(
            {key: names[key][seeds[0].setting(key)] for key in keys},
            sorted(seeds, key=lambda run: run.info.seed),
        )
        for seeds in _alike(runs, keys)
    ]

    def departures(arm: Arm) -> int:
        wanted = (baseline or {}).items()
        return sum(v not in (arm.runs[0].setting(k), arm.settings.get(k)) for k, v in wanted)

    return sorted(arms, key=departures)


def short_values(runs: Sequence[Run], key: str) -> dict[str, str]:
    """A name for each of a setting's values, shortened only if the names then all differ.

    A path goes by its last part, and a list of one word by that word.
    """
    values = list(dict.fromkeys(run.setting(key) for run in runs))
    if key.endswith("path"):
        names = [PurePath(value).name or value for value in values]
    else:
        names = [re.sub(r'^\["([^"\\]+)"]$', r"\1", value) for value in values]
    return dict(zip(values, names if len(set(names)) == len(values) else values, strict=True))


def contrasts_of(arms: Sequence[Arm]) -> list[Contrast]:
    """Each setting's later values against its first.

    Arms that this leaves with no partner are set against the first arm, with all that differs.
    """
    found: dict[tuple[str, str], Contrast] = {}

    def add(base: Arm, changed: Arm, keys: list[str]) -> None:
        before, after = ({key: arm.settings[key] for key in keys} for arm in (base, changed))
        contrast = found.setdefault((spelt(before), spelt(after)), Contrast(before, after, []))
        contrast.pairs.append((base, changed))

    for key, first in arms[0].settings.items():
        for pair in combinations(arms, 2):
            base, changed = sorted(pair, key=lambda arm: arm.settings[key] != first)
            if base.settings[key] == first and _causes(base, changed) == [key]:
                add(base, changed, [key])
    paired = {arm for contrast in found.values() for pair in contrast.pairs for arm in pair}
    for arm in arms[1:]:
        if arm not in paired:
            add(arms[0], arm, _causes(arms[0], arm))
    return list(found.values())


def paired_runs(base: Arm, changed: Arm) -> list[tuple[Run, Run]]:
    """Runs of the same seed, then whatever other seeds both arms have left, in order."""
    partners = {run.info.seed: run for run in changed.runs}
    same = [(run, partners.pop(run.info.seed)) for run in base.runs if run.info.seed in partners]
    spare = [run for run in base.runs if all(run is not taken for taken, _ in same)]
    return same + list(zip(spare, partners.values(), strict=False))


def _causes(a: Arm, b: Arm) -> list[str]:
    """The settings in which two arms differ, less those that only follow from the others.

    A setting follows if neither command set it, and the commands differ in a config group.
    """
    differing = [key for key, value in a.settings.items() if b.settings[key] != value]
    named = named_keys(a.runs + b.runs)
    chosen = [key for key in differing if key in named]
    return chosen if set(chosen) & set(a.runs[0].info.choices) else differing


def _alike(runs: Sequence[Run], keys: Sequence[str]) -> list[list[Run]]:
    groups: dict[tuple, list[Run]] = {}
    for run in runs:
        values = tuple(run.info.seed if key == "seed" else run.setting(key) for key in keys)
        groups.setdefault(values, []).append(run)
    return list(groups.values())
