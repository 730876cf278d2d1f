import pytest

from rgbz.errors import UserError
from tests.formats.miniature import Picture, kinds, read, save, write

FRAMES = [Picture(stem, "train", []) for stem in ("beach_1", "beach_2", "park_1")]


def groups(root, rule):
    return [record.group for record in read(root, groups=rule).records]


@pytest.mark.parametrize("rule", [r"(.*)_\d+", "^[a-z]+", r"images/([a-z]+)", "(beach)|(park)"])
def test_a_pattern_names_the_group_by_what_it_captures_or_matches(tmp_path, rule):
    assert groups(write("yolo", tmp_path, FRAMES), rule) == ["beach", "beach", "park"]


@pytest.mark.parametrize(
    "table",
    [
        "file,scene\ntrain/images/beach_1.jpg,a\ntrain/images/beach_2.jpg,a\npark_1.jpg,b\n",
        "\ufeffScene;Name\r\na;beach_1\r\n;\r\na;beach_2\r\nb ;park_1\r\nc;elsewhere\r\n",
        "Scenes of 2024\n\nn\tpath\tscene\n1\tC:\\x\\beach_1.JPG\ta\n2\tbeach_2\ta\n3\tpark_1\tb",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, table):
    save(write("yolo", tmp_path, FRAMES) / "scenes.csv", table)
    assert groups(tmp_path, "scenes.csv:scene") == ["a", "a", "b"]


def test_a_table_may_lie_in_the_working_directory_and_drop_leading_zeros(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "scenes.csv", "frame,group\n7,a\n")
    root = write("yolo", tmp_path / "data" / "set", [Picture("0007", "train", [])])
    assert groups(root, "scenes.csv") == ["a"]


def test_rows_with_folders_tell_images_of_one_name_apart(tmp_path):
    write("yolo", tmp_path, [Picture("1", split, []) for split in ("train", "val")])
    save(tmp_path / "g.csv", "file,group\nval/images/1.jpg,b\ntrain/images/1.jpg,a\n")
    assert groups(tmp_path, "g.csv:group") == ["a", "b"]
    save(tmp_path / "g.csv", "file,group\n1.jpg,b\n1.jpg,a\n")
    with pytest.raises(UserError, match="in several groups: a, b"):
        groups(tmp_path, "g.csv:group")


def test_images_that_a_rule_leaves_out_are_counted(tmp_path):
    source = read(write("yolo", tmp_path, FRAMES), groups="beach")
    assert kinds(source) == ["image in no group, so in one of its own"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("forest", "fits none of the images"),
        ("(", "neither a regular expression"),
        ("none.csv:group", "names none.csv"),
        ("g.csv:scene", "no column scene. Its first line is: file,group"),
    ],
)
def test_a_rule_that_cannot_work_says_why(tmp_path, rule, message):
    save(write("yolo", tmp_path, FRAMES) / "g.csv", "file,group\n")
    with pytest.raises(UserError, match=message):
        groups(tmp_path, rule)


def test_roboflows_augmented_copies_of_a_photo_stay_together(tmp_path):
    stems = [f"{name}_jpg.rf.{i:032x}" for i, name in enumerate("aab")]
    write("yolo", tmp_path, [Picture(stem, "train", []) for stem in stems])
    assert groups(tmp_path, None) == ["train/a_jpg", "train/a_jpg", None]


def test_row_numbers_are_not_taken_for_frame_numbers(tmp_path):
    write("yolo", tmp_path, [Picture(stem, "train", []) for stem in "12"])
    save(tmp_path / "g.csv", ",file,group\n1,2.jpg,b\n2,1.jpg,a\n")
    assert groups(tmp_path, "g.csv") == ["a", "b"]
