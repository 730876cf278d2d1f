from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rgbz.analysis.gap.settings import Selection
from rgbz.analysis.gap.views import REPEATED, TINY, cut_views
from rgbz.errors import UserError
from rgbz.masks import Mask
from rgbz.sample import Instances, Record

BLUE, GREEN, RED = (60, 120, 230), (40, 160, 60), (220, 30, 30)
ALL = ("scenes", "objects", "cutouts")


@pytest.fixture
def photo(tmp_path):
    def make(name, discs, behind=BLUE, colour=RED, source="real", masks=True):
        """256 px square. A disc is its label, x, y and radius."""
        rgb = np.full((256, 256, 3), behind, np.uint8)
        y, x = np.mgrid[:256, :256]
        insides = [np.hypot(x - across, y - down) < radius for _, across, down, radius in discs]
        for inside in insides:
            rgb[inside] = colour
        Image.fromarray(rgb).save(tmp_path / f"{name}.png")
        objects = Instances.of(
            "ab", [d[0] for d in discs], masks=list(map(Mask.from_array, insides))
        )
        objects = objects if masks else replace(objects, masks=(None,) * len(discs))
        return Record(name, tmp_path / f"{name}.png", (256, 256), objects, source=source)

    return make


def cut(records, views=ALL, size=256):
    sources = {r.source: [o for o in records if o.source == r.source] for r in records}
    return cut_views(
        sources, views, size, Selection(least_pixels=10, objects_per_image=2, repeat=0.03)
    )


def names(pictures):
    return [item.record.name for item in pictures.items]


def test_an_object_must_be_ten_pixels_in_the_picture_that_it_is_cut_from(photo):
    radii = {"large": 30, "small": 7, "tiny": 3}
    records = [photo(name, [(0, 99, 99, radius)]) for name, radius in radii.items()]
    views = cut([*records, photo("empty", [])])
    assert names(views.pictures["scenes"]) == ["large"]
    assert names(views.pictures["objects"]) == ["large", "small"]
    assert views.left_out["scenes", "real", TINY] == 3
    assert names(cut(records, size=128).pictures["objects"]) == ["large"]


def test_repeated_frames_are_left_out_but_other_objects_on_the_same_sky_are_not(photo):
    disc = [(0, 99, 99, 11)]
    views = cut(
        [
            photo("1", disc),
            photo("2", disc, behind=(62, 122, 232)),
            photo("3", disc, colour=(120, 120, 120)),
            photo("4", disc, source="rig"),
        ]
    )
    assert names(views.pictures["scenes"]) == ["1", "3", "4"]
    assert views.left_out["objects", "real", REPEATED] == 1


def test_a_flock_does_not_crowd_out_another_class_and_an_images_objects_share_a_group(photo):
    flock = photo("flock", [(0, 40, 40, 30), (0, 120, 40, 25), (1, 200, 200, 10)])
    objects = cut([flock]).pictures["objects"]
    assert objects.names.tolist() == ["a", "b"]
    assert objects.groups.tolist() == [0, 0]


@pytest.mark.parametrize("masks", [True, False])
def test_cutouts_hide_the_background_and_both_domains_are_cut_the_same_way(photo, masks):
    disc = [(0, 99, 99, 40)]
    views = cut(
        [
            photo("sky", disc, masks=masks),
            photo("grass", disc, GREEN),
            photo("render", disc, source="rig"),
        ]
    )
    grass, sky, render = views.pictures["cutouts"].pixels.astype(int)
    assert views.pictures["cutouts"].backgrounds.tolist() == ["green", "blue", "blue"]
    assert views.masked == masks
    assert (sky == render).all()
    assert np.abs(sky - grass).mean() < 3
    assert (sky[64, 64].tolist(), sky[18, 18].tolist()) == (list(RED), [128] * 3)
    assert masks or min(views.outline_iou) > 0.9


def test_an_object_at_the_edge_or_filling_the_image_is_not_padded(photo):
    views = cut(
        [photo("corner", [(0, 0, 255, 30)]), photo("whole", [(0, 128, 128, 300)], masks=False)]
    )
    corner, whole = views.pictures["objects"].pixels
    assert (corner[-1, 0].tolist(), corner[0, -1].tolist()) == (list(RED), list(BLUE))
    assert (whole == RED).all()


def test_a_source_of_tiny_objects_names_the_keys_to_change(photo):
    with pytest.raises(UserError, match=r"data\.rig .* scenes view\. Lower select\.least_pixels"):
        cut([photo("a", [(0, 99, 99, 40)]), photo("b", [(0, 99, 99, 7)], source="rig")])
