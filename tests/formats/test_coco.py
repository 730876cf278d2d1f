import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as reference
from pycocotools.coco import COCO

from rgbz.errors import UserError
from rgbz.formats.coco_out import write_coco
from rgbz.sample import DepthFile
from tests.formats.miniature import (
    WRITERS,
    expected,
    kinds,
    photo,
    read,
    save,
    understood,
    write,
)

PIXELS = np.zeros((48, 64), np.uint8, order="F")
PIXELS[2:5, 1] = 1


def coco(root, annotations, categories=None, name="labels.json"):
    photo(root / f"{name}.jpg")
    return save(
        root / name,
        {
            "images": [{"id": 5, "file_name": f"{name}.jpg", "height": 48, "width": 64}],
            "annotations": [{"image_id": 5, "category_id": 7, **a} for a in annotations],
            "categories": [{"id": i, "name": n} for i, n in (categories or {7: "cat"}).items()],
        },
    )


@pytest.mark.parametrize("crowd", [0, 1])
@pytest.mark.parametrize("counts", [[50, 3, 3019], reference.encode(PIXELS)["counts"].decode()])
def test_run_lengths_are_read_as_text_or_list_crowd_or_not(tmp_path, counts, crowd):
    coco(tmp_path, [{"segmentation": {"size": [48, 64], "counts": counts}, "iscrowd": crowd}])
    objects = read(tmp_path).records[0].instances
    assert np.array_equal(objects.masks[0].array(), PIXELS)
    assert objects.boxes.tolist() == [[1, 2, 2, 5]]
    assert objects.crowd.tolist() == [bool(crowd)]


def test_stated_boxes_and_areas_are_kept_exactly(tmp_path):
    triangle = [[10, 10, 20, 10, 20, 20]]
    coco(tmp_path, [{"bbox": [1.25, 2.5, 30.01, 40], "area": 77.7, "segmentation": triangle}])
    objects = read(tmp_path).records[0].instances
    assert objects.boxes.tolist() == [[1.25, 2.5, 1.25 + 30.01, 42.5]]
    assert objects.areas.tolist() == [77.7]


def test_classes_are_matched_by_name_and_keep_each_files_ids(tmp_path):
    box = {"bbox": [1, 1, 5, 5]}
    coco(tmp_path, [box], {90: "eel", 7: "cat", 0: "dog"}, "test.json")
    coco(tmp_path, [box], {7: "dog", 8: "cat"}, "train.json")
    source = read(tmp_path)
    test, train = source.records
    assert source.classes == ("dog", "cat", "eel")
    assert (test.instances.names, train.instances.names) == (["cat"], ["dog"])
    assert (test.category_ids, train.category_ids) == (
        {"dog": 0, "cat": 7, "eel": 90},
        {"dog": 7, "cat": 8},
    )


def test_a_polygon_of_two_points_leaves_the_box_and_is_named(tmp_path):
    line = {"segmentation": [[1, 1, 9, 9]]}
    coco(tmp_path, [{"id": 41, "bbox": [1, 1, 8, 8], **line}, {"id": 42, **line}])
    source = read(tmp_path)
    assert source.records[0].instances.masks == (None,)
    assert [problem.detail[:13] for problem in source.problems] == [
        "annotation 41",
        "annotation 42",
        "annotation 42",
    ]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"category_id": 8, "bbox": [1, 1, 2, 2]}, "category 8, which is not listed"),
        ({"bbox": [1, 1, 2]}, "is not x, y, width and height"),
        ({"segmentation": [[1, 1, 2, 2, 3]]}, "malformed segmentation"),
        ({"segmentation": {"size": [4, 4], "counts": [8, 8]}}, "is 4 x 4"),
        ({"segmentation": {"size": [48, 64], "counts": "oooooo0"}}, "invalid RLE"),
    ],
)
def test_a_malformed_annotation_names_its_file_and_cause(tmp_path, annotation, message):
    with pytest.raises(UserError, match=f"labels.json .*{message}"):
        read(coco(tmp_path, [annotation]))


def test_ids_may_be_quoted_in_one_place_and_not_another(tmp_path):
    coco(tmp_path, [{"image_id": "5", "category_id": "7", "bbox": ["1", "1", "2", "2"]}])
    assert len(read(tmp_path).records[0].instances) == 1


def test_labels_of_an_unlisted_image_are_counted(tmp_path):
    coco(tmp_path, [{"image_id": 6, "bbox": [1, 1, 2, 2]}])
    assert kinds(read(tmp_path)) == ["labels without an image, skipped"]


@pytest.mark.parametrize("project", ["pets", "cat"])
def test_roboflows_umbrella_category_is_not_a_class(tmp_path, project):
    path = coco(tmp_path / "valid", [{"bbox": [1, 1, 2, 2]}], name="_annotations.coco.json")
    categories = [
        {"id": 0, "name": project, "supercategory": "none"},
        {"id": 7, "name": "cat", "supercategory": project},
    ]
    save(path, {**json.loads(path.read_text()), "categories": categories})
    source = read(tmp_path)
    assert (source.classes, source.records[0].split) == (("cat",), "val")
    assert source.records[0].category_ids == {"cat": 7}


def test_cocos_other_annotation_files_are_passed_over(tmp_path):
    folder = write("coco", tmp_path) / "annotations"
    for name in ("captions_val.json", "person_keypoints_val.json"):
        shutil.copy(folder / "instances_val.json", folder / name)
    assert understood(read(tmp_path)) == expected()


def test_a_label_file_finds_its_images_in_a_neighbouring_folder(tmp_path):
    (record,) = read(write("coco", tmp_path) / "annotations" / "instances_val.json").records
    assert (record.name, record.image) == ("val/c.jpg", tmp_path / "val" / "c.jpg")


def whole(record):
    objects = record.instances
    facts = record.name, record.image, record.size, record.split, record.group, record.depth
    return *facts, record.upright, objects.names, objects.boxes.tolist(), objects.masks


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("folder", ["set", "elsewhere"])
def test_what_is_written_reads_back_the_same(tmp_path, kind, folder):
    source = read(write(kind, tmp_path / "set"))
    depth = save(tmp_path / "set" / "z.png", np.ones((48, 64), np.uint8))
    first = replace(source.records[0], group="g", depth=DepthFile(depth, 0.1, "nearness", 255))
    records = [first, *source.records[1:]]
    write_coco(tmp_path / folder / "out.json", records, source.classes)
    again = read(tmp_path / folder / "out.json")
    assert again.classes == source.classes
    assert list(map(whole, again.records)) == list(map(whole, records))
    shutil.copy(tmp_path / folder / "out.json", tmp_path / "kept.json")
    if folder == "elsewhere":
        shutil.rmtree(tmp_path / "set")
        gone = read(tmp_path / "kept.json", pixels=False)
        assert list(map(whole, gone.records)) == list(map(whole, records))


def test_pycocotools_reads_what_is_written(tmp_path):
    source = read(write("idmap", tmp_path))
    write_coco(tmp_path / "out.json", source.records, source.classes)
    truth = COCO(tmp_path / "out.json")
    areas = [(truth.annToMask(a).sum(), a["area"]) for a in truth.anns.values()]
    assert areas == [(area, area) for area in (64 * 48, 16 * 24, 24 * 24, 8 * 32)]
    assert truth.imgs[1]["file_name"] == "test/rgb/d.jpg"


def test_own_image_ids_are_written_unless_they_collide(tmp_path):
    source = read(write("coco", tmp_path))
    for records, ids in [(source.split("train"), [0, 1]), (source.records[::-1], [4, 3, 2, 1])]:
        write_coco(tmp_path / "out.json", records, source.classes)
        assert [i["id"] for i in json.loads((tmp_path / "out.json").read_text())["images"]] == ids


def test_outputs_written_inside_a_set_are_not_taken_for_its_labels(tmp_path):
    source = read(write("yolo", tmp_path))
    write_coco(tmp_path / "outputs" / "truth.json", source.records[:1], source.classes)
    assert understood(read(tmp_path)) == expected()


def test_a_newer_format_is_refused(tmp_path):
    path = coco(tmp_path, [])
    save(path, {"info": {"rgbz_format": 2}, "pictures": []})
    with pytest.raises(UserError, match="newer rgbz"):
        read(tmp_path)


def test_frames_of_a_sequence_that_is_not_there_do_not_label_anothers(tmp_path):
    photo(tmp_path / "b" / "1.jpg")
    images = [{"id": i, "file_name": f"{name}/1.jpg"} for i, name in enumerate("ab")]
    objects = [{"image_id": i, "category_id": 1, "bbox": [i, 1, 5, 5]} for i in range(2)]
    data = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "cat"}]}
    with pytest.raises(UserError, match="twice, with different objects"):
        read(save(tmp_path / "labels.json", data))


def test_a_test_file_whose_labels_are_withheld_is_left_out(tmp_path):
    path = write("coco", tmp_path) / "annotations" / "instances_test.json"
    save(path, {"images": json.loads(path.read_text())["images"]})
    source = read(tmp_path)
    assert understood(source) == expected()[:3]
    assert "list of images without labels, left out" in kinds(source)


def test_several_written_sets_in_one_folder_keep_their_names_apart(tmp_path):
    records = read(write("yolo", tmp_path / "source")).records
    for split, record in zip(("train", "val"), records, strict=False):
        path = tmp_path / "set" / split / "annotations.json"
        write_coco(path, [replace(record, name="1.jpg", split=None)], ("cat", "dog"))
    found = [(record.name, record.split) for record in read(tmp_path / "set").records]
    assert found == [("train/1.jpg", "train"), ("val/1.jpg", "val")]
