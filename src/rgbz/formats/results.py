"""COCO results: a detector's findings as one JSON list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rgbz.errors import UserError
from rgbz.files import replacing
from rgbz.formats.classes import class_key
from rgbz.formats.coco import category_names, compact, corners
from rgbz.formats.coco_out import category_ids, image_ids, write_list
from rgbz.formats.folders import absolute, fold, stem_of
from rgbz.formats.label_files import expecting, identifier, read_json, whole
from rgbz.formats.shapes import Box
from rgbz.masks import Mask
from rgbz.sample import Instances, Record

Categories = str | Sequence[str] | Mapping[Any, str] | None


class _Result(NamedTuple):
    image: int | str
    file_name: str | None
    category: int
    category_name: str | None
    score: float
    box: Box | None
    drawn: Mask | list[np.ndarray] | None


def write_results(
    path: Path, records: Sequence[Record], found: Sequence[Instances], classes: Sequence[str]
) -> None:
    """Write each record's predictions, with the ids that `write_coco` gives the same records."""
    predicted = [name for names in dict.fromkeys(f.classes for f in found) for name in names]
    categories = category_ids(records, list(dict.fromkeys([*classes, *predicted])))
    names = [record.name for record in records]
    stream_results(path, zip(image_ids(records), names, found, strict=True), categories)


def stream_results(
    path: Path, found: Iterable[tuple[int | str, str, Instances]], categories: Mapping[str, int]
) -> None:
    """Write each image's id, file name and predictions as they come, in constant memory."""

    def results() -> Iterator[dict]:
        for image, file_name, objects in found:
            scores = [1.0] * len(objects) if objects.scores is None else objects.scores.tolist()
            rows = zip(objects.names, objects.boxes.tolist(), scores, objects.masks, strict=True)
            for name, (x0, y0, x1, y1), score, mask in rows:
                yield {
                    "image_id": image,
                    "file_name": file_name,
                    "category_id": categories[name],
                    "category_name": name,
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "score": score,
                    **({} if mask is None else {"segmentation": mask.rle}),
                }

    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        write_list(file, results())
        file.write("\n")


def read_results(
    path: Path, records: Sequence[Record], classes: Sequence[str], categories: Categories = None
) -> list[Instances]:
    """Each record's predictions. Their classes are `classes`, then any that the data lacks.

    Args:
        categories: the detector's class names, where its ids are not the data's: a mapping from
            ids, a COCO file, or a list. A list starts at id 0, or at 1 if the results show that.
    """
    with expecting("as COCO results", path):
        results = read_json(path, _result)
        if isinstance(results, dict) and "annotations" in results:
            results = results["annotations"]
        if not isinstance(results, list) or not all(type(r) is _Result for r in results):
            raise ValueError("it should be a list of objects, each with an image_id")
        labels, classes = _labels(results, records, classes, categories, path)
        positions = _positions(results, records, path)
        by_image = defaultdict(list)
        for result in results:
            by_image[positions[result.image, result.file_name]].append(result)
        return [_instances(by_image[i], r, labels, classes) for i, r in enumerate(records)]


def _result(item: dict) -> dict | _Result:
    if "image_id" not in item:
        return item
    bbox = item.get("bbox")
    return _Result(
        identifier(item["image_id"]),
        item.get("file_name"),
        whole(item["category_id"]),
        item.get("category_name"),
        float(item["score"]),
        corners(bbox) if bbox else None,
        compact(item).get("segmentation") or None,
    )


def _positions(results: list[_Result], records: Sequence[Record], path: Path) -> dict[tuple, int]:
    """The record that each pair of image id and file name means."""
    by_id: dict[object, list[int]] = {number: [i] for i, number in enumerate(image_ids(records))}
    by_name: dict[object, list[int]] = defaultdict(list)
    for i, record in enumerate(records):
        stem = fold(stem_of(record.image.name))
        keys = {fold(record.name), fold(record.image.name), stem}
        for key in keys | ({int(stem)} if stem.isdecimal() else set()):
            by_name[key].append(i)
    keys_used = list(dict.fromkeys((result.image, result.file_name) for result in results))

    def named(name: object) -> list[int]:
        name = fold(name) if isinstance(name, str) else name
        return by_name.get(name) or by_name.get(str(name).rpartition("/")[2]) or []

    def numbered(image: int | str) -> list[int]:
        return by_id.get(image) or by_id.get(str(image)) or []

    # One file uses ids or stems throughout, though a number can be either.
    ids = [image for image, name in keys_used if name is None]
    look_up = max(numbered, named, key=lambda how: sum(bool(how(image)) for image in ids))
    positions = {}
    for image, name in keys_used:
        matches = look_up(image) if name is None else named(name)
        matches = [i for i in matches if records[i].name == (name or image)] or matches
        if len(matches) != 1:
            raise UserError(
                f"{path} has results for image {name or image}, which "
                + ("could be several images" if matches else "is not among the data's images")
                + ". An image_id is an id from `rgbz inspect`'s annotations.json, or a file's stem."
            )
        positions[image, name] = matches[0]
    return positions


def _labels(
    results: list[_Result],
    records: Sequence[Record],
    classes: Sequence[str],
    categories: Categories,
    path: Path,
) -> tuple[dict[tuple, int], tuple[str, ...]]:
    """The label of each pair of category id and name, and the classes that labels index."""
    pairs = sorted({(r.category, r.category_name) for r in results}, key=lambda pair: pair[0])
    if categories is None:
        names = {number: name for name, number in category_ids(records, classes).items()}
    else:
        names = _named_categories(categories, {number for number, _ in pairs})
    extended = list(classes)
    known = {class_key(name): i for i, name in enumerate(classes)}
    labels = {}
    for number, own in pairs:
        name = own if own is not None and categories is None else names.get(number)
        if name is None:
            raise UserError(
                f"{path} has category_id {number}, which is not among "
                f"{'the data' if categories is None else 'categories'}'s ids. Name the detector's "
                "classes, as in categories='{1:cat,2:dog}' or categories=its_coco_file.json."
            )
        labels[number, own] = known.setdefault(class_key(name), len(extended))
        if labels[number, own] == len(extended):
            extended.append(name)
    return labels, tuple(extended)


def _named_categories(categories: Categories, used: set[int]) -> dict[int, str]:
    if isinstance(categories, str):
        file = absolute(categories)
        with expecting("as a COCO file with categories", file):
            data = read_json(file, lambda item: None if "image_id" in item else item)
            return category_names(data["categories"] if isinstance(data, dict) else data)
    if isinstance(categories, Mapping):
        return {whole(number): str(name) for number, name in categories.items()}
    names = [str(name) for name in categories or ()]
    if used and 0 not in used and len(names) not in used:
        raise UserError(
            f"categories is a list, and the results' ids ({min(used)} to {max(used)}) do not show "
            "whether it starts at 0 or at 1. Give the ids, as in categories='{1:cat,2:dog}'."
        )
    return dict(enumerate(names, 0 if 0 in used else 1))


def _instances(
    results: list[_Result], record: Record, labels: dict[tuple, int], classes: tuple[str, ...]
) -> Instances:
    masks = [_mask(result.drawn, record) for result in results]
    boxes = []
    for result, mask in zip(results, masks, strict=True):
        if result.box is None and mask is None:
            raise ValueError(f"a result for {record.name} has neither bbox nor segmentation")
        boxes.append(result.box or (mask and mask.box))
    found = Instances.of(
        classes,
        [labels[result.category, result.category_name] for result in results],
        np.array(boxes),
        masks,
        scores=[result.score for result in results],
    )
    if not np.isfinite(found.boxes.sum() + sum(result.score for result in results)):
        raise ValueError(f"a box or score for {record.name} is not a finite number")
    return found


def _mask(drawn: Mask | list[np.ndarray] | None, record: Record) -> Mask | None:
    if isinstance(drawn, list):
        polygons = [polygon for polygon in drawn if len(polygon) > 2]
        if not all(np.abs(polygon).max() < 10 * max(record.size) for polygon in polygons):
            raise ValueError(f"a polygon for {record.name} lies far outside it")
        blank = {"size": record.size, "counts": [record.size[0] * record.size[1]]}
        return Mask(record.size, None, polygons) if polygons else Mask.from_rle(blank)
    if drawn is not None and drawn.size != record.size:
        raise ValueError(
            f"a mask for {record.name} is {drawn.size[1]} x {drawn.size[0]}, but the image is "
            f"{record.size[1]} x {record.size[0]}. Save masks at each image's own size"
        )
    if drawn is not None:
        _ = drawn.area  # raises if the run lengths are malformed
    return drawn
