"""One ONNX graph from a photo to its detections.

The network is traced from stock torchvision's, which is written to be traced. Around it goes what
rgbz does with Pillow, NumPy and OpenCV, in tensor operations whose sizes stay free.
"""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.detection.roi_heads import maskrcnn_inference

from rgbz.checkpoint import Checkpoint
from rgbz.data.settings import Preprocessing
from rgbz.export.stock import card, stock_model
from rgbz.extras import require
from rgbz.files import replacing

_OPSET = 18
_ONE = 2**22  # in Pillow's fixed-point weights
_AXES = {
    "image": {0: "height", 1: "width"},
    "depth": {0: "depth_height", 1: "depth_width"},
    **{name: {0: "objects"} for name in ("boxes", "labels", "scores")},
    "masks": {0: "objects", 1: "mask_height", 2: "mask_width"},
}
# Put in front of the traced graph, since torch cannot trace an input that may be left out.
_OPTIONAL_THRESHOLD = """
opening (optional(float) threshold) => (float least) {
    is_given = OptionalHasElement(threshold)
    least = If(is_given) <
        then_branch = given () => (float chosen) { chosen = OptionalGetElement(threshold) },
        else_branch = usual () => (float tuned) { tuned = Constant<value_float = TUNED>() }
    >
}
"""


def write_onnx(checkpoint: Checkpoint, path: Path) -> list[Path]:
    onnx = require("onnx", extra="onnx")
    side = checkpoint.preprocessing.size
    example = {"image": torch.zeros(side, side, 3, dtype=torch.uint8), "least": torch.zeros(())}
    if checkpoint.preprocessing.channels == "rgbz":
        example["depth"] = torch.ones(side, side)
    outputs = ["boxes", "labels", "scores", "masks"]
    traced: Any = io.BytesIO()
    with warnings.catch_warnings(
        action="ignore"
    ):  # the tracer remarks on each of torchvision's ifs
        torch.onnx.export(
            _Whole(checkpoint).eval(),
            tuple(example.values()),
            traced,
            dynamo=False,  # torch.export cannot follow torchvision's detectors
            opset_version=_OPSET,
            input_names=list(example),
            output_names=outputs,
            dynamic_axes={name: _AXES[name] for name in [*example, *outputs] if name in _AXES},
        )
    model = onnx.load_from_string(traced.getvalue())
    opening = onnx.parser.parse_graph(
        _OPTIONAL_THRESHOLD.replace("TUNED", f"{checkpoint.threshold:.9e}")
    )
    del model.graph.input[1]
    model.graph.input.extend(opening.input)
    for node in reversed(opening.node):
        model.graph.node.insert(0, node)
    told = {key: value for key, value in card(checkpoint).items() if key != "preprocessing"}
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in told.items()})
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
    return [path]


class _Whole(nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.model = stock_model(checkpoint)
        self.preprocessing = checkpoint.preprocessing
        self.masked = bool(checkpoint.architecture.masked)

    def forward(
        self, image: Tensor, least: Tensor, depth: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """uint8 [H, W, 3] and metres [h, w] to boxes, labels from 0, scores and masks [N, H, W]."""
        original = torch._shape_as_tensor(image)[:2]
        shape = original.double() * self.preprocessing.size / original.max() + 0.5
        shape = shape.long().clamp(min=1)
        pixels = _bilinear(image, shape).permute(2, 0, 1).float() / 255
        if depth is not None:
            pixels = torch.cat([pixels, _encoded(_nearest(depth, shape), self.preprocessing)[None]])

        model, heads = self.model, self.model.roi_heads
        images, _ = model.transform([pixels])
        features, sizes = model.backbone(images.tensors), images.image_sizes
        proposals, _ = model.rpn(images, features)
        scored = heads.box_predictor(heads.box_head(heads.box_roi_pool(features, proposals, sizes)))
        (rois,), (scores,), (labels,) = heads.postprocess_detections(*scored, proposals, sizes)
        sure = (scores >= least).nonzero()[:, 0]
        rois, scores, labels = rois[sure], scores[sure], labels[sure]
        corner = original.flip(0).repeat(2).float()
        boxes = torch.minimum(rois * (corner / shape.flip(0).repeat(2)), corner)
        if not self.masked:
            return boxes, labels - 1, scores, torch.zeros(boxes.shape[0], 0, 0, dtype=torch.bool)

        # A spare RoI, never pasted, keeps the mask head from meeting an empty batch.
        pooled = heads.mask_roi_pool(features, [torch.cat([rois, torch.ones(1, 4)])], sizes)
        logits = heads.mask_predictor(heads.mask_head(pooled))
        (grids,) = maskrcnn_inference(logits, [torch.cat([labels, torch.zeros(1).long()])])
        return boxes, labels - 1, scores, torch.jit.script(_pasted)(grids[:, 0], boxes, original)


def _bilinear(image: Tensor, shape: Tensor) -> Tensor:
    """Pillow's antialiased resize of uint8 [H, W, 3], in its own arithmetic.

    ONNX's Resize is a shade off in a few pixels, which is enough to swap close detections. This is
    exact, except for very tall images, whose two passes some Pillows take in the other order.
    """
    for length in (shape[1], shape[0]):
        image = image.transpose(0, 1)
        before = torch._shape_as_tensor(image)[:1]  # the exporter divides scalars in float32
        step = before.double() / length
        reach = step.clamp(min=1)
        centres = (_count(length)[:, None] + 0.5) * step
        taps = (centres - reach + 0.5).floor() + _count((2 * reach).long()[0] + 1)
        weights = (1 - (taps - centres + 0.5).abs() / reach).clamp(min=0)
        weights = weights * ((taps >= 0) & (taps < before))
        weights = (weights / weights.sum(1, keepdim=True) * _ONE + 0.5).int()
        rows = image.flatten(1)[taps.long().clamp(min=0).minimum(before - 1)]
        summed = weights[:, None] @ rows.int() + _ONE // 2
        image = summed.div(_ONE, rounding_mode="trunc").byte().view(summed.shape[0], -1, 3)
    return image


def _nearest(depth: Tensor, shape: Tensor) -> Tensor:
    """Pillow's nearest-pixel resize. It adds up its steps, and their rounding settles ties."""
    steps = torch._shape_as_tensor(depth).double() / shape
    for axis in (0, 1):
        strides = (_count(shape[axis]).clamp(max=1) + 1) / 2 * steps[axis]
        depth = depth.index_select(axis, strides.cumsum(0).long())
    return depth


def _count(length: Any) -> Tensor:
    """0, 1, 2... in float64, up to a length that is a tensor, and so stays free in the trace."""
    return torch.arange(length).double()


def _encoded(depth: Tensor, preprocessing: Preprocessing) -> Tensor:
    """As `encode_depth`, with NaN and infinity missing too."""
    known = (depth > 0) & (depth < torch.inf)
    if preprocessing.depth_range is not None:
        near, far = preprocessing.depth_range
        return ((far - depth) / (far - near)).clamp(0, 1).where(known, 0)
    ordered, count = depth.where(known, torch.inf).flatten().sort().values, known.sum()
    median = (ordered[(count - 1).clamp(min=0) // 2] + ordered[count // 2]) / 2
    nearness = (median / (median + depth)).where(known, 0)
    mean = nearness.double().mean().float()
    return 2 * (nearness - mean) if preprocessing.depth_centred else nearness


def _pasted(grids: Tensor, boxes: Tensor, size: Tensor) -> Tensor:
    """As `paste`, to bool [N, H, W]. torchvision's own would hold every mask as floats, twice."""
    grids = F.pad(grids, [1, 1, 1, 1])
    cells = grids.size(1)
    centre = (boxes[:, 2:] + boxes[:, :2]) / 2
    half = (boxes[:, 2:] - boxes[:, :2]) / 2 * (cells / (cells - 2))
    first, last = (centre - half).long(), (centre + half).long()
    step = cells / (last - first + 1).float()
    masks = [torch.zeros(0, int(size[0]), int(size[1]), dtype=torch.bool)]
    for i in range(boxes.size(0)):
        down = _blend(first[i, 1], step[i, 1], size[0], cells)
        across = _blend(first[i, 0], step[i, 0], size[1], cells)
        masks.append((down @ grids[i] @ across.T > 0.5)[None])
    return torch.cat(masks)


def _blend(first: Tensor, step: Tensor, pixels: Tensor, cells: int) -> Tensor:
    """Bilinear weights [pixels, cells] along one axis, for a grid that starts at pixel `first`."""
    at = ((torch.arange(int(pixels)) - first).float() + 0.5) * step - 0.5
    return (1 - (at[:, None] - torch.arange(cells).float()).abs()).clamp(min=0)
