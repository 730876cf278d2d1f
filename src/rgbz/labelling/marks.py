"""Saying in a set's file which labels a machine made, through any number of labellings."""

from collections.abc import Sequence
from pathlib import Path

from rgbz.formats.label_files import expecting, read_bytes, read_json
from rgbz.formats.tree import Tree
from rgbz.labelling.folder import ANNOTATIONS
from rgbz.labelling.methods import Made
from rgbz.labelling.settings import LabelSettings

KEY = "model_labelled"


def earlier_marks(path: Path) -> dict[str, dict]:
    """The marks by record name in the set at `path`, or in the several sets under it."""
    tree, marks = Tree(path), {}
    for file in tree.files(".json"):
        if (tree.chosen or file.name == ANNOTATIONS) and KEY.encode() in read_bytes(file):
            folder = tree.folder_of(file)
            with expecting("COCO", file):
                for image in read_json(file)["images"]:
                    if KEY in image:
                        name = image.get("name", image["file_name"])
                        marks[f"{folder}/{name}" if folder else name] = image[KEY]
    return marks


def marked(earlier: dict, made: Made, settings: LabelSettings) -> dict:
    """One image's marks: who made its depth, and who made which of its masks."""
    masks = {m["object"]: m for m in earlier.get("masks", ())} if made.names is None else {}
    for position, _, confidence in made.masks:
        masks[position] = {"object": position, "by": settings.maker}
        if confidence is not None:
            masks[position]["confidence"] = confidence
    marks = {
        "masks": [masks[position] for position in sorted(masks)],
        "depth": settings.maker if made.depth else earlier.get("depth"),
    }
    return {key: value for key, value in marks.items() if value}


def coco_info(marks: Sequence[dict]) -> dict:
    """The same for the whole file."""
    makers = {
        "masks": sorted({mask["by"] for own in marks for mask in own.get("masks", ())}),
        "depth": sorted({own["depth"] for own in marks if "depth" in own}),
    }
    made = "; ".join(f"{what} by {' and '.join(who)}" for what, who in makers.items() if who)
    if not made:
        return {"description": "Copied by rgbz label"}
    return {"description": f"Machine-made (model-labelled) with rgbz label: {made}", KEY: True}
