import pytest
import torch

from rgbz.model.freezing import freeze
from tests import miniature

MASK = ("roi_heads.mask_",)
HEADS = ("backbone.depth_filter", "backbone.fpn.", "rpn.", "roi_heads.")
NAMED = {
    "mask": MASK,
    "heads": HEADS,
    "stage5": (*HEADS, "backbone.body.layer4."),
    "stage4": (*HEADS, "backbone.body.layer4.", "backbone.body.layer3."),
    "none": (*HEADS, "backbone.body."),
}


def changed_by_a_step(model):
    before = {name: value.clone() for name, value in model.state_dict().items()}
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-3)
    sum(model.losses(miniature.batch([miniature.sample(64, 64, 2)], "rgbz")).values()).backward()
    optimiser.step()
    return {name for name, value in model.state_dict().items() if not value.equal(before[name])}


@pytest.mark.parametrize("policy", NAMED)
def test_each_policy_changes_just_the_weights_that_it_names(policy):
    model = miniature.model("rgbz", "tuned")
    freeze(model.train(), policy)
    expected = {
        name
        for name, _ in model.named_parameters()
        if name.startswith(NAMED[policy]) and ".bn" not in name and "downsample.1" not in name
    }
    assert changed_by_a_step(model) == expected


def test_the_norms_of_a_random_backbone_train_only_in_the_stages_that_do():
    model = miniature.model("rgbz", "tuned", frozen_norm=False)
    freeze(model.train(), "stage5")
    changed = changed_by_a_step(model)
    assert {
        "backbone.body.layer4.0.bn1.running_mean",
        "backbone.body.layer4.0.bn1.weight",
    } <= changed
    assert not any("layer3" in name for name in changed)


def test_dales_depth_filter_is_frozen_with_the_stem():
    model = miniature.model("rgbz", "tuned")
    freeze(model, "heads", depth_filter=False)
    assert not model.backbone.depth_filter.requires_grad
    freeze(model, "none", depth_filter=False)
    assert model.backbone.depth_filter.requires_grad
