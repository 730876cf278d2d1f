import csv
import json
import re
import shutil
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from rgbz.analysis.gap.detection import class_names, survivals
from rgbz.analysis.gap.projector import sprite
from rgbz.analysis.gap.sets import compared
from rgbz.analysis.gap.settings import Selection
from rgbz.analysis.gap.views import cut_views
from rgbz.checkpoint import Checkpoint
from rgbz.cli import main
from rgbz.data.settings import Preprocessing
from rgbz.errors import UserError
from rgbz.files import write_text
from rgbz.masks import Mask
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.sample import Instances
from rgbz.training.sources import assemble
from tests import miniature
from tests.labelling.tiny_models import save_dinov2

HOSTILE = '</script><img src=x onerror="1">\t='


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """`like` is drawn as `real` is, and `blue` has another background."""
    folder = tmp_path_factory.mktemp("sets")
    for name, images, seed in (("real", 48, 0), ("like", 36, 100), ("blue", 36, 200)):
        miniature.write_set(folder / name, images, depth=False, seed=seed)
        labels = folder / name / "annotations.json"
        labels.write_text(labels.read_text().replace('"disc"', json.dumps(HOSTILE)))
    for file in (folder / "blue" / "images").iterdir():
        pixels = np.array(Image.open(file))
        pixels[pixels.max(axis=2) < 60] += np.uint8([0, 60, 190])
        Image.fromarray(pixels).save(file)
    return folder


@pytest.fixture(scope="module")
def dinov2(tmp_path_factory):
    return save_dinov2(tmp_path_factory.mktemp("dinov2"))


def sources(sets, *names):
    others = (f"+data.{name}.path={sets / name}" for name in names)
    return ["data=rgb_real", "data.size=64", f"data.real.path={sets / 'real'}", *others]


def gap(out, *overrides):
    return main(["gap", f"out={out}", "draws=12", "logger=none", "precision=32", *overrides])


@pytest.fixture(scope="module")
def out(sets, dinov2, tmp_path_factory):
    if find_spec("umap") is None:
        pytest.skip("umap-learn is not installed")
    out = tmp_path_factory.mktemp("gap")
    few = miniature.settings(*miniature.QUICK)
    model = MaskRCNN(miniature.architecture().model_copy(update={"recipe": few.recipe}))
    seeing = Preprocessing(channels="rgb", size=64)
    Checkpoint(
        architecture=model.architecture, preprocessing=seeing, state_dict=model.state_dict()
    ).save(out / "best.ckpt")
    small = ["vae.steps=4", "vae.width=8", "vae.batch_size=4", "map_points=16"]
    given = [f"model={dinov2}", f"checkpoint={out / 'best.ckpt'}", "views=[scenes,cutouts]"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes longer than so few points do
        assert gap(out, *sources(sets, "like", "blue"), *small, *given) == 0
    return out


def test_a_changed_background_is_a_gap_in_scenes_and_none_in_cutouts(out):
    figures = json.loads((out / "gap.json").read_text())
    assert figures["KID/blue"] == figures["scenes/dinov2/KID/blue"]
    for space in ("dinov2", "vae"):
        assert figures[f"scenes/{space}/KID_low/blue"] > figures[f"scenes/{space}/KID_high/real"]
        assert figures[f"scenes/{space}/accuracy/blue"] > 0.9
        for view, source in (("scenes", "real"), ("scenes", "like"), ("cutouts", "blue")):
            low, high = (figures[f"{view}/{space}/KID_{end}/{source}"] for end in ("low", "high"))
            assert low < 0 < high
    assert figures["scenes/vae/clustering/background"] > 0.8
    assert figures["cutouts/vae/clustering/background"] < 0.3
    assert figures["KID_low/blue/square"] > 0
    assert all(0 <= figures[f"{stage}/F1/real"] <= 1 for stage in ("inputs", "reconstructions"))


def test_the_page_fetches_nothing_and_keeps_class_names_as_text(out):
    page = (out / "gap.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    assert "&lt;/script&gt;&lt;img" in page
    assert all(url.startswith("data:") for url in re.findall(r'src="([^"]*)"', page))
    data = json.loads(re.search(r'application/json"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    scenes = dict(data["views"])["scenes"]
    assert np.shape(scenes["spaces"]["vae"]["UMAP"]) == (16, 2)
    assert sorted(scenes["source"].count(name) for name in ("real", "like", "blue")) == [5, 5, 6]


def test_the_projector_has_a_vector_a_label_and_a_thumbnail_for_each_picture(out):
    folder = out / "projector"
    named = re.findall(r'_path: "(.*?)"', (folder / "projector_config.pbtxt").read_text())
    assert len(named) == 12
    assert all((folder / name).is_file() for name in named)
    _, *labels = (line.split("\t") for line in (folder / named[1]).read_text().splitlines())
    assert {len(row) for row in labels} == {5}
    assert np.loadtxt(folder / "scenes-vae.tsv").shape == (len(labels), 256)
    sheet = np.array(Image.open(folder / "scenes.jpg"))
    across = len(sheet) // 64
    blues = (
        np.quantile(sheet[..., 2].reshape(across, 64, across, 64), 0.9, axis=(1, 3)).ravel() > 128
    )
    assert blues[: len(labels)].tolist() == [row[2] == "blue" for row in labels]


def test_a_sprite_is_square_and_filled_row_after_row():
    pixels = np.arange(1, 6, dtype=np.uint8)[:, None, None, None] * np.ones((4, 4, 3), np.uint8)
    assert sprite(pixels, range(5), 1)[..., 0].tolist() == [[1, 2, 3], [4, 5, 0], [0, 0, 0]]


def test_the_real_object_that_no_render_is_like_is_wanted_first(sets, dinov2, tmp_path):
    shutil.copytree(sets, tmp_path, dirs_exist_ok=True)
    data = miniature.settings(*sources(tmp_path, "like")).data
    odd = next(record for record in compared(data)["real"] if len(record.instances))
    Image.fromarray(255 - np.array(Image.open(odd.image))).save(odd.image)
    quick = [f"model={dinov2}", "spaces=[dinov2]", "views=[objects]", "map_points=0"]
    stale = tmp_path / "out" / "tables" / "detector.csv"
    write_text(stale, "an earlier job's")
    assert gap(tmp_path / "out", *sources(tmp_path, "like"), *quick) == 0
    assert not stale.exists()
    with (tmp_path / "out" / "tables" / "wanted.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["image"] == odd.name
    assert not (tmp_path / "out" / "projector").exists()


def test_no_test_image_is_compared_nor_any_copy_of_one(sets, tmp_path):
    shutil.copytree(sets, tmp_path, dirs_exist_ok=True)
    data = miniature.settings(*sources(tmp_path, "like")).data
    real = assemble(data).real
    tested = real.split("test")
    copies = [real.split("train")[0], real.split("val")[0], compared(data)["like"][0]]
    for copy in copies:
        shutil.copy(next(r for r in tested if r.size == copy.size).image, copy.image)
    taken = {record.image for records in compared(data).values() for record in records}
    assert not taken & {record.image for record in tested + copies}
    assert len(taken) == 48 + 36 - len(tested) - 3


def test_the_renders_are_those_that_training_asks_for(sets, monkeypatch):
    asked = []

    def cached_set(settings, like=()):
        asked.append((settings, [record.name for record in like]))
        return sets / "like"

    monkeypatch.setattr("rgbz.training.sources.cached_set", cached_set)
    monkeypatch.setattr("rgbz.analysis.gap.run.cut_views", lambda *_: sys.exit())
    real = [f"data.real.path={sets / 'real'}", "data.real.rename={square:plane}"]
    monkeypatch.setattr("rgbz.training.sources._joined", lambda source, classes: source.records)
    assemble(miniature.settings("data=rgb_mixed", *real).data)
    with pytest.raises(SystemExit):
        gap(sets / "out", *real, "spaces=[vae]", "map_points=0")
    assert len(asked) == 4
    assert asked[:2] == asked[2:]


def test_f1_is_whole_on_inputs_and_falls_for_the_class_that_the_vae_loses(sets):
    data = miniature.settings(*sources(sets, "like")).data
    lone = {s: [r for r in each if len(r.instances) == 1] for s, each in compared(data).items()}
    select = Selection(least_pixels=10, objects_per_image=1, repeat=0)
    scenes = cut_views(lone, ["scenes"], 64, select).pictures["scenes"]
    classes = lone["real"][0].instances.classes

    def by_colour(frame):
        labels = [channel for channel in (0, 1) if frame.rgb[..., channel].max() > 200]
        boxes = [Mask.from_array(frame.rgb[..., channel] > 160).box for channel in labels]
        scale = np.tile(np.divide(frame.original, frame.shape)[::-1], 2)
        boxes = np.reshape(boxes, (-1, 4)) * scale
        return Instances.of(classes, labels, boxes, scores=[1] * len(labels))

    detector = SimpleNamespace(
        detect=lambda frames: map(by_colour, frames),
        preprocessing=data.preprocessing,
        threshold=0.5,
    )
    without_red = SimpleNamespace(
        unseen=lambda _: True, encode=np.array, draw=lambda pixels: pixels * np.uint8([0, 1, 1])
    )
    settings = SimpleNamespace(seed=0, draws=8)
    real, _ = survivals(detector, classes, without_red, scenes, settings)
    assert real.f1["originals"][None].value == real.f1["inputs"][None].value == 1
    assert real.f1["reconstructions"]["square"].value == 0


def test_a_detector_that_learnt_the_old_names_is_given_the_new():
    detector = SimpleNamespace(classes=("Bird", "kite", "cat"))
    assert class_names(detector, ("eagle", "Kite"), {"bird": "eagle"}) == ("eagle", "Kite", "cat")
    with pytest.raises(UserError, match="knows Bird, kite, cat"):
        class_names(detector, ("boat",), None)


@pytest.mark.parametrize(
    ("overrides", "missing", "message"),
    [
        (["spaces=[vae]", "map_points=0"], None, "nothing to compare"),
        (["spaces=[dinov2]", "checkpoint=a.ckpt"], None, "needs vae among the spaces"),
        (["spaces=[vae]"], "umap", 'pip install "rgbz[gap]"'),
        (["map_points=0"], "transformers", 'pip install "rgbz[gap]"'),
    ],
)
def test_what_is_missing_is_named(sets, tmp_path, capsys, monkeypatch, overrides, missing, message):
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    assert gap(tmp_path, *sources(sets), *overrides) == 1
    assert message in capsys.readouterr().err
