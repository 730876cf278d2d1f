"""Users' own meshes: a folder for each class, whatever their scale and origin."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from rgbz.errors import UserError
from rgbz.synth.geometry import Part, bounds, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import merged

SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".stl")
# A file's units cannot be known, so its longest side is given a length in this range.
METRES = (1.0, 4.0)
_LARGEST_TEXTURE = 512
_BARE = np.float32([0.5, 0.5, 0.5])


def files(folder: Path) -> tuple[Path, ...]:
    """Every file below the folder, but for the hidden ones that archives and desktops leave."""
    return tuple(
        path
        for path in sorted(folder.glob("*/**/*"))
        if path.is_file()
        and not any(name.startswith((".", "__MACOSX")) for name in path.relative_to(folder).parts)
    )


def find(folder: Path) -> dict[str, tuple[Path, ...]]:
    """Each class's meshes, at any depth within the folder that is named after it."""
    layout = f"Give each class a folder of {', '.join(SUFFIXES)} files, as in {folder / 'kite' / 'a.glb'}."
    if not folder.is_dir():
        raise UserError(f"The mesh folder {folder} does not exist. {layout}")
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            raise UserError(f"{path} is in no class's folder. {layout}")
    found: dict[str, tuple[Path, ...]] = {}
    for path in files(folder):
        name = path.relative_to(folder).parts[0]
        found[name] = found.get(name, ()) + ((path,) if path.suffix.lower() in SUFFIXES else ())
    for name, paths in found.items():
        if not paths:
            raise UserError(f"{folder / name} holds no meshes. {layout}")
    if not found:
        raise UserError(f"{folder} holds no meshes. {layout}")
    return found


def build(paths: tuple[Path, ...], rng: Generator) -> list[Part]:
    """One of the meshes, at a random size."""
    return transformed(load(paths[rng.integers(len(paths))]), scale=rng.uniform(*METRES))


def load(path: Path) -> list[Part]:
    """Everything in the file as one object, centred on the origin, with a longest side of 1."""
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _load(path: Path, modified: int) -> list[Part]:
    import trimesh

    try:
        scene = trimesh.load_scene(path, process=False)
        surfaces = [m for m in scene.dump() if isinstance(m, trimesh.Trimesh) and len(m.faces)]
        corners = [mesh.vertices[mesh.faces].reshape(-1, 3) for mesh in surfaces]
        # Move it in float64: far from the origin, float32 would lose the shape.
        origin = corners[0][0] if corners else 0
        parts = [_part(mesh, origin) for mesh in surfaces]
    except Exception as error:  # trimesh's readers raise whatever a damaged file leads them to
        raise UserError(
            f"Cannot read the mesh {path} ({type(error).__name__}: {error}). "
            "Export it again, with any files that it refers to, or remove it."
        ) from error
    size = np.ptp(bounds(parts), axis=0).max() if parts else 0
    if not 0 < size < np.inf:
        raise UserError(
            f"The mesh {path} has no surface to draw. Export it with faces, or remove it."
        )
    return merged(transformed(parts, offset=-bounds(parts).mean(0) / size, scale=1 / size))


def _part(mesh: Any, origin: np.ndarray | int) -> Part:
    used, faces = np.unique(mesh.faces, return_inverse=True)
    visual, colours, uv, texture = mesh.visual, _BARE, None, None
    if visual.kind == "texture":
        material = visual.material
        if hasattr(material, "baseColorFactor"):
            # glTF's factor is linear already, unlike every other colour here.
            factor, image = material.baseColorFactor, material.baseColorTexture
            colours = np.ones(3) if factor is None else factor[:3] / 255
        else:
            image = material.image
            colours = paint.linear(material.diffuse[:3] / 255) if image is None else np.ones(3)
        if image is not None and visual.uv is not None:
            image = image.convert("RGB")
            image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
            texture = (paint.linear(np.asarray(image) / 255) * colours).astype(np.float32)
            uv = (visual.uv[used] * (1, -1) + (0, 1)).astype(np.float32)
    elif visual.kind is not None:
        colours = paint.linear(visual.vertex_colors[used, :3] / 255)
    vertices = (mesh.vertices[used] - origin).astype(np.float32)
    faces = faces.reshape(-1, 3).astype(np.uint32)
    colours = np.full(vertices.shape, colours, np.float32)
    return Part(vertices, faces, colours, uv=uv, texture=texture)
