"""Records as a COCO file that any tool reads, and that rgbz reads back to the same records."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from rgbz.files import replacing
from rgbz.formats.folders import absolute
from rgbz.masks import Mask
from rgbz.sample import Record

FORMAT_VERSION = 1


def image_ids(records: Sequence[Record]) -> list[int | str]:
    """The records' own ids if all have one and none repeats, otherwise ranks by name."""
    own = [record.id for record in records if record.id is not None]
    if len(set(own)) == len(records):
        return own
    by_name = sorted(range(len(records)), key=lambda i: records[i].name)
    ranks = {position: rank for rank, position in enumerate(by_name, 1)}
    return [ranks[position] for position in range(len(records))]


def category_ids(records: Sequence[Record], classes: Sequence[str]) -> dict[str, int]:
    """An id for each class: the data's own where it is free, otherwise one that it never uses."""
    tables = list({id(r.category_ids): r.category_ids for r in records if r.category_ids}.values())
    wanted = set(classes)
    own: dict[str, int] = {}
    for table in tables:
        taken = set(own.values())
        own |= {n: i for n, i in table.items() if n in wanted and n not in own and i not in taken}
    unused = itertools.count(max((max(table.values()) for table in tables), default=0) + 1)
    return {name: own[name] if name in own else next(unused) for name in classes}


def write_coco(
    path: Path,
    records: Sequence[Record],
    classes: Sequence[str],
    info: dict | None = None,
    image_extras: Sequence[dict] | None = None,
) -> None:
    """Write the records' objects of these classes. `image_extras` adds keys to each image."""
    folder = f"{absolute(path).parent}{os.sep}"
    images, categories = image_ids(records), category_ids(records, classes)
    head = {
        "info": {"rgbz_format": FORMAT_VERSION, **(info or {})},
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
    }
    extras = image_extras or [{}] * len(records)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write(f'{json.dumps(head)[:-1]},\n"images": ')
        write_list(
            file,
            (
                {"id": number, **_image(record, folder), **extra}
                for record, number, extra in zip(records, images, extras, strict=True)
            ),
        )
        file.write(',\n"annotations": ')
        write_list(file, _annotations(records, images, categories))
        file.write("}\n")


def write_list(file: TextIO, items: Iterable[dict]) -> None:
    """A JSON list with an item a line, never held in memory as a whole."""
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    file.write("[")
    for position, item in enumerate(items):
        file.write(f"{',' if position else ''}\n{encode(item)}")
    file.write("\n]")


def _xywh(box: Sequence[float]) -> list[float]:
    """COCO's box, rounded only enough to undo the noise of adding and subtracting the corner."""
    x0, y0, x1, y1 = box
    return [x0, y0, round(x1 - x0, 10), round(y1 - y0, 10)]


def _image(record: Record, folder: str) -> dict[str, Any]:
    def located(file: Path) -> str:
        return str(absolute(file)).removeprefix(folder).replace(os.sep, "/")

    height, width = record.size
    image: dict[str, Any] = {"file_name": located(record.image), "width": width, "height": height}
    optional: dict[str, Any] = {
        "name": record.name if record.name != image["file_name"] else None,
        "split": record.split,
        "group": record.group,
        "upright": None if record.upright else False,
    }
    if depth := record.depth:
        optional |= {
            "depth_file": located(depth.path),
            "depth_scale": depth.scale,
            "depth_kind": depth.kind,
            "depth_missing_value": depth.missing,
        }
    return image | {key: value for key, value in optional.items() if value is not None}


def _annotations(
    records: Sequence[Record], images: Sequence[int | str], categories: dict[str, int]
) -> Iterator[dict[str, Any]]:
    numbers = itertools.count(1)
    for record, image in zip(records, images, strict=True):
        objects = record.instances
        for i, (name, box) in enumerate(zip(objects.names, objects.boxes.tolist(), strict=True)):
            if name not in categories:
                continue
            mask, bbox = objects.masks[i], _xywh(box)
            if objects.areas is not None:
                area = float(objects.areas[i])
            else:
                area = bbox[2] * bbox[3] if mask is None else mask.area
            yield {
                "id": next(numbers),
                "image_id": image,
                "category_id": categories[name],
                "bbox": bbox,
                "area": area,
                "iscrowd": int(objects.crowd[i]),
                **({} if mask is None else {"segmentation": _segmentation(mask)}),
            }


def _segmentation(mask: Mask) -> object:
    return [polygon.ravel().tolist() for polygon in mask.polygons] or mask.rle
