import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import MultiScaleRoIAlign

from rgbz.model.pyramid import Pyramid


@given(st.integers(0, 2**31), st.sampled_from([7, 14]))
def test_roi_align_and_its_gradient_are_torchvisions_on_every_level(seed, side):
    torch.manual_seed(seed)
    maps = [torch.randn(2, 3, 128 >> n, 160 >> n, requires_grad=True) for n in range(5)]
    corners = torch.rand(12, 2) * torch.tensor([640, 512]) - 8
    boxes = torch.cat(
        [corners, corners + 2 ** (torch.rand(12, 1) * 11 - 1) * (1 + torch.rand(12, 2))], 1
    )
    pooler = MultiScaleRoIAlign(list("0123"), side, sampling_ratio=2)
    expected = pooler(dict(zip("01234", maps, strict=True)), list(boxes.split(6)), [(512, 640)] * 2)
    ours = Pyramid(maps).align(torch.arange(12) // 6, boxes, side).permute(0, 3, 1, 2)
    torch.testing.assert_close(ours, expected, atol=2e-4, rtol=0)

    slope = torch.randn_like(expected)
    pair = (
        torch.autograd.grad(out, maps, slope, materialize_grads=True) for out in (ours, expected)
    )
    torch.testing.assert_close(*pair, atol=1e-3, rtol=0)
