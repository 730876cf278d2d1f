import json
import shutil

import numpy as np
import pytest

from rgbz.cli import main
from rgbz.formats.pixels import load_sample
from rgbz.labelling import sam
from rgbz.masks import Mask
from tests.formats.miniature import expected, photo, read, save, understood, write
from tests.labelling.tiny_models import save_depth_anything, save_sam

OBJECT = np.zeros((48, 64), bool)
OBJECT[10:30, 20:50] = True


def label(path, using, out, *keys):
    return main(["label", f"path={path}", f"using={using}", f"out={out}", *keys])


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def written(out):
    return json.loads((out / "annotations.json").read_text(encoding="utf-8"))


def frames(root, *names):
    for name in names:
        image = photo(root / name)
        save(image.parent / "depth" / f"{image.stem}.png", OBJECT.astype(np.uint16) * 1500)
    return root


@pytest.fixture(scope="module")
def depth_model(tmp_path_factory):
    return f"model={save_depth_anything(tmp_path_factory.mktemp('depth_model'))}"


@pytest.fixture
def fake_sam(monkeypatch):
    """Takes the left half of each box. Lists the images' boxes, and stops at the `last` image."""

    class Fake:
        def __init__(self):
            self.calls, self.last = [], None

        def __call__(self, rgb, boxes):
            if len(self.calls) == self.last:
                raise KeyboardInterrupt
            self.calls.append(boxes.tolist())
            return [
                (Mask.from_crop(np.ones((y1 - y0, (x1 - x0) // 2)), x0, y0, rgb.shape[:2]), 0.9)
                for x0, y0, x1, y1 in boxes.round().astype(int)
            ]

    fake = Fake()
    monkeypatch.setattr(sam, "Segmenter", lambda settings: fake)
    return fake


def test_boxes_get_masks_in_a_set_that_stands_alone_and_the_old_one_is_untouched(
    tmp_path, fake_sam
):
    old = write("voc", tmp_path / "old")
    before = contents(old)
    assert label(old, "boxes", tmp_path / "new", "groups=^(.)") == 0
    assert contents(old) == before
    shutil.rmtree(old)
    new = read((tmp_path / "new").rename(tmp_path / "moved"))
    assert understood(new) == expected()
    assert not new.problems
    records = {record.group: record for record in new.records}
    assert sorted(records) == list("abcd")
    boxes = [mask.box.tolist() for mask in records["a"].instances.masks]
    assert boxes == [[8, 6, 16, 30], [32, 12, 44, 36]]
    assert (tmp_path / "moved" / "contact_sheet.png").exists()


def test_a_sam_model_in_a_folder_keeps_its_masks_inside_the_boxes(tmp_path):
    model = f"model={save_sam(tmp_path / 'sam')}"
    assert label(write("voc", tmp_path / "old"), "boxes", tmp_path / "new", model) == 0
    objects = read(tmp_path / "new").split("train")[0].instances
    for box, mask in zip(objects.boxes, objects.masks, strict=True):
        assert (mask.box[:2] >= box[:2]).all()
        assert (mask.box[2:] <= box[2:]).all()


@pytest.mark.parametrize(
    ("keys", "areas"), [((), [256, 128, 256]), (["replace=true"], [128, 128, 256])]
)
def test_only_objects_without_a_mask_get_one_unless_told_and_crowds_never(
    tmp_path, fake_sam, keys, areas
):
    photo(tmp_path / "old" / "a.jpg")
    box = {"image_id": 7, "category_id": 3, "bbox": [8, 8, 16, 16], "area": 256}
    drawn = {"segmentation": [[8, 8, 24, 8, 24, 24, 8, 24]]}
    labels = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 64, "height": 48}],
        "categories": [{"id": 3, "name": "cat"}],
        "annotations": [box | drawn, box, box | {"iscrowd": 1}],
    }
    save(tmp_path / "old" / "labels.json", labels)
    assert label(tmp_path / "old", "boxes", tmp_path / "new", *keys) == 0
    new = written(tmp_path / "new")
    assert [(a["image_id"], a["category_id"]) for a in new["annotations"]] == [(7, 3)] * 3
    assert [annotation["area"] for annotation in new["annotations"]] == areas
    marked = [mark["object"] for mark in new["images"][0]["model_labelled"]["masks"]]
    assert marked == ([0, 1] if keys else [1])
    assert "model-labelled" in new["info"]["description"]


def test_a_stopped_job_redoes_only_what_is_left_or_has_changed(tmp_path, fake_sam):
    old, fake_sam.last = write("voc", tmp_path / "old"), 2
    assert label(old, "boxes", tmp_path / "new") == 130
    assert not (tmp_path / "new" / "annotations.json").exists()
    fake_sam.last = None
    changed = read(old).split("val")[0].image
    changed.write_bytes(changed.read_bytes() + b"\0")
    assert label(old, "boxes", tmp_path / "new") == 0
    assert len(fake_sam.calls) == 4
    assert label(old, "boxes", tmp_path / "at once") == 0
    assert written(tmp_path / "new") == written(tmp_path / "at once")


def test_corrections_to_a_finished_set_are_never_overwritten(tmp_path, capsys):
    old, new = frames(tmp_path / "old", "a.jpg"), tmp_path / "new"
    assert label(old, "depth", new) == 0
    save(new / "annotations.json", "corrected")
    assert label(old, "depth", new) == 0
    assert label(old, "depth", new, "sensitivity=0.5") == 1
    assert label(frames(old, "b.jpg"), "depth", new) == 1
    assert "has changed" in capsys.readouterr().err
    assert (new / "annotations.json").read_text() == "corrected"


@pytest.mark.parametrize("out", ["old", "old/new", ".", "link/new", "old/../old", "other"])
def test_an_out_that_would_change_other_files_is_refused(tmp_path, capsys, out):
    old = frames(tmp_path / "old", "a.jpg")
    save(tmp_path / "other" / "annotations.json", "{}")
    try:
        (tmp_path / "link").symlink_to(old)
    except OSError:
        pytest.skip("no links here")
    before = contents(tmp_path)
    assert label(old, "depth", tmp_path / out) == 1
    assert "out=" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_plain_images_are_outlined_and_keep_their_splits_and_depth(tmp_path):
    old = frames(tmp_path / "old", "train/plane/0.jpg", "train/kite/0.jpg", "val/kite/é 0.PNG")
    assert label(old, "depth", tmp_path / "new", "class_name=folder") == 0
    shutil.rmtree(old)
    records = read(tmp_path / "new").records
    found = [(record.split, *record.instances.names) for record in records]
    assert found == [("train", "kite"), ("train", "plane"), ("val", "kite")]
    for sample in map(load_sample, records):
        assert np.array_equal(sample.instances.masks[0].array(), OBJECT)
        assert np.array_equal(sample.depth, OBJECT * 1.5)


def test_depth_in_the_alpha_channel_stays_there(tmp_path):
    save(tmp_path / "old" / "a.png", np.dstack([OBJECT * np.uint8(200)] * 4))
    keys = "depth.path=alpha", "depth.kind=nearness"
    assert label(tmp_path / "old", "depth", tmp_path / "new", *keys) == 0
    (record,) = read(tmp_path / "new").records
    assert record.depth.path == record.image == tmp_path / "new" / "images" / "a.png"
    assert record.instances.names == ["object"]
    assert np.array_equal(record.instances.masks[0].array(), OBJECT)


def test_an_outline_takes_its_class_from_the_old_label(tmp_path):
    old = frames(tmp_path / "old", "a.jpg")
    save(old / "a.txt", "1 0.55 0.4 0.5 0.4\n")
    save(old / "classes.txt", "cat\ndog\n")
    assert label(old, "depth", tmp_path / "new") == 0
    objects = read(tmp_path / "new").records[0].instances
    assert (objects.names, objects.boxes.tolist()) == (["dog"], [[20, 10, 50, 30]])


def test_a_photo_that_cannot_be_outlined_is_listed_and_not_passed_off_as_empty(tmp_path):
    old = frames(tmp_path / "old", "a.jpg", "floor.jpg")
    floor = np.linspace(4000, 1000, 48)[:, None].repeat(64, 1).astype(np.uint16)
    save(old / "depth" / "floor.png", floor)
    assert label(old, "depth", tmp_path / "new") == 0
    assert [record.name for record in read(tmp_path / "new").records] == ["a.jpg"]
    assert "floor.jpg" in (tmp_path / "new" / "problems.csv").read_text()


def test_a_set_with_nothing_to_outline_is_an_error_that_leaves_out_free(tmp_path, capsys):
    photo(tmp_path / "old" / "a.jpg")
    assert label(tmp_path / "old", "depth", tmp_path / "new") == 1
    assert "no depth to outline" in capsys.readouterr().err
    assert label(frames(tmp_path / "other", "a.jpg"), "depth", tmp_path / "new") == 0


def test_plain_photos_get_upright_depth_and_measured_depth_is_kept(tmp_path, depth_model):
    old = frames(tmp_path / "old", "measured.jpg")
    photo(old / "turned.jpg", orientation=6)
    assert label(old, "monocular", tmp_path / "new", depth_model) == 0
    measured, turned = map(load_sample, read(tmp_path / "new").records)
    assert np.array_equal(measured.depth, OBJECT * 1.5)
    assert turned.depth.shape == (64, 48)
    assert np.median(turned.depth) == pytest.approx(1)
    marks = [image.get("model_labelled") for image in written(tmp_path / "new")["images"]]
    assert marks == [None, {"depth": depth_model.removeprefix("model=")}]


def test_labelling_a_labelled_set_keeps_its_marks(tmp_path, fake_sam, depth_model):
    assert label(write("voc", tmp_path / "old"), "boxes", tmp_path / "masked") == 0
    assert label(tmp_path / "masked", "monocular", tmp_path / "both", depth_model) == 0
    assert understood(read(tmp_path / "both")) == expected()
    new = written(tmp_path / "both")
    assert sorted(new["images"][0]["model_labelled"]) == ["depth", "masks"]
    assert "masks by facebook/sam2.1-hiera-tiny; depth by" in new["info"]["description"]


def test_limit_keeps_that_many_training_images(tmp_path, fake_sam):
    assert label(write("voc", tmp_path / "old"), "boxes", tmp_path / "new", "limit=1") == 0
    assert sorted(r.split for r in read(tmp_path / "new").records) == ["test", "train", "val"]


@pytest.mark.parametrize(
    ("using", "key", "message"),
    [
        ("boxes", "pictures=0", "has no labels"),
        ("depth", "model=sam", "model is for using=boxes or monocular"),
        ("depth", "rename={object:kite}", "class_name="),
    ],
)
def test_what_cannot_work_on_plain_photos_is_explained(tmp_path, capsys, using, key, message):
    assert label(frames(tmp_path / "old", "a.jpg"), using, tmp_path / "new", key) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("path", ["sets/one", "sets/one/annotations.json", "sets"])
def test_marks_survive_conversion_by_inspect_and_another_labelling(
    tmp_path, capsys, fake_sam, path
):
    assert label(frames(tmp_path / "old", "a.jpg"), "depth", tmp_path / "sets/one") == 0
    for _ in range(2):  # its own output is still one that it may replace
        assert main(["inspect", f"path={tmp_path / path}", f"out={tmp_path / 'seen'}"]) == 0
    assert "Machine-made (model-labelled)" in capsys.readouterr().out
    assert label(tmp_path / "seen", "boxes", tmp_path / "again") == 0
    for new in map(written, (tmp_path / "seen", tmp_path / "again")):
        assert new["info"]["model_labelled"] is True
        assert new["images"][0]["model_labelled"] == {
            "masks": [{"object": 0, "by": "Dale's adaptive threshold"}]
        }
