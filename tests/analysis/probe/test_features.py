import numpy as np
import pytest
import torch

from rgbz.analysis.probe.features import OpenDetector, Stage, coverage
from rgbz.checkpoint import Checkpoint
from rgbz.data.frames import Frame
from rgbz.data.settings import Preprocessing
from tests import miniature
from tests.metrics.scenes import SIZE, objects


def test_a_cell_is_drawn_where_the_network_centres_it():
    """With even filters, a stage's response to a dot peaks at the cell that is centred on it."""
    model = miniature.model()
    with torch.no_grad():
        for module in model.backbone.body.modules():
            if isinstance(module, torch.nn.Conv2d):
                module.weight.fill_(1 / module.weight[0].numel())
            elif isinstance(module, torch.nn.BatchNorm2d):
                module.reset_parameters()
    checkpoint = Checkpoint(
        architecture=model.architecture,
        preprocessing=Preprocessing(channels="rgb", size=224),
        state_dict=model.state_dict(),
    )
    sample = miniature.sample(200, 224, 0)
    sample.rgb[:] = 124, 116, 104
    sample.rgb[93:100, 125:132] = 255

    stages = OpenDetector(checkpoint, "cpu", "32").stages(Frame.of(sample, 224))

    assert [stage.stride for stage in stages.values()] == [2, 4, 8, 16, 32]
    for stage in stages.values():
        spread = stage.spread(stage.total, (200, 224))
        peak = np.argwhere(spread >= spread.max() * (1 - 1e-5))
        assert len(stage.first) == 16
        assert peak.mean(axis=0) == pytest.approx((96, 128), abs=1)


def test_padding_takes_no_share_and_a_silent_map_has_none():
    maps = np.array([[[1.0, 3, 99]], [[0, 0, 99]]])
    cover = np.array([[1.0, 1, 0, 0, 0, 0]])  # the first cell has two pixels, the second four
    shares = Stage(maps, maps.sum(axis=0), 4).share(maps, cover)
    assert shares[0] == pytest.approx(2 / (2 + 12))
    assert np.isnan(shares[1])


@pytest.mark.parametrize("masks", [True, False])
def test_coverage_counts_overlaps_once_and_keeps_thin_things(masks):
    found = objects(("kite", (0, 0, 40, 1)), ("plane", (20, 0, 80, 1)), masks=masks)
    assert coverage(found, SIZE, (16, 20)).mean() == pytest.approx(80 / np.prod(SIZE))
