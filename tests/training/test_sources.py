import json
import shutil

import pytest
import trimesh

from rgbz.errors import UserError
from rgbz.training import notes
from rgbz.training.datamodule import MixedData
from rgbz.training.identity import run_id
from rgbz.training.schedule import Progress, Schedule
from rgbz.training.sources import assemble
from tests import miniature


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("real"), masks=False)


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return miniature.write_set(tmp_path_factory.mktemp("other"), category_ids=(3, 0), seed=50)


def settings(real, *overrides):
    return miniature.settings(*miniature.QUICK, f"data.real.path='{real}'", *overrides)


def test_classes_are_joined_by_name_and_only_the_real_sources_count(real, other):
    extra = [f"+data.more.path='{other}'", "+data.more.rename={disc:SQUARE,square:blob}"]
    mix = assemble(settings(real, *extra, "+data.more.share=0.25").data)
    assert mix.shares == {"real": 0.75, "more": 0.25}
    assert [r.instances.names for r in mix.train["more"][:3]] == [[], ["square"], []]
    assert mix.train["more"][1].instances.classes == mix.classes == miniature.CLASSES
    assert mix.masked == ("square",)


def test_a_source_with_no_class_in_common_suggests_rename(real):
    with pytest.raises(UserError, match=r"data.rig has .*plane.*data.real.rename='\{square:"):
        assemble(settings(real, "data.rig.share=0.5").data)


def test_copies_of_held_out_photos_are_never_trained_on(real, tmp_path):
    shutil.copytree(real, tmp_path / "copy")
    mix = assemble(settings(real, f"+data.copy.path='{tmp_path / 'copy'}'").data)
    assert [r.name for r in mix.train["copy"]] == [r.name for r in mix.real.split("train")]


def test_renders_first_keeps_the_shares_and_saves_the_photos_for_last(real, other):
    extra = [f"+data.more={{path:'{other}',rendered:true,share:0.75}}", "data.order=renders_first"]
    run = settings(real, *extra)
    data = MixedData(assemble(run.data), Schedule(run, Progress()), run.data.preprocessing)
    assert [data.train_records[i].source for i in data.training.order] == ["more"] * 6 + [
        "real"
    ] * 2
    assert data.realised_shares(4) == {"real": 0.25, "more": 0.75}


def test_a_run_is_its_settings_and_data_but_not_its_folder_logger_or_workers(tmp_path):
    folder = miniature.write_set(tmp_path)

    def identity(*overrides):
        run = settings(folder, *overrides)
        return run_id(run, assemble(run.data).real.records, None)

    first = identity()
    assert identity("out=elsewhere", "logger.project=other", "data.workers=3") == first
    assert identity("seed=1") != first
    labels = folder / "annotations.json"
    labels.write_text(labels.read_text().replace('"category_id": 7', '"category_id": 90', 1))
    second = identity()
    shutil.copy(folder / "depth/00.png", folder / "depth/03.png")
    third = identity()
    coco = json.loads(labels.read_text())
    coco["categories"][1]["id"] = 91
    for annotation in coco["annotations"]:
        annotation["category_id"] += annotation["category_id"] == 90
    labels.write_text(json.dumps(coco))
    assert len({first, second, third, identity()}) == 4


def test_a_sets_own_training_split_loses_copies_and_scene_mates_of_its_test_images(tmp_path):
    labels = miniature.write_set(tmp_path, images=8) / "annotations.json"
    coco = json.loads(labels.read_text())
    for n, image in enumerate(coco["images"]):
        image["split"] = {6: "val", 7: "test"}.get(n, "train")
    labels.write_text(json.dumps(coco))
    shutil.copy(tmp_path / "images/07.png", tmp_path / "images/01.png")
    scenes = "".join(f"{n:02}.png,scene{n % 7}\n" for n in range(8))
    (tmp_path / "scenes.csv").write_text(f"file,scene\n{scenes}")
    kept = assemble(settings(tmp_path, "data.real.groups=scenes.csv:scene").data).train["real"]
    assert [record.image.stem for record in kept] == ["02", "03", "04", "05"]


@pytest.mark.parametrize(("depth", "dropout"), [("null", 0), ("none", 0.5)])
def test_renders_lose_depth_at_times_only_if_the_photos_have_none(real, other, depth, dropout):
    run = settings(real, f"+data.more={{path:'{other}',share:1}}", f"data.real.depth.path={depth}")
    data = MixedData(assemble(run.data), Schedule(run, Progress()), run.data.preprocessing)
    assert data.training.augment.depth_dropout == dropout


def test_released_checkpoints_notes_on_their_weights_are_known_again():
    released = (
        "init=r50 starts ResNet-101 from ResNet-50's weights: frozen, it is ResNet-50, so this "
        "run says nothing about a pretrained ResNet-101."
    )
    assert notes.about_weights([notes.STAND_IN, released, "init=other"]) == [released]


def test_no_source_is_rendered_until_all_are_known_to_fit(real, tmp_path, monkeypatch):
    (tmp_path / "disc").mkdir()
    trimesh.creation.cylinder(1, 0.1).export(tmp_path / "disc" / "coin.stl")
    monkeypatch.setattr("rgbz.training.sources.cached_set", lambda *_: pytest.fail("rendered"))
    with pytest.raises(UserError, match=r"data\.world has .* data\.meshes=FOLDER"):
        assemble(settings(real, "data=rgb_mixed", f"data.rig.meshes='{tmp_path}'").data)


def test_one_key_gives_meshes_to_every_renderer(real, tmp_path):
    (tmp_path / "disc").mkdir()
    trimesh.creation.cylinder(1, 0.5).export(tmp_path / "disc" / "coin.stl")
    few = "data.rig.count=2", "data.world.count=1", f"data.meshes='{tmp_path}'"
    mix = assemble(settings(real, "data=rgb_mixed", *few).data)
    for source in ("rig", "world"):
        assert {name for record in mix.train[source] for name in record.instances.names} == {"disc"}
