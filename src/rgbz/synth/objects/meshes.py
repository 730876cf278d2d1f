"""Users' own meshes: a folder for each class, whatever their scale and origin."""

from functools import lru_cache
from pathlib import Path

from numpy.random import Generator

from rgbz.errors import UserError
from rgbz.synth.geometry import Part, transformed

SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".stl")
# A file's units cannot be known, so its longest side is given a length in this range.
METRES = (1.0, 4.0)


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
    example = folder / "kite" / "red.glb"
    layout = f"Give each class a folder of {', '.join(SUFFIXES)} files, as in {example}."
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
    """An object from one of the files, at a random size."""
    objects = load(paths[rng.integers(len(paths))])
    return transformed(objects[rng.integers(len(objects))], scale=rng.uniform(*METRES))


def load(path: Path) -> list[list[Part]]:
    """`mesh_files.read`, remembered until the file changes."""
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _load(path: Path, modified: int) -> list[list[Part]]:
    from rgbz.synth.objects import mesh_files

    return mesh_files.read(path)
