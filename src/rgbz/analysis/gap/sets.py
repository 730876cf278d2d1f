"""The images to compare: a training run's own sources, without the real test split."""

from dataclasses import replace

from rgbz.data.splits import subset
from rgbz.errors import UserError
from rgbz.sample import Record
from rgbz.training.settings import Data
from rgbz.training.sources import assemble

STAND_IN = "stand-in"


def compared(data: Data) -> dict[str, list[Record]]:
    """Each source's images, with the real source, or its stand-in, first.

    People choose what to render from what they see here, so the test split stays out, along with
    any image that is a copy of a test image or shares a group with one.
    """
    mix = assemble(data)
    rendered = {name: records for name, records in mix.train.items() if name != "real"}
    if not rendered:
        raise UserError(
            "There is nothing to compare the real source with. Use data=rgb_mixed, or add a "
            "source, as in +data.mine.path=FOLDER."
        )
    tested = mix.real.split("test")
    copies, groups = mix.prints.of(tested), {record.group for record in tested} - {None}
    real = [
        replace(record, source=STAND_IN) if mix.stand_in else record
        for record in subset(mix.real.split("train"), data.real.limit) + mix.real.split("val")
        if record.group not in groups and mix.prints[record.image] not in copies
    ]
    return {STAND_IN if mix.stand_in else "real": real, **rendered}
