"""Saying in a set's file which labels a machine made, through any number of labellings."""

import json
from collections.abc import Sequence
from pathlib import Path

from rgbz.labelling.folder import ANNOTATIONS, MANIFEST
from rgbz.labelling.methods import Made
from rgbz.labelling.settings import LabelSettings

KEY = "model_labelled"


def earlier_marks(path: Path) -> dict[str, dict]:
    """The marks by image name, if `path` is a set that was itself made by labelling."""
    file = path / ANNOTATIONS if path.is_dir() else path
    if file.name != ANNOTATIONS or not (file.exists() and file.with_name(MANIFEST).exists()):
        return {}
    images = json.loads(file.read_bytes())["images"]
    return {image.get("name", image["file_name"]): image[KEY] for image in images if KEY in image}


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
