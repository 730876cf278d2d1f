"""Pascal VOC's XML, a file for each image, with masks where SegmentationObject has them."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from rgbz.formats.id_index import index_id_maps
from rgbz.formats.label_files import read_xml
from rgbz.formats.reading import Entry, Reading, stated_size
from rgbz.formats.shapes import Shape, points

_VOID = 255


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    entries = []
    for file in files:
        with reading.parsing("Pascal VOC", file):
            root = read_xml(file)
            entries.append(
                Entry(
                    file,
                    reading.own_image(file, root.findtext("filename")),
                    [_shape(item, i) for i, item in enumerate(root.iterfind("object"), 1)],
                    stated_size(root.findtext("size/height"), root.findtext("size/width")),
                    split=reading.tree.split_of(file),
                )
            )
    _add_masks(entries, reading)
    yield from entries


def _shape(item: Element, position: int) -> Shape:
    shape = Shape(item.findtext("name") or "", position)
    x0, y0, x1, y1 = (_number(item, f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax"))
    shape.box = x0, y0, x1, y1
    # Roboflow adds outlines as <x1>, <y1>, <x2> and so on.
    if (outline := item.find("polygon")) is not None and outline.find("x1") is not None:
        tags = [f"{axis}{k}" for k in range(1, len(outline) // 2 + 1) for axis in "xy"]
        texts = {child.tag: child.text for child in outline}
        shape.polygons = [points([float(texts[tag] or "") for tag in tags])]
    return shape


def _number(item: Element, tag: str) -> float:
    if not (text := item.findtext(tag)):
        raise KeyError(tag)
    return float(text)


def _add_masks(entries: list[Entry], reading: Reading) -> None:
    """In VOC's id maps, id k is the k-th object of the XML."""
    maps = {
        (folder.parent, name[:-4]): folder / name
        for folder, names in reading.tree.contents.items()
        if folder.name.lower() == "segmentationobject"
        for name in names
    }
    if not maps:
        return
    paired = {maps.get((entry.file.parent.parent, entry.file.stem)): entry for entry in entries}
    for file, _, masks in index_id_maps([file for file in paired if file], reading):
        masks.pop(_VOID, None)
        shapes = paired[file].shapes
        if set(masks) != set(range(1, len(shapes) + 1)):
            detail = f"it has {len(masks)} ids for {len(shapes)} objects"
            reading.note(file, "id map that does not fit its objects, not used", detail)
            continue
        for number, shape in enumerate(shapes, 1):
            shape.mask = masks[number].mask
