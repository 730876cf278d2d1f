import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from rgbz.data.batching import encode_depth
from rgbz.data.frames import fitted
from rgbz.data.settings import Preprocessing
from rgbz.detector import Detector
from rgbz.export.graph import _bilinear, _encoded, _nearest, write_onnx
from tests.export import examples
from tests.export.checkpoints import THRESHOLD, assert_same, checkpoint, scene

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def export(folder, **keys):
    made = checkpoint(**keys)
    write_onnx(made, folder / "model.onnx")
    return Detector(made, "cpu", "32"), onnxruntime.InferenceSession(folder / "model.onnx")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("onnx")


@pytest.fixture(scope="module")
def with_depth(folder):
    return export(folder, channels="rgbz", masked=("disc",))


def inputs(rgb, metres, threshold):
    least = np.array(threshold, np.float32)
    return {"image": rgb, "depth": metres.astype(np.float32), "threshold": least}


def test_the_manuals_onnx_lines_find_what_rgbz_finds(folder, with_depth, capfd):
    (code,) = examples.blocks("onnx")
    names = examples.run(code, folder, *scene(200, 130))
    found = with_depth[0].predict(folder / "photo.jpg", folder / "depth.png")
    assert 0 < len(found) < 5
    assert_same(found, *(names[key] for key in ("boxes", "labels", "scores", "masks")))
    assert names["names"] == found.names
    assert names["card"]["threshold"] == THRESHOLD
    assert not capfd.readouterr().err


def test_the_export_is_one_valid_file(folder, with_depth):
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    assert [file.name for file in folder.glob("model*")] == ["model.onnx"]


@pytest.mark.parametrize(
    ("height", "width"), [(64, 64), (35, 8), (8, 69), (3, 300), (333, 500), (161, 97), (63, 65)]
)
def test_onnx_takes_an_image_of_any_size(with_depth, height, width):
    detector, session = with_depth
    rgb, depth = scene(height, width)
    found = detector.predict(rgb, depth, threshold=0)
    assert_same(found, *session.run(None, inputs(rgb, depth / 1000, 0)))


def test_an_image_with_nothing_to_find_gives_empty_arrays(with_depth):
    rgb, depth = scene(40, 90)
    found = with_depth[1].run(None, inputs(rgb, depth / 1000, 1))
    assert [part.shape for part in found] == [(0, 4), (0,), (0,), (0, 40, 90)]


def test_a_model_with_no_candidate_at_all_gives_empty_arrays(tmp_path):
    made = checkpoint()
    made.state_dict["roi_heads.box_predictor.cls_score.bias"][0] = 100
    write_onnx(made, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    found = session.run(None, {"image": scene(40, 90)[0], "threshold": np.array(0, np.float32)})
    assert [part.shape for part in found] == [(0, 4), (0,), (0,), (0, 40, 90)]


@pytest.mark.parametrize("missing", [0, np.nan, np.inf, -1])
def test_depth_that_is_all_missing_is_no_depth(with_depth, missing):
    detector, session = with_depth
    rgb = scene(50, 70)[0]
    with pytest.warns(match="given none"):
        found = detector.predict(rgb, threshold=0)
    assert_same(found, *session.run(None, inputs(rgb, np.full((1, 1), missing), 0)))


def test_a_model_of_boxes_alone_and_a_fixed_depth_range_exports(tmp_path):
    detector, session = export(tmp_path, channels="rgbz", masked=(), depth_range=(1.0, 2.5))
    rgb, depth = scene(90, 120)
    outputs = session.run(None, inputs(rgb, depth / 1000, 0))
    assert outputs[3].shape == (5, 0, 0)
    assert_same(detector.predict(rgb, depth, threshold=0), *outputs)


@given(*[st.integers(1, 700)] * 2, *[st.integers(1, 320)] * 2, st.booleans())
def test_depth_is_resized_and_encoded_as_in_training(height, width, rows, columns, centred):
    how = Preprocessing(channels="rgbz", size=64, depth_centred=centred)
    depth = np.random.default_rng(0).uniform(-1, 9, (height, width)).clip(0).astype(np.float32)
    small = np.asarray(Image.fromarray(depth).resize((columns, rows), Image.Resampling.NEAREST))
    ours = _encoded(_nearest(torch.from_numpy(depth), torch.tensor([rows, columns])), how)
    np.testing.assert_allclose(ours.numpy(), encode_depth(small, how), atol=1e-6)


@given(st.integers(8, 300), st.floats(0.6, 5), st.integers(32, 100))
def test_colour_is_resized_to_the_bit_as_in_training(height, aspect, side):
    width = round(height * aspect)
    rows, columns = fitted((height, width), side)
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    small = Image.fromarray(rgb).resize((columns, rows), Image.Resampling.BILINEAR)
    ours = _bilinear(torch.from_numpy(rgb), torch.tensor([rows, columns]))
    np.testing.assert_array_equal(ours.numpy(), small)
