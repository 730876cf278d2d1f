"""A folder with a miniature of everything that the docs' commands name."""

import json
import os
import shutil

import numpy as np
import trimesh
from PIL import Image

from rgbz.cli import main
from rgbz.formats.video import writing_video
from tests import miniature
from tests.formats.miniature import save, stanford_frame
from tests.formats.test_stanford import LABELS, room

CLASSES = ("bird", "drone", "kite", "plane")


def fill(folder):
    names = "my_photos", "other_photos", "photos", "flying-real", "drone-masks", "RIG", "WORLD"
    for seed, name in enumerate((*names, "CROWDED", "renders_a", "renders_b")):
        _set(folder / name, seed, depth=False)
    for name in ("my_rgbd", "my_frames", "cots-rgbd"):
        _set(folder / name, 20, depth=True)
    _set(folder / "my_boxes", 21, depth=False, masks=False)
    _set(folder / "my_set" / "test", 22, depth=False)
    _unlabelled(folder)
    _trained(folder)
    save(folder / "2d3ds/assets/semantic_labels.json", LABELS)
    for camera, area in enumerate(["1", "1", "3", "3", "5a"]):
        stanford_frame(folder / "2d3ds", area, camera, 0, room(40 + 4 * camera))
    (folder / "my_models/boat").mkdir(parents=True)
    trimesh.creation.box((1, 0.5, 3)).export(folder / "my_models/boat/barge.stl")


def _set(folder, seed, **kind):
    """Twelve frames of six scenes, which their names and two tables give."""
    labels = miniature.write_set(folder, 12, seed=100 * seed, **kind) / "annotations.json"
    coco, table = json.loads(labels.read_text()), ["file,group,scene"]
    coco["categories"] = [{"id": n, "name": name} for n, name in enumerate(CLASSES, 1)]
    for n, annotation in enumerate(coco["annotations"]):
        annotation["category_id"] = 1 + n % len(CLASSES)
    for n, image in enumerate(coco["images"]):
        name = f"scene{n // 2}_{n}.png"
        for file in folder.glob(f"*/{n:02}.png"):
            file.rename(file.with_name(name))
        image["file_name"] = f"images/{name}"
        table.append(f"{name},{n // 2},{n // 2}")
    labels.write_text(json.dumps(coco))
    for name in ("manifest.csv", "frames.csv"):
        (folder / name).write_text("\n".join(table))


def _unlabelled(folder):
    frames = folder / "my_rgbd"
    shutil.copytree(frames / "images", folder / "new_photos")
    shutil.copytree(frames / "images", folder / "walk/rgb")
    shutil.copytree(frames / "depth", folder / "walk/depth")
    Image.open(frames / "images/scene0_0.png").save(folder / "photo.jpg")
    shutil.copy(frames / "depth/scene0_0.png", folder / "photo_depth.png")
    shutil.copytree(frames / "images", folder / "my_renders/images")
    (folder / "my_renders/depth").mkdir()
    for file in (frames / "depth").iterdir():
        near = np.uint8(200) * (np.array(Image.open(file)) < 2000)
        Image.fromarray(near).save(folder / "my_renders/depth" / file.name)
    with writing_video(folder / "clip.mp4", 10) as add:
        for seed in range(3):
            add(miniature.sample(48, 64, 1, seed).rgb)


def _trained(folder):
    out = folder / "trained"
    data = f"data.real.path={folder / 'my_rgbd'}"
    assert main(["train", *miniature.QUICK, "recipe.width=16", data, f"out={out}"]) == 0
    (run,) = (file.parent for file in out.glob("*/run.json"))
    for name in ("RUN", "outputs/train/RUN", "outputs/renders/RUN", "outputs/depth/RUN"):
        shutil.copytree(run, folder / name, copy_function=os.link)
    os.link(run / "best.ckpt", folder / "best.ckpt")
    shutil.copy(run / "truth.json", folder / "instances.json")
    shutil.copy(run / "predictions.json", folder / "results.json")
    save(folder / "detr.json", [])
