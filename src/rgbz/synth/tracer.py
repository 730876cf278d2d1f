"""Path tracing with Mitsuba, and denoising with Open Image Denoise.

No other module imports either. A process that has denoised must not fork, or it hangs.
"""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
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
    cv2.setNumThreads(1)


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
    shapes = {str(i): _shape(part) for i, (part, _) in enumerate(owned)}
    loaded = _load({"type": "scene", **shapes, **_emitters(scene.light)})
    colour = _colour(loaded, scene.camera, window, samples, seed)
    depth, shape = _first_hits(loaded, scene, window)

    owned = [owned[int(mesh.id())] for mesh in loaded.shapes()]
    ids = np.array([0, *(owner for _, owner in owned)], np.int32)[shape]
    # A path either meets a rotor or passes through, which a few paths show as speckle.
    see_through = np.array([False, *(part.material == "blur" for part, _ in owned)])[shape]
    if see_through.any():
        colour[see_through] = cv2.GaussianBlur(colour, (0, 0), 1.3)[see_through]
    return Layer(colour, depth, ids)


def _colour(loaded: Any, camera: Camera, window: Window, samples: int, seed: int) -> np.ndarray:
    sensor = _sensor(camera, window, {"type": "multijitter", "sample_count": samples}, "rgba")
    image = _render(loaded, sensor, {"type": "path", "max_depth": 3, "hide_emitters": True}, seed)
    # Opacity is not denoised, so it is taken out of the colour and put back, or edges would glow.
    opacity = image[..., 3:]
    plain = image[..., :3] / np.maximum(opacity, 1e-3)
    rows = np.flatnonzero(opacity.any(axis=(1, 2)))
    if len(rows):
        seen = np.s_[rows[0] : rows[-1] + 1]
        clean = mitsuba_oidn.denoise(
            plain[seen], hdr=True, quality=mitsuba_oidn.Quality.Fast, input_scale=1
        )
        image[seen, :, :3] = clean * opacity[seen]
    return image


def _first_hits(loaded: Any, scene: Scene, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Z on one ray through each pixel's centre; and near objects the shape, counted from 1."""

    def cast(through: Window, integrator: dict) -> np.ndarray:
        sampler = {"type": "stratified", "jitter": False, "sample_count": 1}
        return _render(loaded, _sensor(scene.camera, through, sampler, "rgb"), integrator)

    length = cast(window, {"type": "depth"})[..., 0]
    shape = np.zeros(length.shape, np.intp)
    # Naming the shape costs ten times as much as finding it, so it is done only where it matters.
    for parts in scene.objects:
        points = scene.camera.project(np.concatenate([p.vertices for p in parts if p.labelled]))
        rows_columns = points[:, 1::-1] - window[:2]
        low, high = np.stack([rows_columns.min(0) - 1, rows_columns.max(0) + 2]).clip(
            0, shape.shape
        )
        (top, left), (bottom, right) = low.astype(int).tolist(), high.astype(int).tolist()
        if top < bottom and left < right:
            around = (window[0] + top, window[1] + left, bottom - top, right - left)
            found = cast(around, {"type": "aov", "aovs": "length:depth,shape:shape_index"})
            length[top:bottom, left:right] = found[..., -2]
            shape[top:bottom, left:right] = found[..., -1]
    # A ray's length is measured from the near plane.
    depth = length / np.linalg.norm(scene.camera.rays(window), axis=0) + np.float32(_NEAR)
    return depth * (length > 0), shape


def _render(loaded: Any, sensor: Any, integrator: dict, seed: int = 0) -> np.ndarray:
    image = mi.render(loaded, sensor=sensor, integrator=_load(integrator | _BLOCK), seed=seed)
    return np.nan_to_num(np.array(image), copy=False, posinf=0)


def _load(description: dict) -> Any:
    # Optimising would merge the meshes that share a material.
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


def _shape(part: Part) -> Any:
    textured = part.texture is not None
    properties = mi.Properties()
    properties["bsdf"] = _textured(part) if textured else _painted(part.material)
    mesh = mi.Mesh(
        "mesh",
        len(part.vertices),
        len(part.faces),
        props=properties,
        has_vertex_normals=part.smooth,
        has_vertex_texcoords=textured,
    )
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = np.asarray(part.vertices, np.float32).ravel()
    buffers["faces"] = np.asarray(part.faces, np.uint32).ravel()
    if textured:
        buffers["vertex_texcoords"] = np.asarray(part.uv, np.float32).ravel()
    buffers.update()
    if not textured:
        mesh.add_attribute("vertex_color", 3, np.asarray(part.colours, np.float32).ravel())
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
