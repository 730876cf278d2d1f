import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rgbz.model.freezing import freeze
from rgbz.training.muon import Muon, orthogonalised
from rgbz.training.optimisers import optimiser_for
from tests import miniature


def group(weight, orthogonal):
    return {"params": [weight], "lr": 0.01, "weight_decay": 0.1, "orthogonal": orthogonal}


@given(st.integers(1, 12), st.integers(24, 40), st.booleans(), st.integers(0, 99))
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(short, long, tall, seed):
    matrix = torch.randn(short, long, generator=torch.Generator().manual_seed(seed))
    matrix = matrix.T if tall else matrix
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalised(matrix[None])[0] @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
    assert values.diag().min() > 0.65 and values.diag().max() < 1.25


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")
def test_a_convolution_steps_as_torchs_muon_steps_its_matrix_and_a_bias_as_adamw():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(4, 8, 3).to(memory_format=torch.channels_last)
    matrix, bias = (p.detach().clone() for p in (layer.weight.flatten(1), layer.bias))
    ours = Muon([group(layer.weight, True), group(layer.bias, False)], 0.9, True, torch.float32)
    theirs = (
        torch.optim.Muon([matrix], 0.01, 0.1, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([bias], 0.01, weight_decay=0.1),
    )
    start = matrix.clone()
    for _ in range(3):
        matrix.grad, bias.grad = torch.randn_like(matrix), torch.randn_like(bias)
        layer.weight.grad, layer.bias.grad = matrix.grad.view(8, 4, 3, 3).clone(), bias.grad.clone()
        for optimiser in (ours, *theirs):
            optimiser.step()
    assert (layer.weight.flatten(1) - matrix).norm() < 0.05 * (matrix - start).norm()  # bfloat16
    torch.testing.assert_close(layer.bias, bias)


def test_muons_momentum_survives_saving():
    torch.manual_seed(0)
    first, second, gradients = torch.ones(4, 6), torch.ones(4, 6), torch.randn(2, 4, 6)
    before, after = (Muon([group(w, True)], 0.9, True, torch.float32) for w in (first, second))
    first.grad = gradients[0].clone()
    before.step()
    second.copy_(first)
    after.load_state_dict(copy.deepcopy(before.state_dict()))
    for weight, optimiser in ((first, before), (second, after)):
        weight.grad = gradients[1].clone()
        optimiser.step()
    assert first.equal(second)


def test_muon_takes_the_hidden_matrices_of_the_heads_and_nothing_else():
    model = miniature.model("rgbz", "tuned")
    freeze(model, "none")
    groups = optimiser_for(model, miniature.settings(), "32-true").param_groups
    orthogonal = {weight for each in groups if each["orthogonal"] for weight in each["params"]}
    names = [name for name, weight in model.named_parameters() if weight in orthogonal]
    assert len(names) == 8 + 1 + 2 + 5  # the FPN, the RPN, the box head and the mask head
    assert not any("body" in name or "logits" in name or "bias" in name for name in names)


@pytest.mark.parametrize("name", ["muon", "adamw", "sgd"])
def test_a_weight_may_get_its_first_gradient_late(name):
    model = miniature.model("rgb", "tuned")
    freeze(model, "heads")
    optimiser = optimiser_for(model, miniature.settings(f"optimiser.name={name}"), "32-true")
    early, late = model.roi_heads.box_head.fc7, model.roi_heads.mask_head[0][0]
    before = late.weight.clone()
    for layers in ([early], [early, late]):
        for weight in (weight for layer in layers for weight in layer.parameters()):
            weight.grad = torch.randn_like(weight)
        optimiser.step()
    assert not late.weight.equal(before)
