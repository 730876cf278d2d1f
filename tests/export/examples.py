"""Running the examples in docs/deployment.md as they are printed."""

import re
from contextlib import chdir
from pathlib import Path

from PIL import Image

_PAGE = Path(__file__).parents[2] / "docs" / "deployment.md"


def blocks(name):
    return re.findall(rf"<!-- example: {name} -->\n```python\n(.*?)```", _PAGE.read_text(), re.S)


def run(code, folder, rgb, depth, names=None):
    """The names that the code defines, once run beside photo.jpg and depth.png."""
    Image.fromarray(rgb).save(folder / "photo.jpg")
    Image.fromarray(depth).save(folder / "depth.png")
    names = {} if names is None else names
    with chdir(folder):
        exec(code, names)
    return names
