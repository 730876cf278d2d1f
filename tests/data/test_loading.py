import numpy as np
import pytest
from torch.utils.data import DataLoader

from rgbz.data.loading import TrainingBatches
from rgbz.data.settings import Preprocessing
from rgbz.formats.read import read_source
from rgbz.formats.settings import ReadSettings
from tests import miniature


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = miniature.write_set(tmp_path_factory.mktemp("set"), images=4)
    return read_source(ReadSettings(path=str(folder))).records


def batches(records, channels="rgbz", rendered=(), size=64, overrides=(), dropout=0):
    augment = miniature.settings(*overrides, f"augment.depth_dropout={dropout}").augment
    seen = Preprocessing(channels=channels, size=size)
    return TrainingBatches(records, np.arange(200) % len(records), rendered, seen, augment, seed=0)


def test_a_batch_is_the_same_in_any_worker_and_differs_from_pass_to_pass(records):
    data, keys = batches(records, rendered={"real"}), [range(4), range(4, 8)]
    first, second = DataLoader(data, None, sampler=keys, num_workers=2)
    assert first.indices == second.indices
    assert second.pixels.equal(data[keys[1]].pixels)
    assert not first.pixels.equal(second.pixels)


def test_colour_and_depth_arms_see_the_same_colour(records):
    with_depth = batches(records, rendered={"real"})[range(8)]
    assert with_depth.pixels[:, :3].equal(batches(records, "rgb")[range(8)].pixels)


def test_only_rendered_depth_gets_noise(records):
    assert len(batches(records)[[0]].pixels[0, 3].unique()) <= 3
    assert len(batches(records, rendered={"real"})[[0]].pixels[0, 3].unique()) > 100


def test_depth_is_dropped_from_the_stated_share_of_images(records):
    depths = batches(records, dropout=0.25)[range(200)].pixels[:, 3]
    assert 0.67 < depths.flatten(1).any(1).float().mean() < 0.83


def test_a_large_photo_gives_the_same_batch_from_the_cache_as_from_its_file(records):
    data = batches(records, size=32, overrides=["augment.scale=[0.9,1]"])
    from_file = data[[1]]
    assert list(data._shrunk) == [1]
    assert data[[1]].pixels.equal(from_file.pixels)
    assert data[[1]].targets.masks.equal(from_file.targets.masks)
