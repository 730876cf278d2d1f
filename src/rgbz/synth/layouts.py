"""What a rig frame holds: its shape, and the class and size of each object.

Layouts are borrowed from real photos where there are any, and made up otherwise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbz.sample import Record

_USUAL_ASPECTS = (1.0, 1.0, 4 / 3, 4 / 3, 3 / 2, 16 / 9, 3 / 4)
_MOST_OBJECTS = 40


class Wanted(NamedTuple):
    """An object, and its box's longer side as a share of the image's."""

    name: str
    size: float


class Layout(NamedTuple):
    """An image's width over its height, and the objects in it."""

    aspect: float
    objects: tuple[Wanted, ...] = ()


def layouts_of(records: Sequence[Record], classes: Sequence[str]) -> tuple[Layout, ...]:
    """The records' layouts, without crowds or other classes, in an order of their own."""

    def layout(record: Record) -> Layout:
        things = record.instances
        sizes = (things.boxes[:, 2:] - things.boxes[:, :2]).max(1) / max(record.size)
        objects = zip(things.names, sizes.round(4).tolist(), things.crowd, strict=True)
        kept = [Wanted(n, size) for n, size, crowd in objects if n in classes and not crowd]
        return Layout(round(record.size[1] / record.size[0], 3), tuple(kept))

    return tuple(sorted(map(layout, records)))


def draw_layouts(
    count: int,
    lead: str,
    classes: Sequence[str],
    like: Sequence[Layout],
    rng: np.random.Generator,
) -> list[Layout]:
    """Layouts that all hold the class `lead`, so that they can share its cut-outs."""
    examples = [layout for layout in like if any(o.name == lead for o in layout.objects)]
    # A class that no photo shows takes the sizes and counts of the others.
    examples = examples or [
        Layout(layout.aspect, tuple(Wanted(lead, o.size) for o in layout.objects))
        for layout in like
        if layout.objects
    ]
    if examples:
        return [_varied(examples[i], rng) for i in rng.integers(len(examples), size=count)]
    other = classes[int(rng.integers(len(classes)))]
    layouts = []
    for _ in range(count):
        names = [lead, other, lead][: rng.choice(3, p=(0.45, 0.35, 0.2)) + 1]
        largest = 0.7 - 0.1 * len(names)
        objects = tuple(Wanted(name, rng.uniform(0.2, largest)) for name in names)
        layouts.append(Layout(draw_aspect(like, rng), objects))
    return layouts


def with_extras(
    layout: Layout,
    mean: float,
    classes: Sequence[str],
    like: Sequence[Layout],
    rng: np.random.Generator,
) -> Layout:
    """The layout with more objects, of any class, each of a size that its class is seen at."""
    extras = []
    for index in rng.integers(len(classes), size=rng.poisson(mean)):
        (other,) = draw_layouts(1, classes[index], classes, like, rng)
        extras += [wanted for wanted in other.objects if wanted.name == classes[index]][:1]
    # Two close-ups have no room beside each other.
    fitting = (Wanted(name, min(size, rng.uniform(0.25, 0.45))) for name, size in extras)
    return Layout(layout.aspect, (*layout.objects, *fitting))


def draw_aspect(like: Sequence[Layout], rng: np.random.Generator) -> float:
    aspects = [layout.aspect for layout in like] or _USUAL_ASPECTS
    return aspects[rng.integers(len(aspects))]


def image_size(aspect: float, longest: int) -> tuple[int, int]:
    """Height and width."""
    shortest = max(round(longest / max(aspect, 1 / aspect)), 16)
    return (shortest, longest) if aspect >= 1 else (longest, shortest)


def _varied(layout: Layout, rng: np.random.Generator) -> Layout:
    """The layout with its sizes shaken, so that a few photos give a spread and not a list."""
    zoom = rng.lognormal(0, 0.25)
    chosen = rng.permutation(len(layout.objects))[:_MOST_OBJECTS]
    objects = (
        Wanted(name, min(size * zoom * rng.lognormal(0, 0.15), max(size, 0.9)))
        for name, size in (layout.objects[i] for i in chosen)
    )
    return Layout(layout.aspect, tuple(objects))
