from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbz.errors import UserError
from rgbz.labelling import folder
from rgbz.labelling.methods import Made, MadeMask
from rgbz.sample import Instances, Record

PARTS = st.sampled_from(["a", "A", "a-2", ".jpg", ".png", "..", "/", "\\", "C:", "images", "é"])


@given(st.lists(st.lists(PARTS, min_size=1).map("".join)))
def test_no_name_leaves_the_folder_or_meets_another(names):
    stems = folder.stems([Record(name, Path(), (1, 1), Instances.of(())) for name in names])
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert all(part and part[0] != "." for stem in stems for part in stem.split("/"))
    assert not any(mark in stem for stem in stems for mark in "\\:")


def test_a_line_cut_short_by_a_kill_loses_only_its_own_image(tmp_path):
    made = Made([MadeMask(2, "a\\b", 0.5)])
    folder.save(tmp_path, "first", made)
    folder.save(tmp_path, "torn", made)
    journal = tmp_path / folder.JOURNAL
    journal.write_bytes(journal.read_bytes()[:-9])
    folder.save(tmp_path, "last", Made(depth=True))
    assert folder.saved(tmp_path) == {"first": made, "last": Made(depth=True)}


def test_two_jobs_cannot_share_a_folder(tmp_path):
    with (
        folder.locked(tmp_path),
        pytest.raises(UserError, match="Another"),
        folder.locked(tmp_path),
    ):
        pass
