"""Real sets give the counts that their own notes state."""

from collections import Counter

import numpy as np
import pytest
from pycocotools.coco import COCO

from rgbz.errors import UserError
from rgbz.formats.pixels import load_sample
from rgbz.formats.results import read_results
from tests.formats.miniature import read, understood

COUNTS = {
    "flying-real": {"train": (434, 773), "val": (130, 227), "test": (222, 402)},
    "drone-masks": {"train": (60, 61), "val": (18, 19), "test": (48, 48)},
    "cots-rgbd": {"train": (71, 147), "val": (17, 34), "test": (36, 75)},
    "balloon": {"train": (61, 255), "val": (13, 50)},
    "coco-val2017-mini": {"val": (79, 624)},
    "coco-eval-parity": {"val": (100, 839)},
}


@pytest.mark.parametrize("name", COUNTS)
def test_each_set_has_its_images_and_objects_and_no_problems(real_data, name):
    source = read(real_data / name, pixels=name != "coco-eval-parity")
    splits = {split: source.split(split) for split in {r.split for r in source.records}}
    counts = {s: (len(own), sum(len(r.instances) for r in own)) for s, own in splits.items()}
    assert (counts, source.problems) == (COUNTS[name], [])


@pytest.mark.parametrize(
    ("name", "images", "objects"),
    [
        ("via1", 2, 4),
        ("via2", 2, 3),
        ("labelme", 3, 14),
        ("cvat-shapes", 2, 2),
        ("coco-crowd", 2, 40),
        ("yolo-seg", 2, 11),
    ],
)
def test_files_as_the_tools_save_them(real_data, name, images, objects):
    records = read(real_data / "format-samples" / name).records
    assert (len(records), sum(len(record.instances) for record in records)) == (images, objects)


def test_four_exports_of_the_same_images_agree(real_data):
    root = real_data / "format-samples" / "voc-cvat-yolo"
    with pytest.raises(UserError, match="4 ways"):
        read(root)
    readings = [
        [
            sorted((name, *np.round(box)) for name, box in row[3])
            for row in understood(read(root, format=kind))
        ]
        for kind in ("voc", "cvat", "yolo", "coco")
    ]
    assert readings[0][0][0] == ("aeroplane", 104, 78, 375, 183)
    assert readings == [readings[0]] * 4


def test_flying_real_has_its_classes_and_groups(real_data):
    source = read(real_data / "flying-real", groups="manifest.csv:group")
    names = Counter(name for record in source.split("test") for name in record.instances.names)
    assert names == {"plane": 54, "bird": 192, "drone": 57, "kite": 39, "hot_air_balloon": 60}
    groups = {(record.group, record.split) for record in source.records}
    assert (len(groups), source.problems) == (len({group for group, _ in groups}), [])


def test_cots_has_its_scenes_and_its_share_of_holes(real_data):
    source = read(real_data / "cots-rgbd", groups="frames.csv:scene")
    assert len({record.group for record in source.split("test")}) == 15
    holes = np.mean([(load_sample(record).depth == 0).mean() for record in source.records])
    assert holes == pytest.approx(0.045, abs=0.001)


def test_coco_objects_equal_pycocotools(real_data):
    path = real_data / "coco-val2017-mini" / "annotations" / "instances_val2017.json"
    truth, crowds = COCO(path), 0
    for record in read(path).records:
        objects = record.instances
        crowds += objects.crowd.sum()
        for i, annotation in enumerate(truth.imgToAnns[record.id]):
            x, y, width, height = annotation["bbox"]
            assert objects.boxes[i] == pytest.approx([x, y, x + width, y + height], abs=1e-9)
            assert objects.masks[i].rle["counts"] == truth.annToRLE(annotation)["counts"].decode()
            assert record.category_ids[objects.names[i]] == annotation["category_id"]
    assert crowds == 5


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_cocoapis_results_are_all_read(real_data, kind):
    folder = real_data / "coco-eval-parity"
    source = read(folder, pixels=False)
    path = folder / f"instances_val2014_fake{kind}100_results.json"
    assert sum(map(len, read_results(path, source.records, source.classes))) == 734
