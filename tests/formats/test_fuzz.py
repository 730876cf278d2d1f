"""Damaged label files give sound records or a message: never a traceback or a bad box."""

import os
import random
import re

import numpy as np
import pytest

from rgbz.errors import UserError
from rgbz.formats.coco_out import write_coco
from rgbz.formats.results import read_results, write_results
from tests.formats.miniature import WRITERS, read, save, write
from tests.formats.test_shapes import VIA_SHAPES, cvat, drawn, labelme, via

ROUNDS = int(os.environ.get("RGBZ_FUZZ_ROUNDS", "60"))
TOKEN = re.compile(rb'"[^"\n]*"|-?[\d.]+|\w+|\[[^\[\]]*\]')
ODD = [
    *b"null true [] {} [[]] [null] NaN Infinity -1 0 0.5 1e308 1e9 nan inf".split(),
    *b'"" "x" "-1" "nan" "1e999" "\\u0000" "\\ud800" "../.." / {"a":1} [1,2] \xff \0'.split(),
    *(b"", b"9" * 400, b'"' + b"x" * 400 + b'.jpg"'),
]


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        if not (tokens := list(TOKEN.finditer(data))) or rng.random() < 0.1:
            data = data[: (cut := rng.randint(0, len(data)))] + data[cut + rng.randint(1, 40) :]
        else:
            token = rng.choice(tokens)
            data = (
                data[: token.start()]
                + rng.choice([*ODD, rng.choice(tokens)[0]])
                + data[token.end() :]
            )
    return data


def fuzz(paths, attempt):
    rng, outcomes = random.Random(0), set()
    for _ in range(ROUNDS):
        path = rng.choice(paths)
        original = path.read_bytes()
        save(path, mutated(original, rng))
        try:
            attempt()
            outcomes.add("read")
        except UserError:
            outcomes.add("refused")
        save(path, original)
    assert outcomes == {"read", "refused"}


def ours(root):
    source = read(write("idmap", root.with_name("source")))
    save(root.with_name("source") / "val/depth/c.png", np.ones((64, 32), np.uint16))
    write_coco(root / "annotations.json", read(root.with_name("source")).records, source.classes)


CVAT = """<ellipse label="a" cx="9" cy="9" rx="6" ry="2" rotation="9" group_id="1"/>
    <box label="a" xtl="5" ytl="9" xbr="15" ybr="11" rotation="30" group_id="1"/>
    <mask label="a" rle="1, 2, 3" left="20" top="30" width="3" height="2" group_id="1"/>"""
LABELME = [drawn(kind, [[9, 9], [20, 20]], group_id=1) for kind in ("circle", "rectangle")]
SETS = {
    **{kind: lambda root, kind=kind: write(kind, root) for kind in WRITERS if kind != "idmap"},
    "ours": ours,
    "via-project": lambda root: via(root, {"pet": {"cat": True}}, "project", VIA_SHAPES),
    "via-csv": lambda root: via(root, {"pet": "cat"}, "csv", VIA_SHAPES),
    "labelme-shapes": lambda root: labelme(root, LABELME),
    "cvat-shapes": lambda root: cvat(root, CVAT),
}


@pytest.mark.parametrize("kind", SETS)
def test_damaged_labels_are_read_soundly_or_refused(tmp_path, kind):
    SETS[kind](root := tmp_path / "set")

    def attempt():
        source = read(root)
        for record in source.records:
            near, far = np.split(record.instances.boxes, 2, axis=1)
            assert ((near >= 0) & (near < far) & (far <= record.size[::-1])).all()
        write_coco(tmp_path / "out.json", source.records, source.classes)

    fuzz(sorted(p for p in root.rglob("*.*") if p.suffix != ".jpg"), attempt)


def test_damaged_results_are_read_or_refused(tmp_path):
    source = read(write("idmap", tmp_path))
    path = tmp_path / "results.json"
    write_results(path, source.records, [r.instances for r in source.records], source.classes)
    fuzz([path], lambda: read_results(path, source.records, source.classes))


def test_a_damaged_table_of_groups_is_read_or_refused(tmp_path):
    path = save(write("yolo", tmp_path) / "g.csv", 'file,group\na.jpg,"x"\nb.jpg,y\n')
    fuzz([path], lambda: read(tmp_path, groups="g.csv:group"))
