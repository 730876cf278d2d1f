"""The caveats that go wherever a run's figures go."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rgbz.formats.folders import absolute
from rgbz.labelling.marks import earlier_marks
from rgbz.sample import Record
from rgbz.training.identity import Fingerprints

if TYPE_CHECKING:
    from rgbz.checkpoint import Checkpoint

STAND_IN = (
    "No real photos were given (data.real.path): validation and test images are a rendered "
    "stand-in, and say nothing about real photos."
)
NO_TEST_DEPTH = "The test images have no depth, so this run says nothing about depth."
# Checkpoints hold these two word for word, and that is how they are known again.
IDLE_BLOCKS_TRAINED, IDLE_BLOCKS_FROZEN = _ABOUT_WEIGHTS = [
    f"init=r50 starts ResNet-101 from ResNet-50's weights: {state}, so this run says nothing "
    "about a pretrained ResNet-101."
    for state in ("its extra blocks are not pretrained", "frozen, it is ResNet-50")
]


def about_weights(notes: Iterable[str]) -> list[str]:
    """Those of a run's caveats that hold whatever data its model meets next."""
    return [note for note in notes if note in _ABOUT_WEIGHTS]


def model_labelled(path: str | None, scored: Sequence[Record], depth: bool) -> list[str]:
    """What `rgbz label` made of these images of the set at `path`. Depth counts if it is used."""
    by_name = earlier_marks(absolute(path)) if path else {}
    marks = [by_name[record.name] for record in scored if record.name in by_name]
    notes = []
    if made := [mask["by"] for own in marks for mask in own.get("masks", ())]:
        notes.append(
            f"{len(made)} of the masks that are scored against are model-labelled "
            f"({', '.join(sorted(set(made)))}), so mask figures measure agreement with that, and "
            "not with people."
        )
    if depth and (made := [own["depth"] for own in marks if "depth" in own]):
        notes.append(
            f"The depth of {len(made)} of the scored images was estimated from their colour "
            f"({', '.join(sorted(set(made)))}), so the figures say nothing about a sensor's."
        )
    return notes


def notes_on(
    checkpoint: "Checkpoint", records: Sequence[Record], path: str | None, prints: Fingerprints
) -> list[str]:
    """The caveats on whatever this model does with these images, of the set at `path`."""
    notes = about_weights(checkpoint.notes) + [STAND_IN] * (path is None)
    seen = set(checkpoint.seen)
    if familiar := sum(prints[record.image] in seen for record in records):
        notes.append(f"The model was trained or validated on {familiar} of these images.")
    return notes + model_labelled(path, records, checkpoint.preprocessing.channels == "rgbz")
