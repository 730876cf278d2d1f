"""From a record to its pixels."""

from rgbz.errors import UserError
from rgbz.formats.depth import read_depth
from rgbz.formats.images import read_rgb
from rgbz.sample import Record, Sample


def load_sample(record: Record, depth: bool = True) -> Sample:
    """Decode a record's image and, if it has one and `depth` is on, its depth map."""
    rgb = read_rgb(record.image, record.upright)
    if rgb.shape[:2] != record.size:
        raise UserError(
            f"{record.image} is {rgb.shape[1]} x {rgb.shape[0]}, but its labels were made at "
            f"{record.size[1]} x {record.size[0]}. Restore the image that was labelled."
        )
    if not depth or record.depth is None:
        return Sample(rgb, None, record.instances)
    return Sample(rgb, read_depth(record.depth, record.size, record.image), record.instances)
