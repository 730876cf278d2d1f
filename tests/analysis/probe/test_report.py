from dataclasses import replace

import numpy as np
import pytest

from rgbz.analysis.probe.report import probe
from rgbz.sample import Instances
from tests.analysis.probe.fakes import SIDE, Pretender, scenes


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return scenes(tmp_path_factory.mktemp("scenes"), 32, groups=16)


def said(result):
    return "\n".join(result.page.findings)


def test_a_model_that_reads_colour_alone_is_said_to_ignore_depth(records):
    result = probe(Pretender("colour"), records, noise=[1])
    figures = result.figures
    assert result.verdict.verdict == "ignores depth"
    for condition in ("intact", "depth_blanked", "depth_swapped", "depth_noise_1"):
        assert figures[f"{condition}/mask/AP"] == pytest.approx(1)
    assert figures["colour_blanked/mask/AP"] == 0
    assert figures["swap/mask_follows_colour"] == figures["swap/class_follows_colour"] == 1
    assert figures["swap/mask_follows_depth"] == figures["swap/class_follows_depth"] == 0
    assert "The mask follows the colour for 32 of its 32 objects (100%): more than" in said(result)
    assert "depth for 0 of its 32 objects (0%): not clearly more than chance" in said(result)
    assert "No depth noise up to 1 clearly lowers" in said(result)


def test_a_model_that_reads_depth_alone_is_said_to_use_it(records):
    result = probe(Pretender("depth"), records, noise=[1, 0.01])
    figures = result.figures
    assert result.verdict.verdict == "uses depth"
    assert figures["colour_blanked/mask/AP"] == pytest.approx(1)
    assert figures["depth_blanked/mask/AP/change"] == pytest.approx(-1)
    assert figures["depth_noise_0.01/mask/AP/change"] == 0
    assert "The least depth noise that clearly lowers mask AP is 1," in said(result)
    assert figures["swap/mask_follows_depth"] == figures["swap/class_follows_depth"] == 1
    assert figures["swap/mask_follows_colour"] == figures["swap/class_follows_colour"] == 0
    # Of two equally common classes, an unrelated image has the right one half the time.
    assert figures["swap/class_follows_depth/chance"] == pytest.approx(0.5, abs=0.15)
    assert figures["swap/mask_follows_depth/chance"] < 0.15


def test_dales_hybrid_takes_its_class_from_colour_and_its_mask_from_depth(records):
    figures = probe(Pretender("hybrid"), records).figures
    assert figures["swap/class_follows_colour"] == figures["swap/mask_follows_depth"] == 1
    assert figures["swap/class_follows_depth"] == figures["swap/mask_follows_colour"] == 0
    assert figures["swap/hybrid"] == 1


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [("wants any depth", "expects depth"), ("better without", "depth harms it")],
)
def test_a_change_with_depth_blanked_is_not_taken_for_use_of_it(records, rule, verdict):
    assert probe(Pretender(rule), records).verdict.verdict == verdict


def test_activation_is_set_against_the_objects_area(records):
    figures = probe(Pretender("colour", "rgb"), records).figures
    area = np.mean([record.instances.masks[0].area for record in records]) / SIDE**2
    assert figures["activation/stem/on_objects"] == pytest.approx(area)
    assert figures["activation/stem/ratio"] == pytest.approx(1)
    assert figures["activation/layer4/on_objects"] == pytest.approx(1)
    assert figures["activation/layer4/ratio"] == pytest.approx(1 / area)


@pytest.mark.parametrize(
    ("channels", "depth", "verdict"),
    [("rgb", True, "takes no depth"), ("rgbz", False, "cannot tell")],
)
def test_nothing_is_claimed_without_depth(records, channels, depth, verdict):
    given = records[:4] if depth else [replace(record, depth=None) for record in records[:4]]
    result = probe(Pretender("colour", channels), given, noise=[1], pictures=1)
    assert result.verdict.verdict == verdict
    assert not [name for name in result.figures if "depth" in name]
    assert set(result.page.pictures(photos=True)) == {"spectrum_1", "features_1"}


def test_images_without_depth_do_not_dilute_the_others(records):
    mixed = [*records[:8], *(replace(record, depth=None) for record in records[8:])]
    result = probe(Pretender("depth"), mixed)
    assert result.figures["depth_blanked/mask/AP/change"] == pytest.approx(-1)
    assert "want of depth: 24 images" in said(result)


@pytest.mark.parametrize(
    ("rule", "verdict", "follows"),
    [("depth", "reacts to depth", 1), ("colour", "ignores depth", 0)],
)
def test_without_labels_the_models_own_detections_stand_in(records, rule, verdict, follows):
    bare = [replace(record, instances=Instances.of(())) for record in records[:8]]
    result = probe(Pretender(rule), bare)
    assert result.verdict.verdict == verdict
    assert result.figures["swap/mask_follows_depth"] == follows
    assert "not accuracy" in said(result)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_images_get_a_page_and_no_claim(records, tmp_path, count):
    result = probe(Pretender("depth"), records[:count], noise=[1], pictures=1)
    result.page.save(tmp_path / "page.html")
    assert result.verdict.verdict == "cannot tell"
    assert ": more than chance" not in said(result)
    assert "nan" not in said(result)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labelled", [True, False])
def test_a_model_that_finds_nothing_gets_a_page_and_no_claim(records, tmp_path, labelled):
    given = [r if labelled else replace(r, instances=Instances.of(())) for r in records[:8]]
    result = probe(Pretender("blind"), given, pictures=1 - labelled)
    result.page.save(tmp_path / "page.html")
    assert result.verdict.verdict == "cannot tell"
    assert not any(np.isnan(value) for value in result.figures.values() if value is not None)
