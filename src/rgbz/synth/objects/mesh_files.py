"""One glb, gltf, obj, ply or stl file as parts. No other module imports trimesh."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from scipy import ndimage

from rgbz.errors import UserError
from rgbz.synth.geometry import Part, bounds, transformed
from rgbz.synth.objects import paint
from rgbz.synth.objects.shapes import merged, unlabelled

_LARGEST_TEXTURE = 512
# Pieces are apart when a gap shows between them on a grid with this many cells a side.
_CELLS = 64


def read(path: Path) -> list[list[Part]]:
    """The object in the file, or each copy of it: centred, with a longest side of 1."""
    sidecars = _Sidecars(str(path))
    try:
        parts = list(_parts(trimesh.load_scene(path, resolver=sidecars, process=False)))
    except Exception as error:  # trimesh's readers raise whatever a damaged file leads them to
        sidecars.check(path)
        raise UserError(
            f"Cannot read the mesh {path} ({type(error).__name__}: {error}). "
            "Export it again, or remove it."
        ) from error
    sidecars.check(path)
    if not parts or not 0 < _size(parts) < np.inf:
        raise UserError(f"The mesh {path} has no solid faces. Export it again, or remove it.")
    return [_normalised(_without_lines(copy)) for copy in _copies(merged(parts))]


class _Sidecars(trimesh.resolvers.FilePathResolver):
    """Notes the files that a mesh refers to in vain, since trimesh goes on without them."""

    missing: tuple[str, ...] = ()

    def get(self, name: str) -> bytes:
        try:
            return super().get(unquote(name).replace("\\", "/"))
        except (OSError, ValueError):
            self.missing += (name,)
            raise

    def check(self, mesh: Path) -> None:
        if self.missing:
            raise UserError(
                f"The mesh {mesh} refers to {self.missing[0]}, which is not in or below its "
                "folder. Put it there, or export the mesh as one glb file."
            )


def _parts(scene: Any) -> Iterator[Part]:
    coats: dict[int, tuple[np.ndarray, np.ndarray | None]] = {}
    origin = None
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces) or _is_effect(mesh):
            continue
        vertices = trimesh.transform_points(mesh.vertices, matrix)
        # Far from the origin, float32 would lose the shape.
        origin = vertices[mesh.faces[0, 0]] if origin is None else origin
        visual: Any = mesh.visual
        colours, uv, texture = np.full(3, 0.5), None, None
        if visual.kind == "texture":
            if id(visual.material) not in coats:
                coats[id(visual.material)] = _coat(visual.material)
            colours, texture = coats[id(visual.material)]
            if texture is not None and visual.uv is not None:
                uv = (visual.uv * (1, -1) + (0, 1)).astype(np.float32)
            if (tints := visual.vertex_attributes.get("color")) is not None:
                colours = colours * trimesh.visual.color.to_float(tints)[:, :3]
        elif visual.kind is not None:
            colours = paint.linear(visual.vertex_colors[:, :3] / 255)
        part = Part(
            (vertices - origin).astype(np.float32),
            mesh.faces,
            np.full(vertices.shape, colours, np.float32),
            uv=uv,
            texture=None if uv is None else texture,
        )
        yield _faces_of(part, slice(None))


def _is_effect(mesh: Any) -> bool:
    """Whether it is a glTF artist's trick that would be drawn, and labelled, as solid.

    Smoke, trails and painted shadows are nearly clear. A cartoon outline is a black shell
    turned inside out, of which a game draws only the far side.
    """
    material = getattr(mesh.visual, "material", None)
    if material is None or (factor := getattr(material, "baseColorFactor", None)) is None:
        return False
    if material.alphaMode == "BLEND" and factor[3] < 64:
        return True
    if material.doubleSided or factor[:3].any():
        return False
    normals = mesh.triangles_cross / 2
    mostly_closed = np.linalg.norm(normals.sum(0)) < 0.3 * mesh.area
    return mostly_closed and (normals * (mesh.triangles_center - mesh.centroid)).sum() < 0


def _coat(material: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """A material's colour [3], and its texture [h, w, 3] with that colour multiplied in."""
    if hasattr(material, "baseColorFactor"):
        # glTF's factor is linear already, unlike every other colour here.
        factor, image = material.baseColorFactor, material.baseColorTexture
        colour = np.ones(3) if factor is None else factor[:3] / 255
    else:
        image = material.image
        colour = paint.linear(material.diffuse[:3] / 255) if image is None else np.ones(3)
    if image is None:
        return colour, None
    image = image.convert("RGB")
    image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
    return colour, (paint.linear(np.asarray(image) / 255) * colour).astype(np.float32)


def _faces_of(part: Part, chosen: np.ndarray | slice) -> Part:
    """The chosen faces, and only the vertices that they use."""
    used, faces = np.unique(part.faces[chosen], return_inverse=True)
    return replace(
        part,
        vertices=part.vertices[used],
        faces=faces.reshape(-1, 3).astype(np.uint32),
        colours=part.colours[used],
        uv=None if part.uv is None else part.uv[used],
    )


def _copies(parts: list[Part]) -> list[list[Part]]:
    """Each member of a flock, if the parts are copies of one object set apart; else all as one.

    Copies have as many faces as each other; a few that touch have a multiple, and are left out.
    """
    corners = np.concatenate([part.vertices[part.faces] for part in parts])
    cells = ((corners - bounds(parts)[0]) / _size(parts) * _CELLS).astype(int)
    low, filled = cells.min(1), np.zeros((_CELLS + 1,) * 3, bool)
    for x0, y0, z0, x1, y1, z1 in np.unique(np.c_[low, cells.max(1) + 1], axis=0):
        filled[x0:x1, y0:y1, z0:z1] = True
    pieces = ndimage.label(filled, np.ones((3, 3, 3)))[0][tuple(low.T)] - 1
    counts = np.bincount(pieces)
    if (counts % counts.min()).any() or counts.max() > 3 * counts.min():
        return [parts]
    by_part = np.split(pieces, np.cumsum([len(part.faces) for part in parts[:-1]], dtype=int))
    copies = [
        [_faces_of(part, of == n) for part, of in zip(parts, by_part, strict=True) if n in of]
        for n in np.flatnonzero(counts == counts.min())
    ]
    # However a copy is turned, its longest side changes by less than this.
    sizes = [_size(copy) for copy in copies]
    return copies if max(sizes) < 3**0.5 * min(sizes) else [parts]


def _without_lines(parts: list[Part]) -> list[Part]:
    """The parts, unlabelled where a sliver of their area, such as a tether, doubles their size."""
    corners = [part.vertices[part.faces] for part in parts]
    triangles = np.concatenate(corners)
    areas = trimesh.triangles.area(triangles).repeat(3) + 1e-30
    low, high = np.quantile(
        triangles.reshape(-1, 3), (0.04, 0.96), axis=0, weights=areas, method="inverted_cdf"
    )
    core = (high - low).max()
    if not 0 < core < _size(parts) / 2.5:
        return parts
    pieces = []
    for part, points in zip(parts, corners, strict=True):
        within = ((points > low - core / 3) & (points < high + core / 3)).all((1, 2))
        pieces += [_faces_of(part, within), *unlabelled([_faces_of(part, ~within)])]
    return [part for part in pieces if len(part.faces)]


def _size(parts: list[Part]) -> float:
    return float(np.ptp(bounds(parts), axis=0).max())


def _normalised(parts: list[Part]) -> list[Part]:
    size = _size(parts)
    return transformed(parts, offset=-bounds(parts).mean(0) / size, scale=1 / size)
