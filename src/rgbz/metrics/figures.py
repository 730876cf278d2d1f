"""Arithmetic in which NaN stands for undefined, and figures as they are stored."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Figures = dict[str, float | None]


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """NaN where `bottom` is 0."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))


def defined_mean(values: np.ndarray, axis: int | None = -1) -> np.ndarray:
    """The mean of the values that are not NaN; NaN where there are none."""
    return ratio(np.nansum(values, axis), np.sum(~np.isnan(values), axis))


def figure(value: float | np.ndarray) -> float | None:
    return None if np.isnan(value) else float(value)


def by_class(name: str, classes: Sequence[str], values: np.ndarray) -> Figures:
    return {f"{name}/{c}": figure(value) for c, value in zip(classes, values, strict=True)}
