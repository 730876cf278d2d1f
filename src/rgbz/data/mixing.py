"""Which image each of a run's samples is. The whole order is fixed before the first step."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from rgbz.errors import UserError
from rgbz.sample import Record

_MOST_REPEATS = 4


def resolve_shares(
    stated: Mapping[str, float | None], weights: Mapping[str, float]
) -> dict[str, float]:
    """Each source's share of the samples. Those that state none split the rest by weight."""
    given = {name: share for name, share in stated.items() if share is not None}
    rest = round(1 - sum(given.values()), 9)
    weight = sum(weights[name] for name in stated if name not in given)
    if rest < 0 or (rest > 0 and not weight):
        listed = ", ".join(f"data.{name}.share={share:g}" for name, share in given.items())
        raise UserError(
            f"The sources' shares add up to {1 - rest:g}, not 1 ({listed or 'none is set'}). "
            "Change them, or leave one unset to take the rest."
        )
    return {name: given.get(name, rest * weights[name] / (weight or 1)) for name in stated}


def source_order(shares: list[float], samples: int) -> np.ndarray:
    """The source [samples] of each sample. Every prefix is within one sample of every share.

    This is Tijdeman's rule: of the sources that are owed enough, take the one that is due soonest.
    """
    margin = 1 / max(2 * len(shares) - 2, 2)
    counts = [0] * len(shares)
    order = np.empty(samples, np.int64)
    for n in range(samples):
        owed = [i for i, s in enumerate(shares) if s * (n + 1) - counts[i] >= margin - 1e-9]
        order[n] = source = min(owed, key=lambda i: (counts[i] + 1 - margin) / shares[i])
        counts[source] += 1
    return order


def repeats(records: Sequence[Record], balance: float) -> np.ndarray:
    """How often each record [N] comes up in a pass, so that rare classes are seen more.

    It is the commonest class's images over those of the record's rarest, to the power `balance`
    (after the repeat factors of Gupta et al. 2019).
    """
    present = [set(record.instances.names) for record in records]
    images = Counter(name for names in present for name in names)
    most = max(images.values(), default=1)
    rarest = np.array([min(map(images.__getitem__, names), default=most) for names in present])
    return np.minimum((most / rarest) ** balance, _MOST_REPEATS)


def draw_order(repeated: Mapping[str, np.ndarray], sources: np.ndarray, seed: int) -> np.ndarray:
    """Each sample's place in the sources' records, laid end to end, given each one's `repeats`.

    A source is gone through in full, in a fresh order each time, and its order is its own: arms
    that differ in their other sources still meet the real photos in the same sequence.
    """
    places, first = np.empty_like(sources), 0
    for index, (name, times) in enumerate(repeated.items()):
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        turns, each = np.flatnonzero(sources == index), np.arange(len(times))
        passes = [
            rng.permutation(each.repeat((times + rng.random(len(times))).astype(int)))
            for _ in range(len(turns) // len(times) + 1)
        ]
        places[turns] = first + np.concatenate(passes)[: len(turns)]
        first += len(times)
    return places
