"""Each tool's own shapes, against areas and boxes worked out by hand."""

import base64
import io
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers
from PIL import Image
from pycocotools import mask as reference

from rgbz.errors import UserError
from rgbz.formats import id_index
from tests.formats.miniature import Picture, kinds, photo, read, save, write

SIZE = (200, 300)


def measured(source):
    objects = source.records[0].instances
    return [
        (name, box, mask and mask.area)
        for name, box, mask in zip(
            objects.names, objects.boxes.tolist(), objects.masks, strict=True
        )
    ]


def near(name, box, area):
    return name, pytest.approx(box, abs=0.2), area and pytest.approx(area, rel=0.01)


VIA_SHAPES = [
    {"name": "rect", "x": 10, "y": 20, "width": 30, "height": 40},
    {"name": "circle", "cx": 100, "cy": 100, "r": 40},
    {"name": "ellipse", "cx": 100, "cy": 100, "rx": 60, "ry": 20, "theta": math.pi / 2},
    {"name": "polygon", "all_points_x": [0, 100, 0], "all_points_y": [0, 0, 80]},
    {"name": "polyline", "all_points_x": [0, 100, 0], "all_points_y": [0, 0, 80]},
    {"name": "point", "cx": 5, "cy": 5},
]


def via(root, attributes, form="2", shapes=VIA_SHAPES[:1], project=None):
    photo(root / "a.jpg", SIZE)
    regions = [{"shape_attributes": s, "region_attributes": attributes} for s in shapes]
    if form == "csv":
        quoted = [[json.dumps(r[k]).replace('"', '""') for k in r] for r in regions]
        header = "#filename,file_size,file_attributes,region_count,region_id"
        rows = "".join(f'a.jpg,9,"{{}}",1,0,"{shape}","{rest}"\n' for shape, rest in quoted)
        return save(root / "via.csv", f"{header},region_shape_attributes,region_attributes\n{rows}")
    regions = dict(enumerate(regions)) if form == "1" else regions
    data = {"a.jpg9": {"filename": "a.jpg", "size": 9, "regions": regions}}
    if form == "project":
        data = {"_via_settings": {}, "_via_img_metadata": data, "_via_attributes": project or {}}
    return save(root / "via.json", data)


@pytest.mark.parametrize("form", ["1", "2", "project", "csv"])
def test_via_reads_every_area_shape(tmp_path, form):
    source = read(via(tmp_path, {"kind": "cat"}, form, VIA_SHAPES).parent)
    assert measured(source) == [
        near("cat", [10, 20, 40, 60], None),
        near("cat", [60, 60, 140, 140], math.pi * 40 * 40),
        near("cat", [80, 40, 120, 160], math.pi * 60 * 20),
        near("cat", [0, 0, 100, 80], 4000),
    ]
    assert kinds(source) == ["point, line or tag, skipped"] * 2


def test_a_turned_ellipse_leans_clockwise_on_the_screen(tmp_path):
    source = read(via(tmp_path, {}, shapes=[VIA_SHAPES[2] | {"theta": math.pi / 4}]))
    pixels = source.records[0].instances.masks[0].array()
    assert pixels[135, 135]
    assert not pixels[65, 135]


@pytest.mark.parametrize(
    ("attributes", "name"),
    [
        ({}, "object"),
        ({"pet": {"cat": True, "dog": False}}, "cat"),
        ({"Label": "cat", "quality": "blurred"}, "cat"),
        ({"pet": "cat", "note": ""}, "cat"),
        ({"pet": "2"}, "dog"),
    ],
)
def test_vias_class_comes_from_the_attribute_that_holds_it(tmp_path, attributes, name):
    project = {"region": {"pet": {"type": "dropdown", "options": {"2": "dog"}}}}
    assert read(via(tmp_path, attributes, "project", project=project)).classes == (name,)


def test_via_asks_when_either_attribute_could_be_the_class(tmp_path):
    path = via(tmp_path, {"pet": "cat", "colour": "black"})
    with pytest.raises(UserError, match="attribute=colour or attribute=pet"):
        read(path)
    assert read(path, attribute="pet").classes == ("cat",)


def labelme(root, shapes, **keys):
    keys = {"imagePath": "a.jpg", "imageHeight": SIZE[0], "imageWidth": SIZE[1], **keys}
    photo(root / "a.jpg", SIZE)
    return save(root / "a.json", {"shapes": shapes, **keys}).parent


def drawn(kind, points, label="cat", **keys):
    return {"label": label, "shape_type": kind, "points": points, **keys}


def square(x, y):
    return [[x, y], [x + 10, y], [x + 10, y + 10], [x, y + 10]]


def test_labelme_reads_every_area_shape(tmp_path):
    Image.fromarray(np.tri(4, 6, dtype=np.uint8)).save(png := io.BytesIO(), "PNG")
    shapes = [
        drawn("rectangle", [[40, 60], [10, 20]]),
        drawn("circle", [[100, 100], [130, 140]]),
        drawn("mask", [[20, 30], [25, 33]], mask=base64.b64encode(png.getvalue()).decode()),
        drawn("oriented_rectangle", [[20, 0], [40, 20], [20, 40], [0, 20]]),
        {"label": "cat", "points": square(5, 5)},
        drawn("linestrip", square(5, 5)),
        drawn("polygon", square(5, 5), "__ignore__"),
    ]
    source = read(labelme(tmp_path, shapes))
    assert measured(source) == [
        near("cat", [10, 20, 40, 60], None),
        near("cat", [50, 50, 150, 150], math.pi * 50 * 50),
        near("cat", [20, 30, 24, 34], 10),
        near("cat", [0, 0, 40, 40], None),
        near("cat", [5, 5, 15, 15], 100),
    ]
    assert len(source.problems) == 2


def test_labelme_joins_the_shapes_of_one_group_and_class(tmp_path):
    shapes = [
        drawn("polygon", square(0, 0), group_id=0),
        drawn("polygon", square(20, 0), "dog", group_id=0),
        drawn("polygon", square(40, 40), group_id=0),
        drawn("polygon", square(60, 0), group_id=None),
        drawn("rectangle", [[18, 0], [32, 12]], "dog", group_id=0),
    ]
    assert measured(read(labelme(tmp_path, shapes))) == [
        ("cat", [0, 0, 50, 50], 200),
        ("dog", [18, 0, 32, 12], 100),
        ("cat", [60, 0, 70, 10], 100),
    ]


def test_labelme_follows_a_renamed_pair_and_not_the_name_left_in_the_file(tmp_path):
    photo(tmp_path / "old.jpg", SIZE)
    assert read(labelme(tmp_path, [], imagePath="old.jpg")).records[0].name == "a.jpg"


def test_labelme_uses_the_embedded_image_when_the_file_is_gone(tmp_path):
    data = photo(tmp_path / "a.jpg", SIZE).read_bytes()
    (labelme(tmp_path, [], imageData=base64.b64encode(data).decode()) / "a.jpg").unlink()
    (record,) = read(tmp_path).records
    assert (record.name, record.image.read_bytes()) == ("a.jpg", data)


def cvat(root, body, subset=""):
    photo(root / "images" / subset / "a.jpg", SIZE)
    image = f'<image id="3" name="a.jpg" subset="{subset}" width="300" height="200">{body}</image>'
    return save(root / "annotations.xml", f"<annotations>{image}</annotations>").parent


def test_cvat_reads_every_area_shape(tmp_path):
    body = """
        <box label="cat" xtl="10" ytl="20" xbr="40" ybr="60"/>
        <box label="cat" xtl="50" ytl="90" xbr="150" ybr="110" rotation="90"/>
        <ellipse label="cat" cx="100" cy="100" rx="60" ry="20" rotation="90"/>
        <mask label="cat" rle="1, 2, 2, 1" left="20" top="30" width="3" height="2"/>
        <polygon label="dog" points="0,0;10,0;10,10;0,10" group_id="1"/>
        <polygon label="dog" points="20,0;30,0;30,10;20,10" group_id="1"/>
        <polyline label="cat" points="0,0;10,0;10,10"/> <tag label="indoors"/>"""
    source = read(cvat(tmp_path, body, "Validation"))
    assert measured(source) == [
        near("cat", [10, 20, 40, 60], None),
        near("cat", [90, 50, 110, 150], None),
        near("cat", [80, 40, 120, 160], math.pi * 60 * 20),
        near("cat", [21, 30, 23, 32], 3),
        near("dog", [0, 0, 30, 10], 200),
    ]
    pixels = source.records[0].instances.masks[3].array()
    assert pixels[30:32, 20:23].tolist() == [[0, 1, 1], [0, 0, 1]]
    assert (source.records[0].split, source.records[0].id, len(source.problems)) == ("val", 3, 2)


def test_cvat_for_video_says_what_to_export(tmp_path):
    save(tmp_path / "annotations.xml", '<annotations><track id="0" label="cat"/></annotations>')
    with pytest.raises(UserError, match="Export it as CVAT for images"):
        read(tmp_path)


def test_voc_takes_masks_from_its_id_maps_and_ignores_parts(tmp_path):
    write("voc", tmp_path, [Picture("a", "train", [("cat", (0, 0, 8, 8)), ("dog", (8, 0, 16, 8))])])
    part = "<part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part><bndbox>"
    save(xml := tmp_path / "Annotations/a.xml", xml.read_text().replace("<bndbox>", part))
    ids = np.zeros((48, 64), np.uint8)
    ids[:8, :4], ids[:8, 4:8], ids[:8, 8:16] = 1, 255, 2
    save(tmp_path / "SegmentationObject/a.png", ids)
    save(tmp_path / "SegmentationClass/a.png", ids)
    source = read(tmp_path)
    assert measured(source) == [("cat", [0, 0, 8, 8], 32), ("dog", [8, 0, 16, 8], 64)]
    assert source.problems == []


@pytest.mark.parametrize("form", ["palette", "16 bits", "colour"])
def test_id_maps_are_read_by_their_values(tmp_path, form):
    photo(tmp_path / "PNGImages" / "a.png", SIZE)
    ids = np.zeros(SIZE, np.uint8)
    ids[:10, :10], ids[20:25, 7] = 1, 2
    path = save(tmp_path / "PedMasks" / "a_mask.png", ids.astype(np.uint16) * 256)
    if form == "palette":
        image = Image.fromarray(ids)
        image.putpalette([9, 9, 9] * 3)  # the colours tell nothing apart
        image.save(path)
    elif form == "colour":
        save(path, np.array([[0, 0, 0], [0, 0, 9], [9, 0, 0]], np.uint8)[ids])
    assert measured(read(tmp_path)) == [
        ("object", [0, 0, 10, 10], 100),
        ("object", [7, 20, 8, 25], 5),
    ]


def test_black_and_white_masks_are_pointed_out(tmp_path):
    photo(tmp_path / "images" / "a.jpg")
    save(tmp_path / "masks" / "a.png", np.eye(48, 64, dtype=np.uint8) * 255)
    assert kinds(read(tmp_path)) == ["black-and-white masks"]


def test_an_id_map_that_was_edited_is_indexed_again(tmp_path):
    assert len(read(write("idmap", tmp_path)).split("val")[0].instances) == 1
    save(tmp_path / "val/masks/c.png", np.arange(64 * 32, dtype=np.uint8).reshape(64, 32) % 4)
    assert len(read(tmp_path).split("val")[0].instances) == 3


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=integers(0, 3)))
def test_masks_of_an_id_map_equal_pycocotools_encoding_of_each_id(ids):
    wanted = {
        value: reference.encode(np.asfortranarray(ids == value, np.uint8))["counts"].decode()
        for value in set(ids.ravel().tolist()) - {0}
    }
    assert {value: mask.rle["counts"] for value, mask in id_index.masks_of(ids).items()} == wanted


def test_a_shape_of_an_unknown_kind_is_not_passed_over(tmp_path):
    with pytest.raises(UserError, match="annotation 1 is a 'spline'"):
        read(labelme(tmp_path, [drawn("spline", square(0, 0))]))
