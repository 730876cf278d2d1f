import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
import trimesh
from pycocotools.coco import COCO
from pydantic import ValidationError

from rgbz.errors import UserError
from rgbz.sample import Instances, Record
from rgbz.synth import sets
from rgbz.synth.job import Job
from rgbz.synth.sets import cached_set, render_set, renderable
from rgbz.synth.settings import RenderSettings

SMALL = RenderSettings(count=7, size=64, samples=1, classes=["plane", "eagle"])


def changed(**keys):
    return RenderSettings(**SMALL.model_dump() | keys)


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    out = tmp_path_factory.mktemp("small")
    render_set(SMALL, out, workers=2)
    return out


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_masks_with_tight_boxes_and_depth_under_them(small):
    coco = COCO(small / "annotations.json")
    assert [image["group"][-1] for image in coco.imgs.values()] == list("0001112")
    assert coco.anns
    for annotation in coco.anns.values():
        mask = coco.annToMask(annotation) > 0
        (y0, x0), (y1, x1) = np.argwhere(mask).min(0), np.argwhere(mask).max(0) + 1
        assert annotation["bbox"] == [x0, y0, x1 - x0, y1 - y0]
        depth = tifffile.imread(small / coco.imgs[annotation["image_id"]]["depth_file"])
        assert depth.dtype == np.float32 and depth[mask].min() > 0


def test_a_stopped_render_resumes_to_the_same_bytes_with_any_workers(small, tmp_path, monkeypatch):
    render_takes, asked = sets.render_takes, []

    def one_take_then_stop(job, takes, out, workers):
        yield from render_takes(job, takes[1:2], out, workers)
        (out / "images" / ".partial-1.jpg").touch()
        raise KeyboardInterrupt

    def noted(job, takes, out, workers):
        asked.extend(take.group for take in takes)
        return render_takes(job, takes, out, workers)

    monkeypatch.setattr(sets, "render_takes", one_take_then_stop)
    with pytest.raises(KeyboardInterrupt):
        render_set(SMALL, tmp_path)
    assert not (tmp_path / "annotations.json").exists()
    monkeypatch.setattr(sets, "render_takes", noted)
    render_set(SMALL, tmp_path, workers=1)
    assert asked == [0, 2]
    assert contents(tmp_path) == contents(small)
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_set_of_other_settings_is_left_alone(small):
    before = contents(small)
    with pytest.raises(UserError, match="other settings"):
        render_set(changed(seed=1), small)
    assert contents(small) == before


@pytest.mark.parametrize("name", ["annotations.json", "render.json", "images/000000.jpg"])
def test_a_folder_of_the_users_own_is_left_alone(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("[]")
    with pytest.raises(UserError, match="already holds other files"):
        render_set(SMALL, tmp_path)
    assert contents(tmp_path) == {Path(name): b"[]"}


def test_a_set_of_a_newer_format_says_so(tmp_path):
    (tmp_path / "render.json").write_text(json.dumps({"format": 99, "key": ""}))
    with pytest.raises(UserError, match="newer rgbz"):
        render_set(SMALL, tmp_path)


def test_two_callers_at_once_render_one_cached_set_which_mends_itself(monkeypatch):
    render_takes, calls = sets.render_takes, []
    monkeypatch.setattr(sets, "render_takes", lambda *a: calls.append(a) or render_takes(*a))
    settings = changed(count=2, stand_in=True)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(cached_set, [settings] * 2)
    assert first == second and len(calls) == 1
    whole = contents(first)
    (first / "depth" / "000001.tiff").unlink()
    assert contents(cached_set(settings)) == whole


def test_an_unguarded_script_runs_once_and_never_loads_the_tracer(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "from rgbz.synth.sets import RenderSettings, cached_set\n"
        "print('ran')\n"
        "cached_set(RenderSettings(count=1, size=32))\n"
        "print({'mitsuba', 'torch'} & set(sys.modules))\n"
    )
    result = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True)
    assert result.stdout.split() == [b"ran", b"set()"]


def test_the_key_follows_settings_photos_and_assets_but_not_the_photos_order(tmp_path):
    def photo(side):
        return Record("a", Path("a"), (99, 99), Instances.of(["plane"], [0], [(0, 0, side, 9)]))

    def key(like=(), **keys):
        return Job.of(changed(**keys), like).key()

    assert key([photo(20), photo(30)]) == key([photo(30), photo(20)])
    keys = [key(), key(seed=1), key(classes="kite"), key([photo(20)]), key([photo(30)])]
    for content in ("a", "bb"):
        (tmp_path / "sky.jpg").write_text(content)
        keys.append(key(backgrounds=str(tmp_path)))
    assert len(set(keys)) == len(keys)


def test_the_stand_in_shares_no_stream_with_training_and_no_cut_out_between_frames():
    stand_in = Job.of(RenderSettings(stand_in=True, count=7))
    assert stand_in.classes == ("plane", "glider", "kite", "quadcopter", "eagle")
    assert [take.length for take in stand_in.takes()] == [1] * 7
    training = {Job.of(changed(seed=seed)).rng(0, 0).random() for seed in (0, 1, 2**32, 2**63)}
    assert stand_in.rng(0, 0).random() not in training


def test_a_bad_mesh_is_named_at_once_and_the_folder_serves_once_it_is_mended(tmp_path):
    boats = tmp_path / "meshes" / "boat"
    boats.mkdir(parents=True)
    (boats / "wreck.glb").write_text("not a mesh")
    settings = changed(meshes=str(boats.parent), classes=None, count=1, empty=1)
    with pytest.raises(UserError, match=r"wreck\.glb"):
        render_set(settings, tmp_path / "out")
    trimesh.creation.box().export(boats / "wreck.glb")
    render_set(settings, tmp_path / "out")
    categories = json.loads((tmp_path / "out" / "annotations.json").read_text())["categories"]
    assert [category["name"] for category in categories] == ["boat"]
    assert {"boat", "kite"} < set(renderable(settings))


def test_an_unknown_class_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(UserError, match=r"nothing to render for bird\. The classes are plane"):
        render_set(changed(classes=["kite", "bird"]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_key_of_the_other_scene_is_refused_and_not_ignored():
    with pytest.raises(ValidationError, match="sequences applies only to scene=world"):
        changed(sequences=True)
