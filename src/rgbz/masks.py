"""One object's pixels as polygons or run lengths, so that memory follows its outline."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from hotcoco import mask as rle_codec
from numpy.typing import ArrayLike

# COCO's run lengths: {"size": [height, width], "counts": text}, down each column in turn.
Rle = dict[str, Any]


class Mask:
    """A binary mask over an image of `size` (height, width).

    Polygons are kept as given, and rasterised as COCO does when their pixels are first needed.
    """

    __slots__ = ("_counts", "polygons", "size")

    def __init__(
        self, size: tuple[int, int], counts: str | None, polygons: Sequence[np.ndarray] = ()
    ) -> None:
        self.size = size
        self.polygons = polygons
        self._counts = counts

    @classmethod
    def from_polygons(cls, polygons: Iterable[ArrayLike], size: tuple[int, int]) -> Self:
        """The union of polygons, each [K, 2] or flat x, y, x, y, with K of at least 3."""
        return cls(size, None, [np.asarray(p, np.float64).reshape(-1, 2) for p in polygons])

    @classmethod
    def from_rle(cls, rle: Any) -> Self:
        """From COCO's run lengths, with counts as text, bytes or a list of numbers."""
        height, width = rle["size"]
        if isinstance(rle["counts"], list):
            rle = rle_codec.frPyObjects(rle, height, width)
        counts = rle["counts"]
        return cls((height, width), counts if isinstance(counts, str) else counts.decode("ascii"))

    @classmethod
    def from_array(cls, pixels: np.ndarray) -> Self:
        """From [H, W], where any non-zero pixel belongs to the object."""
        return cls.from_rle(rle_codec.encode(np.asfortranarray(pixels != 0).view(np.uint8)))

    @classmethod
    def from_crop(cls, crop: np.ndarray, left: int, top: int, size: tuple[int, int]) -> Self:
        """From a window [h, w] of the image, at a cost that follows the window's size.

        Whatever part of the window lies outside the image is cut off.
        """
        height, width = size
        crop = crop[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
        columns = np.zeros((crop.shape[1], crop.shape[0] + 2), bool)
        columns[:, 1:-1] = crop.T
        x, y = np.nonzero(columns[:, 1:] != columns[:, :-1])
        edges = (x + max(left, 0)) * height + y + max(top, 0)
        # A run that leaves the foot of one column and enters the head of the next is one run.
        edges, repeats = np.unique(edges, return_counts=True)
        edges = edges[(repeats == 1) & (edges < height * width)]
        counts = np.diff(edges, prepend=0, append=height * width)
        return cls.from_rle({"size": [height, width], "counts": counts.tolist()})

    @property
    def rle(self) -> Rle:
        if self._counts is None:
            parts = rle_codec.frPyObjects([p.ravel().tolist() for p in self.polygons], *self.size)
            self._counts = rle_codec.merge(parts)["counts"].decode("ascii")
        return {"size": list(self.size), "counts": self._counts}

    @property
    def area(self) -> int:
        return int(rle_codec.area(self.rle))

    @property
    def box(self) -> np.ndarray:
        """The tight box [4] (x0, y0, x1, y1, end exclusive); all zero for an empty mask."""
        x, y, width, height = rle_codec.toBbox(self.rle)
        return np.array([x, y, x + width, y + height])

    def array(self) -> np.ndarray:
        """The pixels, bool [H, W]."""
        return rle_codec.decode(self.rle).view(bool)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.rle == other.rle

    def __repr__(self) -> str:
        return f"Mask(size={self.size}, area={self.area})"
