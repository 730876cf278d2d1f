"""A folder of images with no labels, read as a source whose images have no objects."""

from rgbz.errors import UserError
from rgbz.formats import checks
from rgbz.formats.folders import absolute
from rgbz.formats.groups import assign_groups
from rgbz.formats.images import find_images
from rgbz.formats.reading import Entry, Reading
from rgbz.formats.settings import ReadSettings
from rgbz.formats.tree import Tree
from rgbz.sample import Instances, Record, Source


def read_photos(settings: ReadSettings) -> Source:
    """Splits, groups and depth are found as they are for a labelled set."""
    tree = Tree(absolute(settings.path or ""))
    images = find_images(tree.root)
    if not images:
        raise UserError(
            f"{settings.path} holds no images. Unpack any archive, and give its folder."
        )
    reading = Reading(tree, settings)
    entries = [
        Entry(image, image, [], name=tree.relative(image), split=tree.split_of(image))
        for image in images
    ]
    if entries := checks.sized(entries, reading, per_image=True):
        assign_groups(entries, reading)
        checks.attach_depth(entries, reading)
    if reading.faults:
        raise UserError("\n".join(reading.faults[:10]))
    records = [
        Record(e.name, e.image, e.size, Instances.of(()), e.depth, split=e.split, group=e.group)
        for e in entries
        if e.name and e.size
    ]
    return Source("real", (), records, reading.problems)
