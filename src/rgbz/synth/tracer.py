"""Path tracing with Mitsuba, and denoising with Open Image Denoise.

No other module imports either. A process that has denoised must not fork, or it hangs.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rgbz.errors import UserError
from rgbz.synth.geometry import Material, Part
from rgbz.synth.scene import Camera, Layer, Light, Scene, Window

try:
    import drjit
    import mitsuba
    import mitsuba_oidn
except (ImportError, NameError) as error:  # Dr.Jit turns a missing library into a NameError
    raise UserError(
        f"The renderer, Mitsuba, did not load ({error}). On Linux it needs libatomic.so.1: "
        "install libatomic1 (Debian, Ubuntu) or libatomic (Fedora)."
    ) from error

mi: Any = mitsuba  # its classes exist only once a variant is set
mi.set_variant("scalar_rgb")
mi.set_log_level(mi.LogLevel.Error)

_NEAR = 1e-3
# Without a fixed block size, the image would depend on the number of threads.
_BLOCK = {"block_size": 32}


def use_one_thread() -> None:
    """For workers, of which there is one a core."""
    drjit.set_thread_count(1)


def read_radiance(path: Path) -> np.ndarray:
    """A Radiance or OpenEXR image as linear float32 [h, w, 3]."""
    try:
        bitmap = mi.Bitmap(str(path))
    except RuntimeError as error:
        raise UserError(f"{path} cannot be read as an HDR image. Mend or remove it.") from error
    return np.array(bitmap.convert(mi.Bitmap.PixelFormat.RGB, mi.Struct.Type.Float32, False))


def trace(scene: Scene, samples: int = 4, seed: int = 0, window: Window | None = None) -> Layer:
    """The scene's colour, depth and ids: all of the image, or just a window of it.

    `samples` is the number of paths a pixel, and should be a square.
    """
    owned = [(part, 0) for part in scene.scenery]
    for number, parts in enumerate(scene.objects, 1):
        owned += [(part, number if part.labelled else 0) for part in parts]
    window = window or (0, 0, *scene.camera.size)
    colour = _colour([part for part, _ in owned], scene, samples, seed, window)
    return Layer(colour, *_labels(owned, scene.camera, window))


def _colour(
    parts: Sequence[Part], scene: Scene, samples: int, seed: int, window: Window
) -> np.ndarray:
    shapes = {f"part{i}": _shape(part) for i, part in enumerate(parts)}
    sampler = {"type": "multijitter", "sample_count": samples}
    integrator = {"type": "path", "max_depth": 3, "hide_emitters": True}
    sensor = _sensor(scene.camera, window, sampler, "rgba")
    image = _render(shapes | _emitters(scene.light), sensor, integrator, seed)
    # Where nothing was hit the result must stay black, or a halo would show around the object.
    seen = image[..., 3:] > 0
    clean = mitsuba_oidn.denoise(image, hdr=True, quality=mitsuba_oidn.Quality.Fast, input_scale=1)
    image[..., :3] = clean * seen
    return image


def _labels(
    owned: Sequence[tuple[Part, int]], camera: Camera, window: Window
) -> tuple[np.ndarray, np.ndarray]:
    """Z and ids from one ray through each pixel's centre, since neither may be averaged."""
    starts = np.cumsum([0] + [len(part.vertices) for part, _ in owned])
    vertices = np.concatenate([part.vertices for part, _ in owned])
    faces = np.concatenate([part.faces + starts[i] for i, (part, _) in enumerate(owned)])
    owners = np.repeat([owner for _, owner in owned], [len(part.faces) for part, _ in owned])
    sampler = {"type": "stratified", "jitter": False, "sample_count": 1}
    sensor = _sensor(camera, window, sampler, "rgb")
    integrator = {"type": "aov", "aovs": "length:depth,face:prim_index"}
    image = _render({"all": _mesh(vertices, faces)}, sensor, integrator)
    length, face = image[..., -2], image[..., -1].astype(np.intp)
    # A ray's length is measured from the near plane.
    depth = length / np.linalg.norm(camera.rays(window), axis=0) + np.float32(_NEAR)
    hit = length > 0
    return depth * hit, (owners[face] * hit).astype(np.int32)


def _render(contents: dict, sensor: Any, integrator: dict, seed: int = 0) -> np.ndarray:
    # Optimising would merge meshes that share a material, and lose their colours.
    scene = _load({"type": "scene", **contents})
    image = mi.render(scene, sensor=sensor, integrator=_load(integrator | _BLOCK), seed=seed)
    return np.nan_to_num(np.array(image), copy=False, posinf=0)


def _load(description: dict) -> Any:
    return mi.load_dict(description, parallel=False, optimize=False)


def _sensor(camera: Camera, window: Window, sampler: dict, channels: str) -> Any:
    # Moving the principal point, unlike cropping the film, lets a window overhang the image.
    top, left, height, width = window
    pose = mi.ScalarTransform4f().look_at(
        [*map(float, camera.eye)], [*map(float, camera.target)], [*map(float, camera.up)]
    )
    film = {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}}
    return _load(
        {
            "type": "perspective",
            "fov": float(np.degrees(2 * np.arctan(width / 2 / camera.focal))),
            "principal_point_offset_x": (left + (width - camera.size[1]) / 2) / width,
            "principal_point_offset_y": (top + (height - camera.size[0]) / 2) / height,
            "near_clip": _NEAR,
            "far_clip": 1e6,
            "to_world": pose,
            "sampler": sampler,
            "film": film | {"pixel_format": channels},
        }
    )


def _emitters(light: Light) -> dict:
    emitters = {"sky": {"type": "envmap", "bitmap": mi.Bitmap(light.sky)}}
    if light.sunlight.any():
        emitters["sun"] = {
            "type": "directional",
            "direction": (-light.sun).tolist(),
            "irradiance": {"type": "rgb", "value": light.sunlight.tolist()},
        }
    return emitters


def _mesh(vertices: np.ndarray, faces: np.ndarray, part: Part | None = None) -> Any:
    """Bare triangles, or, given the part, triangles with its material."""
    properties = mi.Properties()
    textured = part is not None and part.texture is not None
    if part is not None:
        properties["bsdf"] = _textured(part) if textured else _painted(part.material)
    mesh = mi.Mesh(
        "mesh",
        len(vertices),
        len(faces),
        props=properties,
        has_vertex_normals=part is not None and part.smooth,
        has_vertex_texcoords=textured,
    )
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = vertices.astype(np.float32).ravel()
    buffers["faces"] = faces.astype(np.uint32).ravel()
    if part is not None and textured:
        buffers["vertex_texcoords"] = np.asarray(part.uv, np.float32).ravel()
    buffers.update()
    return mesh


def _shape(part: Part) -> Any:
    mesh = _mesh(part.vertices, part.faces, part)
    if part.texture is None:
        mesh.add_attribute("vertex_color", 3, part.colours.astype(np.float32).ravel())
    return mesh


@cache
def _painted(material: Material) -> Any:
    return _load(_bsdf(material, {"type": "mesh_attribute", "name": "vertex_color"}))


def _textured(part: Part) -> Any:
    bitmap = mi.Bitmap(np.ascontiguousarray(part.texture, np.float32))
    return _load(_bsdf(part.material, {"type": "bitmap", "bitmap": bitmap, "raw": True}))


def _bsdf(material: Material, colour: dict) -> dict:
    def shiny(roughness: float, metallic: float = 0.0) -> dict:
        surface = {"base_color": colour, "roughness": roughness, "metallic": metallic}
        return {"type": "twosided", "front": {"type": "principled", **surface}}

    matte = {"type": "twosided", "front": {"type": "diffuse", "reflectance": colour}}
    return {
        "matte": matte,
        "gloss": shiny(0.3),
        "metal": shiny(0.4, metallic=0.8),
        "water": shiny(0.2),
        "fabric": {"type": "principledthin", "base_color": colour, "diff_trans": 0.6},
        "blur": {"type": "mask", "opacity": 0.35, "inside": matte},
    }[material]
