from dataclasses import replace

import numpy as np
import pytest
import torch

from rgbz.model import sampling
from rgbz.model.conversion import from_torchvision, to_torchvision
from rgbz.sample import Instances
from tests import miniature
from tests.model.oracle import stock_inputs, stock_twin

STOCK_NAMES = {
    "objectness": "loss_objectness",
    "rpn_box": "loss_rpn_box_reg",
    "class": "loss_classifier",
    "box": "loss_box_reg",
    "mask": "loss_mask",
}
BATCHES = {
    "not square": [(64, 150, 2)],
    "mixed sizes and an empty image": [(90, 50, 1), (64, 120, 3), (70, 70, 0)],
    "only empty images": [(64, 96, 0), (50, 50, 0)],
}
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def samples_of(name):
    return [miniature.sample(*shape, seed) for seed, shape in enumerate(BATCHES[name])]


@pytest.fixture(autouse=True)
def true_float32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture
def same_draws(monkeypatch):
    """Both samplers take their first candidates in place of random ones."""

    def in_order(like):
        return torch.linspace(0, 0.5, like.shape[1], device=like.device).expand(like.shape)

    monkeypatch.setattr(sampling, "random_order", in_order)
    monkeypatch.setattr(torch, "randperm", torch.arange)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "channels"), [*zip(BATCHES, ["rgb", "rgbz", "rgb"], strict=True)])
def test_losses_and_gradients_are_torchvisions(name, channels, device, same_draws):
    ours, samples = miniature.model(channels), samples_of(name)
    if channels == "rgbz":
        torch.nn.init.normal_(ours.backbone.depth_filter, std=0.02)
    stock = stock_twin(ours).train()
    expected = stock(*stock_inputs(samples, channels))
    losses = ours.eval().to(device).losses(miniature.batch(samples, channels).to(device))
    for our_name, stock_name in STOCK_NAMES.items():
        assert losses[our_name].item() == pytest.approx(expected[stock_name].item(), rel=1e-4)

    sum(expected.values()).backward()
    sum(losses.values()).backward()
    gradients = {
        n: torch.zeros_like(p) if p.grad is None else p.grad for n, p in ours.named_parameters()
    }
    gradients = to_torchvision(gradients)
    for key, parameter in stock.named_parameters():
        wanted = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
        assert (gradients[key].cpu() - wanted).norm() <= 5e-3 * wanted.norm(), key


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", list(BATCHES)[:2])
def test_detections_are_torchvisions(name, device):
    ours, samples = miniature.model().eval(), samples_of(name)
    torch.nn.init.normal_(ours.roi_heads.box_predictor.cls_score.weight, std=0.3)
    with torch.no_grad():
        expected = stock_twin(ours).eval()(stock_inputs(samples)[0])
    every = ours.to(device).predict(miniature.batch(samples).to(device))
    for found, wanted in zip(every, expected, strict=True):
        assert len(found) == len(wanted["labels"]) > 10
        assert (found.labels + 1).tolist() == wanted["labels"].tolist()
        np.testing.assert_allclose(found.scores, wanted["scores"], atol=1e-4)
        np.testing.assert_allclose(found.boxes, wanted["boxes"], atol=1e-2)
        masks, wanted_masks = (
            np.stack([m.array() for m in found.masks]),
            wanted["masks"][:, 0].numpy(),
        )
        clear = np.abs(wanted_masks - 0.5) > 1e-3
        assert masks.any()
        assert np.array_equal(masks[clear], wanted_masks[clear] > 0.5)


def test_weights_survive_the_trip_through_torchvision():
    state = miniature.model("rgbz").state_dict()
    back = from_torchvision(to_torchvision(state))
    assert back.keys() == {name for name in state if "num_batches" not in name}
    assert all(torch.equal(value, state[name]) for name, value in back.items())


def test_a_box_without_a_mask_gives_the_mask_head_no_loss():
    sample = miniature.sample(64, 64, 2)
    boxes_only = replace(sample, instances=replace(sample.instances, masks=(None, None)))
    losses = miniature.model(recipe="tuned").losses(miniature.batch([boxes_only]))
    assert losses["mask"] == 0
    assert losses["box"] > 0


def test_a_class_that_had_no_masks_predicts_none():
    model = miniature.model(recipe="tuned", masked=("disc",)).eval()
    (found,) = model.predict(miniature.batch([miniature.sample(64, 64, 2)]))
    assert set(found.names) == {"square", "disc"}
    assert found.has_mask.tolist() == [name == "disc" for name in found.names]


def test_nothing_inside_a_crowd_is_background():
    crowd = Instances.of(miniature.CLASSES, [0], [[0, 0, 32, 64]], crowd=[True])
    targets = miniature.batch([replace(miniature.sample(64, 64, 0), instances=crowd)]).targets
    boxes = torch.tensor([[[4.0, 4, 20, 20], [28, 4, 44, 20], [40, 4, 60, 20]]])
    matches = sampling.match(boxes, targets, 0.5, 0.5, rescue=False)
    assert matches.negative.tolist() == [[False, True, True]]
    assert not matches.positive.any()


def test_anchors_keep_float32_under_bfloat16():
    model, batch = miniature.model(recipe="tuned"), miniature.batch([miniature.sample(32, 608, 2)])
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        anchors = model.features(batch).anchors
    assert anchors.dtype == torch.float32
    assert anchors[151 * 3].tolist() == [604 - 11, -6, 604 + 11, 6]
