"""What holds for every format: the clean result from ordinary mess, and clear refusals."""

import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from rgbz.errors import UserError
from rgbz.formats import label_files
from rgbz.formats.pixels import load_sample
from tests.formats.miniature import (
    SCENE,
    WRITERS,
    Picture,
    expected,
    kinds,
    photo,
    read,
    save,
    understood,
    write,
)

TEXT = (".json", ".xml", ".txt", ".yaml", ".names")
every_format = pytest.mark.parametrize("kind", WRITERS)


def files(root, *suffixes):
    return sorted(path for path in root.rglob("*") if path.suffix in suffixes)


@every_format
def test_every_format_gives_the_same_objects_and_splits(tmp_path, kind):
    source = read(write(kind, tmp_path))
    assert understood(source) == expected(kind=kind)
    assert source.problems == []
    assert len({record.name for record in source.records}) == len(SCENE)
    for record in source.records:
        assert load_sample(record).rgb.shape == (*record.size, 3)
        for box, mask in zip(record.instances.boxes, record.instances.masks, strict=True):
            assert (mask is None) == (kind in ("yolo", "darknet", "voc"))
            assert mask is None or mask.area == round(np.prod(box[2:] - box[:2]))


@every_format
def test_a_set_without_splits_has_none_whatever_the_folders_above_are_called(tmp_path, kind):
    pictures = [replace(picture, split=None) for picture in SCENE]
    source = read(write(kind, tmp_path / "test" / "train set", pictures))
    assert understood(source) == expected(pictures, kind)


@every_format
def test_windows_line_ends_and_byte_order_marks_change_nothing(tmp_path, kind):
    for path in files(write(kind, tmp_path), *TEXT):
        save(path, b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert understood(read(tmp_path)) == expected(kind=kind)


@every_format
def test_litter_changes_nothing(tmp_path, kind):
    for path in files(write(kind, tmp_path), ".jpg", ".png", *TEXT):
        for name in (f"._{path.name}", ".DS_Store", "Thumbs.db", "desktop.ini"):
            save(path.with_name(name), b"\0\5\x16\7")
        save(tmp_path / "__MACOSX" / path.name, b"\0")
    save(tmp_path / "README.roboflow.txt", "2 classes, 4 images")
    source = read(tmp_path)
    assert (understood(source), source.problems) == (expected(kind=kind), [])


@every_format
def test_spaces_dots_accents_and_upper_case_suffixes_are_allowed(tmp_path, kind):
    pictures = [replace(p, stem=f"café v1.2 ({p.stem})", suffix=".JPG") for p in SCENE]
    source = read(write(kind, tmp_path / "mes données [1]", pictures))
    assert understood(source) == expected(pictures, kind)


@every_format
def test_images_renamed_by_another_file_system_are_still_found(tmp_path, kind):
    pictures = [replace(picture, stem=f"é{picture.stem}") for picture in SCENE]
    for path in files(write(kind, tmp_path, pictures), ".jpg"):
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name.upper())))
    found = [row[1:] for row in understood(read(tmp_path))]
    assert found == [row[1:] for row in expected(pictures, kind)]


@pytest.mark.parametrize("kind", ["coco", "via", "labelme", "voc", "cvat", "darknet"])
def test_paths_from_a_windows_machine_are_followed_by_name(tmp_path, kind):
    for path in files(write(kind, tmp_path), *TEXT):
        text = path.read_text()
        slash = "\\\\" if path.suffix == ".json" else "\\"
        for picture in SCENE:
            text = text.replace(picture.name, slash.join(["C:", "Users", "me", picture.name]))
        save(path, text)
    assert understood(read(tmp_path)) == expected()


@pytest.mark.parametrize("kind", sorted(set(WRITERS) - {"darknet", "voc"}))
def test_splits_may_reuse_file_names(tmp_path, kind):
    pictures = [replace(picture, stem="1") for picture in SCENE if picture.objects]
    assert understood(read(write(kind, tmp_path, pictures))) == expected(pictures, kind)


@pytest.mark.parametrize("kind", ["yolo", "labelme", "idmap"])
def test_a_label_whose_image_is_gone_does_not_take_another_splits(tmp_path, kind):
    pictures = [replace(picture, stem="1") for picture in SCENE[::3]]
    files(write(kind, tmp_path, pictures) / "train", ".jpg")[0].unlink()
    source = read(tmp_path)
    assert understood(source) == expected(pictures[1:], kind)
    assert kinds(source) == ["labels without an image, skipped"]


@pytest.mark.parametrize("kind", ["coco", "via", "cvat"])
def test_a_listed_image_that_is_missing_stops_training_but_not_inspection(tmp_path, kind):
    files(write(kind, tmp_path), ".jpg")[0].unlink()
    with pytest.raises(UserError, match=r"d\.jpg was not found"):
        read(tmp_path)
    source = read(tmp_path, strict=False)
    assert (len(source.records), kinds(source)) == (3, ["missing image"])


@every_format
def test_a_corrupt_image_stops_training_but_not_inspection(tmp_path, kind):
    save(next(write(kind, tmp_path).rglob("a.jpg")), "<html>404</html>")
    with pytest.raises(UserError, match=r"a\.jpg is damaged"):
        read(tmp_path)
    assert kinds(read(tmp_path, strict=False)) == ["corrupt image"]


@pytest.mark.parametrize("kind", ["coco", "via", "labelme", "voc", "cvat"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_label_file_cut_short_is_named(tmp_path, kind, kept):
    path = files(write(kind, tmp_path), ".json", ".xml")[-1]
    save(path, path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UserError, match=f"{path.name} is not valid"):
        read(tmp_path)
    assert "unreadable label file" in kinds(read(tmp_path, strict=False))


@pytest.mark.parametrize("kind", ["coco", "labelme", "voc", "cvat", "idmap"])
def test_stated_sizes_need_no_images(tmp_path, kind):
    for path in files(write(kind, tmp_path), ".jpg"):
        path.unlink()
    assert understood(read(tmp_path, pixels=False)) == expected(kind=kind)


@every_format
def test_phone_photos_are_upright(tmp_path, kind):
    photo(next(write(kind, tmp_path).rglob("a.jpg")), (64, 48), orientation=6)
    source = read(tmp_path)
    assert understood(source) == expected(kind=kind)
    assert all(record.upright for record in source.records)


@pytest.mark.parametrize("kind", ["coco", "labelme", "voc", "cvat", "idmap"])
def test_labels_that_fit_only_the_stored_pixels_get_those(tmp_path, kind):
    photo(next(write(kind, tmp_path).rglob("a.jpg")), (48, 64), orientation=6)
    record = read(tmp_path).split("train")[0]
    assert not record.upright
    assert load_sample(record).rgb.shape == (48, 64, 3)


def test_an_image_resized_after_labelling_is_refused(tmp_path):
    photo(write("coco", tmp_path) / "train" / "a.jpg", (24, 32))
    with pytest.raises(UserError, match=r"is 32 x 24, but .* at 64 x 48"):
        read(tmp_path)


@pytest.mark.parametrize("kind", sorted(set(WRITERS) - {"idmap"}))
def test_bad_shapes_are_clipped_or_skipped_and_named(tmp_path, kind):
    boxes = [(-8, 6, 24, 60), (8, 8, 8, 20), (70, 10, 80, 20), (16, 12, 17, 24)]
    source = read(write(kind, tmp_path, [Picture("a", "train", [("cat", b) for b in boxes])]))
    assert understood(source)[0][3] == [("cat", (0, 6, 24, 48)), ("cat", (16, 12, 17, 24))]
    assert len(source.problems) == 3
    assert all("annotation" in p.detail and p.file.suffix in TEXT for p in source.problems)


@pytest.mark.parametrize("kind", ["via", "labelme", "voc", "cvat"])
def test_names_that_differ_in_case_are_one_class(tmp_path, kind):
    names = ["Cat", "cat", "cat ", "cat", "dog"]
    write(kind, tmp_path, [Picture("a", "train", [(name, (1, 1, 9, 9)) for name in names])])
    source = read(tmp_path)
    assert source.classes == ("cat", "dog")
    assert source.records[0].instances.labels.tolist() == [0, 0, 0, 0, 1]
    assert kinds(source) == ["class spelt two ways, merged"]


@pytest.mark.parametrize(
    ("rename", "classes", "names"),
    [
        ({"Cat": "lion"}, ("lion", "dog"), ["lion", "dog"]),
        ({"cat": "pet", "dog": "pet"}, ("pet",), ["pet", "pet"]),
        ({"cat": "dog"}, ("dog",), ["dog", "dog"]),
        ({"cat": "dog", "dog": "cat"}, ("dog", "cat"), ["dog", "cat"]),
    ],
)
def test_rename_renames_merges_and_swaps(tmp_path, rename, classes, names):
    source = read(write("coco", tmp_path), rename=rename)
    record = source.split("train")[0]
    assert (source.classes, record.instances.names) == (classes, names)
    assert record.category_ids[classes[0]] == 1


def test_renaming_a_class_that_is_not_there_lists_those_that_are(tmp_path):
    with pytest.raises(UserError, match=r"rename has cta.*It has cat, dog"):
        read(write("yolo", tmp_path), rename={"cta": "lion"})


def test_two_readings_are_both_named_and_format_chooses(tmp_path):
    write("labelme", write("coco", tmp_path))
    with pytest.raises(UserError, match=r"format=labelme .* or format=coco"):
        read(tmp_path)
    assert understood(read(tmp_path, format="coco")) == expected()
    with pytest.raises(UserError, match=r"has no voc labels\. Try format=labelme"):
        read(tmp_path, format="voc")


def test_two_versions_of_the_labels_are_both_named(tmp_path):
    labels = write("via", tmp_path) / "val" / "via_region_data.json"
    shutil.copy(labels, labels.with_name("old.json"))
    with pytest.raises(UserError, match=r"Both .*old\.json and .*via_region_data\.json"):
        read(tmp_path)
    assert len(read(labels).records) == 1


@pytest.mark.parametrize("kind", ["labelme", "voc", "coco", "idmap"])
def test_images_that_nobody_labelled_are_left_out_and_counted(tmp_path, kind):
    photo(next(write(kind, tmp_path).rglob("a.jpg")).with_name("new.jpg"))
    photo(tmp_path / "later" / "newer.jpg")
    source = read(tmp_path)
    assert understood(source) == expected(kind=kind)
    assert kinds(source) == ["folder without labels, left out", "image without labels, left out"]


def test_ids_hold_for_the_whole_set_and_numeric_names_are_their_own(tmp_path):
    assert [r.id for r in read(write("yolo", tmp_path / "a")).records] == [1, 2, 3, 4]
    pictures = [Picture(stem, "train", []) for stem in ("0007", "0042")]
    assert [r.id for r in read(write("yolo", tmp_path / "b", pictures)).records] == [7, 42]


def test_too_many_objects_are_refused(tmp_path):
    save(write("yolo", tmp_path) / "val/labels/c.txt", "0 .5 .5 .1 .1\n" * 20_001)
    with pytest.raises(UserError, match=r"20,001 objects .* limit of 20,000"):
        read(tmp_path)


def test_too_large_a_label_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(label_files, "MAX_LABEL_BYTES", 100)
    with pytest.raises(UserError, match="over the limit"):
        read(write("coco", tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_xml_entities_are_never_expanded(tmp_path, encoding):
    path = write("voc", tmp_path) / "Annotations" / "a.xml"
    text = '<!DOCTYPE annotation [<!ENTITY e "dog">]>' + path.read_text().replace("dog", "&e;")
    save(path, text.encode(encoding))
    with pytest.raises(UserError, match=r"a\.xml declares XML entities"):
        read(tmp_path)


def test_a_wrong_path_or_a_folder_without_labels_gets_a_message(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read(tmp_path / "nothing")
    photo(tmp_path / "a.jpg")
    with pytest.raises(UserError, match="no labels that rgbz recognises"):
        read(tmp_path)
