import pickle

import numpy as np
import pytest
import trimesh
from numpy.random import default_rng
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from rgbz.errors import UserError
from rgbz.synth.geometry import bounds
from rgbz.synth.objects import meshes
from rgbz.synth.objects.catalogue import CLASSES, Catalogue

RED, BLUE = (255, 0, 0), (0, 0, 255)


def brick(scale=1.0, at=(0, 0, 0), **material):
    mesh = trimesh.creation.box(np.array([1, 2, 4]) * scale).apply_translation(at)
    if material:
        mesh.visual = TextureVisuals(material=PBRMaterial(**material))
    return mesh


def flag():
    """An upright square whose top half is red and whose bottom half is blue."""
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
    image = Image.fromarray(np.array([[RED] * 2, [BLUE] * 2], np.uint8))
    material = trimesh.visual.material.SimpleMaterial(image, diffuse=(255, 255, 255))
    visual = TextureVisuals(0.25 + corners[:, :2] / 2, material)
    return trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual)


def save(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.export(path)
    return path


def sides(parts):
    return np.ptp(bounds(parts), axis=0)


@pytest.mark.parametrize("suffix", meshes.SUFFIXES)
@pytest.mark.parametrize("scale", [0.001, 5000])
def test_scale_and_origin_do_not_matter(tmp_path, suffix, scale):
    [parts] = meshes.load(save(brick(scale, (90 * scale, 0, -7 * scale)), tmp_path / f"a{suffix}"))
    assert bounds(parts) == pytest.approx(np.outer([-1, 1], [1, 2, 4]) / 8, abs=1e-4)


def test_a_mesh_in_map_coordinates_keeps_its_shape(tmp_path):
    [parts] = meshes.load(save(brick(0.1, (5e6, 0, 4e7)), tmp_path / "a.obj"))
    assert sides(parts) == pytest.approx([0.25, 0.5, 1], abs=1e-4)


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".obj"])
def test_textures_are_the_right_way_up(tmp_path, suffix):
    [[part]] = meshes.load(save(flag(), tmp_path / f"a{suffix}"))
    column, row = (part.uv * 2).astype(int).T
    expected = np.where(part.vertices[:, 1:2] > 0, RED, BLUE) / 255
    assert part.texture[row, column] == pytest.approx(expected, abs=0.01)


def test_a_texture_is_found_by_a_path_written_on_windows(tmp_path):
    path = save(flag(), tmp_path / "a.obj")
    [image], [library] = tmp_path.glob("*.png"), tmp_path.glob("*.mtl")
    library.write_text(library.read_text().replace(image.name, f"C:\\art\\{image.name}"))
    assert meshes.load(path)[0][0].texture.shape == (2, 2, 3)


def test_vertex_colours_become_linear(tmp_path):
    mesh = brick()
    mesh.visual.vertex_colors = (255, 128, 0)
    [[part]] = meshes.load(save(mesh, tmp_path / "a.ply"))
    assert part.colours[0] == pytest.approx([1, 0.2159, 0], abs=1e-4)


def test_a_file_of_copies_gives_one_object_at_a_time(tmp_path):
    flock = trimesh.Scene([brick(at=(10 * i, 0, 0)) for i in range(3)])
    copies = meshes.load(save(flock, tmp_path / "a.glb"))
    assert np.array([sides(c) for c in copies]) == pytest.approx(np.tile([0.25, 0.5, 1], (3, 1)))


def test_a_tether_stays_outside_the_labelled_box(tmp_path):
    tether = trimesh.creation.box((0.002, 40, 0.002)).apply_translation((0, -20, 0))
    [parts] = meshes.load(save(brick() + tether, tmp_path / "a.stl"))
    assert sides(parts) == pytest.approx([0.25, 0.5, 1])
    assert min(part.vertices[:, 1].min() for part in parts) == pytest.approx(-10)


@pytest.mark.parametrize("body", [trimesh.creation.icosphere(1), brick(0.5)])
def test_an_object_with_loose_pieces_stays_whole(tmp_path, body):
    pieces = [body, *(brick(0.1, (x, 0, 0)) for x in (-2, 2))]
    [parts] = meshes.load(save(trimesh.Scene(pieces), tmp_path / "a.glb"))
    assert sum(len(part.faces) for part in parts) == len(body.faces) + 2 * 12


def test_painted_shadows_and_cartoon_outlines_are_left_out(tmp_path):
    shadow = brick(5, baseColorFactor=(0, 0, 0, 20), alphaMode="BLEND")
    outline = brick(1.1, baseColorFactor=(0, 0, 0, 255))
    outline.faces = outline.faces[:, ::-1]
    scene = trimesh.Scene([brick(baseColorFactor=(*RED, 255)), shadow, outline])
    [[part]] = meshes.load(save(scene, tmp_path / "a.glb"))
    assert part.colours.tolist() == [[1, 0, 0]] * 8


def test_folders_add_classes_and_replace_built_in_ones(tmp_path):
    paths = [save(brick(), tmp_path / name) for name in ("kite/a.STL", "zeppelin/old/b.ply")]
    (tmp_path / "kite" / "._a.STL").write_bytes(b"left by macOS")
    catalogue = pickle.loads(pickle.dumps(Catalogue(tmp_path)))
    catalogue.check()
    assert catalogue.classes == (*CLASSES, "zeppelin")
    assert catalogue.mesh_classes == ("kite", "zeppelin")
    assert catalogue.files == tuple(paths)
    for name in catalogue.mesh_classes:
        size = sides(catalogue.build(name, default_rng(0)))
        assert size / size[2] == pytest.approx([0.25, 0.5, 1])
        assert 1 <= size[2] <= 4


@pytest.mark.parametrize("suffix", meshes.SUFFIXES)
@pytest.mark.parametrize("content", [b"", b"not a mesh\n" * 20])
def test_an_unreadable_mesh_is_named(tmp_path, suffix, content):
    save(brick(), tmp_path / "kite" / "a.stl")
    (tmp_path / "kite" / f"broken{suffix}").write_bytes(content)
    with pytest.raises(UserError, match=f"broken{suffix}"):
        Catalogue(tmp_path).check()


@pytest.mark.parametrize(("suffix", "lost"), [(".obj", "png"), (".obj", "mtl"), (".gltf", "bin")])
def test_a_missing_sidecar_is_named(tmp_path, suffix, lost):
    path = save(flag(), tmp_path / f"a{suffix}")
    next(tmp_path.glob(f"*.{lost}")).unlink()
    with pytest.raises(UserError, match=rf"a{suffix} refers to \S+\.{lost}"):
        meshes.load(path)


@pytest.mark.parametrize(
    ("file", "folder", "message"),
    [
        ("kite/a.stl", "other", "other does not exist"),
        ("kite/a.stl", "kite", "a.stl is in no class's folder"),
        ("kite/a.fbx", ".", "kite holds no meshes"),
        ("notes.txt", ".", "holds no meshes"),
    ],
)
def test_a_wrong_layout_is_explained(tmp_path, file, folder, message):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).touch()
    with pytest.raises(UserError, match=message):
        Catalogue(tmp_path / folder)


def test_downloaded_models_load_as_single_objects(real_data):
    models = real_data / "render-assets" / "models"
    assert len(meshes.load(models / "birds.glb")) == 5
    [drone] = meshes.load(models / "s9_mini_drone" / "scene.gltf")
    assert sides(drone)[1] > 0.25, "without its ground disc, it is a third as high as wide"
    [plane] = meshes.load(models / "plane.glb")
    assert len(plane) == 1, "its many meshes share one texture"
