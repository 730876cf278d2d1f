"""What a run starts from: its first model, and the caveats on whatever it goes on to score."""

from pathlib import Path

import torch

from rgbz.checkpoint import Checkpoint
from rgbz.console import say
from rgbz.data.settings import Preprocessing
from rgbz.errors import UserError
from rgbz.formats.coco_out import category_ids
from rgbz.model.initial import IDLE_BLOCKS, Weights, initial_model, read_weights
from rgbz.model.mask_rcnn import MaskRCNN
from rgbz.model.settings import Architecture
from rgbz.training import notes
from rgbz.training.settings import RunSettings
from rgbz.training.sources import Mix


def start(settings: RunSettings, mix: Mix, file: Path | None) -> tuple[MaskRCNN, Checkpoint]:
    """The model at step 0, from the weights in `file`, and the run's checkpoint without weights."""
    architecture = Architecture(
        resnet=settings.backbone.resnet,
        channels=settings.data.channels,
        classes=mix.classes,
        masked=mix.masked,
        anchors=settings.anchors,
        recipe=settings.recipe,
    )
    stages = settings.freeze.stages
    if "mask" in stages and not architecture.masked:
        raise UserError("freeze=mask trains the mask head alone, and no training image has a mask.")
    weights = None if file is None else read_weights(file)
    if weights is None and "none" not in stages:
        raise UserError("With init=random, a frozen backbone would stay random. Add freeze=none.")
    if set(stages) == {"mask"} and not (weights and set(weights.classes) == set(mix.classes)):
        raise UserError("freeze=mask needs init.path=, a finished run with the same classes.")

    test = mix.prints.of(mix.real.split("test"))
    inherited = set(weights.seen if weights else ())
    if leaked := len(inherited & test):
        raise UserError(
            f"{file} was trained or validated on {leaked} of this run's test images. Give the "
            "data the splits and groups that it had then, or start from other weights."
        )

    torch.manual_seed(settings.seed)
    model, new = initial_model(architecture, weights, settings.init)
    origin = settings.init.path or f"init={settings.init.name}"
    renewed = "; ".join(new) or "nothing"
    say(f"\n{architecture.resnet} on {architecture.channels}, from {origin}. New: {renewed}.")

    stored = [record for record in mix.records if record.source not in mix.rendered]
    blank = Checkpoint(
        architecture=model.architecture,
        preprocessing=_preprocessing(settings.data.preprocessing, weights),
        category_ids=category_ids(mix.real.split("test"), mix.classes),
        seen=sorted(inherited | mix.prints.of(stored + mix.real.split("val"))),
        tested=sorted(test),
        notes=_notes(settings, mix, new) + notes.about_weights(weights.notes if weights else ()),
        config=settings.model_dump(mode="json"),
    )
    return model, blank


def _preprocessing(wanted: Preprocessing, weights: Weights | None) -> Preprocessing:
    """A depth filter that was trained keeps the encoding that it learnt, unless a range is set."""
    if not weights or weights.preprocessing.get("channels") != "rgbz" or wanted.depth_range:
        return wanted
    return Preprocessing(**{**weights.preprocessing, "size": wanted.size})


def _notes(settings: RunSettings, mix: Mix, new: list[str]) -> list[str]:
    test, uses_depth = mix.real.split("test"), settings.data.channels == "rgbz"
    said = [notes.STAND_IN] * mix.stand_in
    if IDLE_BLOCKS in new:
        trained = {"stage4", "none"} & set(settings.freeze.stages)
        said.append(notes.IDLE_BLOCKS_TRAINED if trained else notes.IDLE_BLOCKS_FROZEN)
    if uses_depth and not any(record.depth for record in test):
        said.append(notes.NO_TEST_DEPTH)
    return said + notes.model_labelled(settings.data.real.path, test, uses_depth)
