import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from rgbz.errors import UserError
from rgbz.formats.coco_out import write_coco
from rgbz.formats.results import read_results, write_results
from rgbz.masks import Mask
from rgbz.sample import Instances
from tests.formats.miniature import Picture, read, save, write

BOX = {"bbox": [-5, 2, 100, 4], "score": 0.5}


@pytest.fixture
def source(tmp_path):
    """Images 1 to 4 are d, a, b and c; cat is 0 and dog is 1."""
    return read(write("yolo", tmp_path / "set"))


@pytest.fixture
def load(tmp_path, source):
    def load(results, categories=None):
        path = save(tmp_path / "results.json", results)
        return read_results(path, source.records, source.classes, categories)

    return load


def test_results_read_back_exactly_and_fit_the_truth_file(tmp_path, source):
    mask = Mask.from_array(np.eye(48, 64))
    box = np.array([0.1, 0.2, 30.3, 40.4], np.float32)
    one = Instances.of(["eel", "dog"], [0, 1], [box, box], [mask, None], scores=[1 / 3, 0.25])
    found = [one[[]], one, one[[]], one[[]]]
    write_results(tmp_path / "r.json", source.records, found, source.classes)
    again = read_results(tmp_path / "r.json", source.records, source.classes)
    assert [len(objects) for objects in again] == [0, 2, 0, 0]
    assert again[1].classes == ("cat", "dog", "eel")
    assert (again[1].names, again[1].masks) == (one.names, one.masks)
    assert (again[1].boxes == one.boxes).all()
    assert (again[1].scores == one.scores).all()

    write_coco(tmp_path / "truth.json", source.records, source.classes)
    truth = COCO(tmp_path / "truth.json")
    eel, dog = json.loads((tmp_path / "r.json").read_text())
    assert truth.imgs[dog["image_id"]]["name"] == dog["file_name"] == "train/images/a.jpg"
    assert truth.cats[dog["category_id"]]["name"] == dog["category_name"] == "dog"
    assert eel["category_id"] not in truth.cats


@pytest.mark.parametrize("image", [2, "2", "a", "a.jpg", "train/images/a.jpg"])
def test_an_image_is_known_by_id_stem_or_name_and_boxes_are_not_clipped(load, image):
    found = load([{"image_id": image, "category_id": 1, **BOX}])
    assert [objects.names for objects in found] == [[], ["dog"], [], []]
    assert found[1].boxes.tolist() == [[-5, 2, 95, 6]]


def test_a_numeric_stem_is_not_mistaken_for_an_id(tmp_path):
    source = read(write("yolo", tmp_path, [Picture(stem, "val", []) for stem in ("0002", "x")]))
    path = save(
        tmp_path / "r.json", [{"image_id": i, "category_id": 0, **BOX} for i in (2, 2, "x")]
    )
    assert list(map(len, read_results(path, source.records, source.classes))) == [2, 1]


def test_a_result_with_only_a_mask_gets_its_box(load):
    rle = {"size": [48, 64], "counts": [50, 3, 3019]}
    found = load([{"image_id": 1, "category_id": 0, "score": 1, "segmentation": rle}])
    assert found[0].boxes.tolist() == [[1, 2, 2, 5]]


@pytest.mark.parametrize(
    ("ids", "categories"),
    [((0, 1), ["Dog", "eel"]), ((1, 2), ["dog", "eel"]), ((18, 3), {18: "dog", "3": "eel"})],
)
def test_categories_name_the_detectors_classes(load, ids, categories):
    found = load([{"image_id": 1, "category_id": i, **BOX} for i in ids], categories)
    assert (found[0].names, found[0].labels.tolist()) == (["dog", "eel"], [1, 2])


def test_categories_may_be_a_coco_file(load, tmp_path):
    file = write("coco", tmp_path / "other") / "annotations" / "instances_val.json"
    assert load([{"image_id": 1, "category_id": 1, **BOX}], str(file))[0].names == ["cat"]


def test_no_results_is_normal(load):
    assert [(len(objects), objects.scores.shape) for objects in load([])] == [(0, (0,))] * 4


@pytest.mark.parametrize(
    ("change", "categories", "message"),
    [
        ({"image_id": 99}, None, "image 99, which is not among"),
        ({"category_id": 18}, None, "category_id 18.*categories="),
        ({"category_id": 1}, ["a", "b", "c"], "starts at 0 or at 1"),
        ({"score": float("nan")}, None, "not a finite number"),
        ({"bbox": None}, None, "neither bbox nor segmentation"),
        ({"segmentation": {"size": [4, 4], "counts": [8, 8]}}, None, "is 4 x 4"),
    ],
)
def test_results_that_do_not_fit_the_data_say_how(load, change, categories, message):
    with pytest.raises(UserError, match=message):
        load([{"image_id": 1, "category_id": 0, **BOX, **change}], categories)
