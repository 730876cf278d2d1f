import shutil

import numpy as np
import pytest

from rgbz.errors import UserError
from rgbz.formats import id_index
from rgbz.formats.pixels import load_sample
from tests.formats.miniature import kinds, read, save, stanford_frame

# Indices past 255, so that the green byte counts.
LABELS = ["<UNK>_0_<UNK>_0_0", *["wall_1_office_3_1"] * 299]
LABELS += ["chair_1_office_3_1", "chair_2_office_3_1", "clutter_1_office_3_1", "door_1_office_3_1"]
AREAS = ("1", "2", "3", "5a")


def room(side):
    """Two chairs side by side, clutter, one pixel of door, and a patch with no data."""
    unit = side // 4
    indices = np.zeros((side, side), np.int32)
    indices[:unit, :unit], indices[:unit, unit : 2 * unit] = 300, 301
    indices[-unit:, :unit], indices[-unit:, -unit:] = 302, 0x0D0D0D
    indices[2 * unit, 2 * unit] = 303
    return indices


@pytest.fixture
def root(tmp_path):
    save(tmp_path / "assets" / "semantic_labels.json", LABELS)
    depth = np.where(room(40) == 0x0D0D0D, 65535, 1280)
    for camera, area in enumerate(AREAS):
        for frame in range(2):
            stanford_frame(tmp_path, area, camera, frame, room(40), depth)
    return tmp_path


def test_colours_become_instances_and_sparse_ones_are_weeded(root):
    source = read(root)
    objects = source.records[0].instances
    assert (len(source.classes), objects.names) == (13, ["chair", "chair", "clutter"])
    assert objects.boxes.tolist() == [[0, 0, 10, 10], [10, 0, 20, 10], [0, 30, 10, 40]]
    assert kinds(source) == ["sparse masks, weeded out"]
    assert "door" in read(root, stanford={"min_area": 0}).records[0].instances.names


def test_the_papers_twelve_classes_leave_out_clutter(root):
    source = read(root, stanford={"classes": 12})
    assert (len(source.classes), source.records[0].instances.names) == (12, ["chair", "chair"])
    assert source.records[0].category_ids["chair"] == 9


def test_depth_is_in_512ths_of_a_metre(root):
    depth = load_sample(read(root).records[0]).depth
    assert (depth[0, 0], depth[-1, -1]) == (2.5, 0)


@pytest.mark.parametrize(("fold", "tested"), [(1, {"5a"}), (2, {"2"}), (3, {"1", "3"})])
def test_each_fold_tests_on_its_areas(root, fold, tested):
    source = read(root, stanford={"fold": fold})
    splits = {(record.name.split("/")[0], record.split) for record in source.records}
    assert splits == {(f"area_{a}", "test" if a in tested else "train") for a in AREAS}


def test_the_papers_areas_are_left_to_be_split_by_camera(root):
    records = read(root, stanford={"fold": "paper"}).records
    assert [(r.split, int(r.group, 16)) for r in records] == [(None, c) for c in (2, 2, 3, 3)]


def test_one_area_alone_is_split_by_camera_and_says_so(root):
    source = read(root / "area_3")
    assert {record.split for record in source.records} == {None}
    assert "areas missing, so split by camera and not by fold" in kinds(source)


def test_indexing_resumes_where_it_stopped_and_is_not_repeated(root, monkeypatch):
    decoded, read_ids = [], id_index.read_ids

    def counted(path):
        decoded.append(path)
        if len(decoded) == 5:
            raise KeyboardInterrupt
        return read_ids(path)

    monkeypatch.setattr(id_index, "read_ids", counted)
    monkeypatch.setattr(id_index, "_BATCH", 1)
    with pytest.raises(KeyboardInterrupt):
        read(root)
    for options in ({}, {"classes": 12}):
        assert len(read(root, stanford=options).records) == 8
    assert len(decoded) == 8 + 1


def test_a_colour_that_indexes_nothing_is_refused(root):
    stanford_frame(root, "1", 0, 0, np.full((40, 40), 0xFF0000))
    with pytest.raises(UserError, match=r"#FF0000.*semantic_pretty"):
        read(root)


def test_a_missing_label_list_says_where_to_get_it(root):
    shutil.rmtree(root / "assets")
    with pytest.raises(UserError, match=r"semantic_labels\.json.*2D-3D-Semantics"):
        read(root)


def test_full_size_frames_read_with_the_real_label_list(tmp_path, real_data):
    shutil.copytree(real_data / "stanford-2d3ds" / "assets", tmp_path / "assets")
    # 9,815 strips of 108 pixels, one for each real label.
    indices = np.arange(1080 * 1080).reshape(1080, 1080) // 108
    stanford_frame(tmp_path, "3", 1, 0, np.where(indices < 9816, indices, 0x0D0D0D))
    objects = read(tmp_path, stanford={"min_area": 0}).records[0].instances
    counts = dict(zip(objects.classes, np.bincount(objects.labels).tolist(), strict=True))
    assert counts == {
        "clutter": 3882,
        "wall": 1546,
        "chair": 1363,
        "bookcase": 584,
        "door": 543,
        "table": 455,
        "ceiling": 385,
        "floor": 284,
        "column": 254,
        "window": 168,
        "beam": 159,
        "board": 137,
        "sofa": 55,
    }
    assert {mask.area for mask in objects.masks} == {108}


def test_real_frame_names_give_their_camera(tmp_path, real_data):
    save(tmp_path / "assets" / "semantic_labels.json", LABELS)
    for name in (real_data / "stanford-2d3ds/paper_split/test.txt").read_text().split():
        path = tmp_path / "area_3/data/semantic" / name.replace("_rgb.", "_semantic.")
        save(path, np.zeros((4, 4, 3), np.uint8))
    records = read(tmp_path, pixels=False).records
    assert (len(records), len({record.group for record in records})) == (108, 3)
