"""What must be said of any figure that rests on labels that `rgbz label` made."""

from collections.abc import Sequence

from rgbz.formats.folders import absolute
from rgbz.labelling.marks import earlier_marks


def model_labelled(path: str | None, names: Sequence[str], depth: bool) -> list[str]:
    """Caveats on scoring these records of the set at `path`. `depth` is whether theirs is read."""
    if path is None or not absolute(path).exists():
        return []
    marks = earlier_marks(absolute(path))
    own = [marks[name] for name in names if name in marks]
    notes = []
    if masked := [each["masks"] for each in own if each.get("masks")]:
        makers = " and ".join(sorted({mask["by"] for masks in masked for mask in masks}))
        notes.append(
            f"The masks in {len(masked):,} of the {len(names):,} scored images are model-labelled "
            f"(by {makers}), so mask scores measure agreement with their maker."
        )
    if depth and (estimated := [each["depth"] for each in own if "depth" in each]):
        notes.append(
            f"The depth of {len(estimated):,} of the {len(names):,} scored images was estimated "
            f"from their colour (by {' and '.join(sorted(set(estimated)))}), not measured."
        )
    return notes
