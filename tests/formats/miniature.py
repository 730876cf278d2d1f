"""Miniature data sets, written as each labelling tool writes them, without rgbz's own writers.

write("yolo", tmp_path)                 # the pictures of SCENE, in train, val and test
write("coco", tmp_path, my_pictures)
"""

import json
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from PIL import Image

from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings

CLASSES = ("cat", "dog")


@dataclass
class Picture:
    """An image's stem, its split, and its objects: a class and a box x0, y0, x1, y1 each."""

    stem: str
    split: str
    objects: list
    size: tuple = (48, 64)
    suffix: str = ".jpg"

    @property
    def name(self):
        return self.stem + self.suffix


SCENE = [
    Picture("a", "train", [("cat", (8, 6, 24, 30)), ("dog", (32, 12, 56, 36))]),
    Picture("b", "train", []),
    Picture("c", "val", [("dog", (4, 16, 12, 48))], size=(64, 32)),
    Picture("d", "test", [("cat", (0, 0, 64, 48))]),
]


def read(path, pixels=True, strict=True, **keys):
    return read_source(ReadSettings(path=str(path), **keys), pixels=pixels, strict=strict)


def understood(source):
    """What was read, in the form of `expected`."""
    return sorted(
        (
            PurePosixPath(record.name).stem,
            record.split,
            record.size,
            [
                (name, tuple(box))
                for name, box in zip(
                    record.instances.names, record.instances.boxes.round(3).tolist(), strict=True
                )
            ],
        )
        for record in source.records
    )


def expected(pictures=SCENE, kind=None):
    def name(own):
        return "object" if kind == "idmap" else own

    return sorted(
        (p.stem, p.split, p.size, [(name(own), box) for own, box in p.objects]) for p in pictures
    )


def kinds(source):
    return sorted(problem.kind for problem in source.problems)


def save(path, content, **options):
    """Write an array as an image, or text, bytes or JSON, making the folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path, **options)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        path.write_text(text, encoding="utf-8")
    return path


def photo(path, size=(48, 64), orientation=None):
    """A smooth picture that is unlike any with another name."""
    rng = np.random.default_rng(zlib.crc32(path.name.encode()))
    coarse = Image.fromarray(rng.integers(0, 256, (4, 4, 3), np.uint8))
    exif = Image.Exif()
    exif[0x0112] = orientation or 1
    pixels = np.asarray(coarse.resize(size[::-1], Image.Resampling.BICUBIC))
    return save(path, pixels, **({"exif": exif} if orientation else {}))


def outline(box):
    x0, y0, x1, y1 = box
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def write(kind, root, pictures=SCENE):
    for split in dict.fromkeys(picture.split for picture in pictures):
        WRITERS[kind](root, split or "", [p for p in pictures if p.split == split])
    return root


def _coco(root, split, pictures):
    images, annotations = [], []
    for number, picture in enumerate(pictures):
        photo(root / split / picture.name, picture.size)
        height, width = picture.size
        images.append({"id": number, "file_name": picture.name, "width": width, "height": height})
        for name, (x0, y0, x1, y1) in picture.objects:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": CLASSES.index(name) + 1,
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "iscrowd": 0,
                    "segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]],
                }
            )
    categories = [{"id": i, "name": name} for i, name in enumerate(CLASSES, 1)]
    data = {"images": images, "annotations": annotations, "categories": categories}
    save(root / "annotations" / f"instances_{split or 'default'}.json", data)


def _yolo_lines(picture, polygons):
    height, width = picture.size
    for name, (x0, y0, x1, y1) in picture.objects:
        pairs = [[(x0 + x1) / 2, (y0 + y1) / 2], [x1 - x0, y1 - y0]]
        pairs = outline((x0, y0, x1, y1)) if polygons else pairs
        numbers = " ".join(f"{x / width:.8f} {y / height:.8f}" for x, y in pairs)
        yield f"{CLASSES.index(name)} {numbers}\n"


def _yolo(root, split, pictures, polygons=False):
    for picture in pictures:
        photo(root / split / "images" / picture.name, picture.size)
        lines = "".join(_yolo_lines(picture, polygons))
        save(root / split / "labels" / f"{picture.stem}.txt", lines)
    splits = [name for name in ("train", "val", "test") if (root / name).exists()]
    folders = "".join(f"{name}: ../{name}/images\n" for name in splits)
    save(root / "data.yaml", f"{folders}names: {list(CLASSES)}\n")


def _darknet(root, split, pictures):
    for picture in pictures:
        photo(root / "obj" / picture.name, picture.size)
        save(root / "obj" / f"{picture.stem}.txt", "".join(_yolo_lines(picture, False)))
    save(root / "obj.names", "\n".join(CLASSES))
    if split:
        save(root / f"{split}.txt", "".join(f"data/obj/{p.name}\n" for p in pictures))


def _via(root, split, pictures):
    data = {}
    for picture in pictures:
        photo(root / split / picture.name, picture.size)
        regions = [
            {
                "shape_attributes": {
                    "name": "polygon",
                    "all_points_x": [x for x, _ in outline(box)],
                    "all_points_y": [y for _, y in outline(box)],
                },
                "region_attributes": {"animal": name},
            }
            for name, box in picture.objects
        ]
        data[f"{picture.name}-1"] = {"filename": picture.name, "size": -1, "regions": regions}
    save(root / split / "via_region_data.json", data)


def _labelme(root, split, pictures):
    for picture in pictures:
        photo(root / split / picture.name, picture.size)
        data = {
            "version": "5.5.0",
            "shapes": [
                {"label": name, "points": outline(box), "group_id": None, "shape_type": "polygon"}
                for name, box in picture.objects
            ],
            "imagePath": picture.name,
            "imageData": None,
            "imageHeight": picture.size[0],
            "imageWidth": picture.size[1],
        }
        save(root / split / f"{picture.stem}.json", data)


def _children(parent, **texts):
    for tag, text in texts.items():
        SubElement(parent, tag).text = str(text)


def _voc(root, split, pictures):
    for picture in pictures:
        photo(root / "JPEGImages" / picture.name, picture.size)
        top = Element("annotation")
        _children(top, filename=picture.name)
        _children(SubElement(top, "size"), width=picture.size[1], height=picture.size[0])
        for name, (x0, y0, x1, y1) in picture.objects:
            _children(item := SubElement(top, "object"), name=name)
            _children(SubElement(item, "bndbox"), xmin=x0, ymin=y0, xmax=x1, ymax=y1)
        save(root / "Annotations" / f"{picture.stem}.xml", tostring(top, "unicode"))
    if split:
        save(root / "ImageSets" / "Main" / f"{split}.txt", "\n".join(p.stem for p in pictures))


def _cvat(root, split, pictures):
    top = Element("annotations")
    _children(top, version="1.1")
    for number, picture in enumerate(pictures):
        photo(root / "images" / split / picture.name, picture.size)
        height, width = map(str, picture.size)
        image = SubElement(
            top, "image", id=str(number), name=picture.name, width=width, height=height
        )
        for name, box in picture.objects:
            corners = ";".join(f"{x},{y}" for x, y in outline(box))
            SubElement(image, "polygon", label=name, points=corners)
    save(root / f"{split or 'annotations'}.xml", tostring(top, "unicode"))


def _idmap(root, split, pictures):
    for picture in pictures:
        photo(root / split / "rgb" / picture.name, picture.size)
        ids = np.zeros(picture.size, np.uint8)
        for number, (_, (x0, y0, x1, y1)) in enumerate(picture.objects, 1):
            ids[y0:y1, x0:x1] = number
        save(root / split / "masks" / f"{picture.stem}.png", ids)


WRITERS = {
    "coco": _coco,
    "yolo": _yolo,
    "yolo-polygons": lambda *arguments: _yolo(*arguments, polygons=True),
    "darknet": _darknet,
    "via": _via,
    "labelme": _labelme,
    "voc": _voc,
    "cvat": _cvat,
    "idmap": _idmap,
}


def stanford_frame(root, area, camera, frame, indices, depth=None):
    """One 2D-3D-S frame, from indices [H, W] into its label list and depth in 1/512 m."""
    data = root / f"area_{area}" / "data"
    stem = f"camera_{camera:032x}_office_3_frame_{frame}_domain"
    colours = np.dstack([indices >> 16, indices >> 8 & 255, indices & 255]).astype(np.uint8)
    save(data / "semantic" / f"{stem}_semantic.png", colours)
    save(data / "semantic" / ".gitkeep", "")
    photo(data / "rgb" / f"{stem}_rgb.png", indices.shape)
    if depth is not None:
        save(data / "depth" / f"{stem}_depth.png", depth.astype(np.uint16))
