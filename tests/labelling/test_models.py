import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rgbz.errors import UserError
from rgbz.formats.pixels import load_sample
from rgbz.labelling import hub
from rgbz.labelling.monocular import DepthEstimator, distances
from rgbz.labelling.sam import Segmenter, mask_within
from rgbz.labelling.settings import LabelSettings
from tests.formats.miniature import read
from tests.labelling.tiny_models import save_depth_anything, save_sam

RGB = np.random.default_rng(0).integers(0, 256, (48, 80, 3), np.uint8)


@pytest.fixture(scope="module")
def sam(tmp_path_factory):
    return save_sam(tmp_path_factory.mktemp("sam"))


@given(st.integers(0, 60), st.integers(0, 30), st.integers(1, 40), st.integers(1, 30))
def test_a_boxs_window_is_what_enlarging_the_whole_map_would_give(x, y, width, height):
    logits = np.random.default_rng(0).normal(size=(16, 16)).astype(np.float32)
    whole = torch.nn.functional.interpolate(
        torch.from_numpy(logits)[None, None], (60, 100), mode="bilinear"
    )[0, 0].numpy()
    inside = np.zeros((60, 100), bool)
    inside[y : y + height, x : x + width] = True
    mask = mask_within(np.array([x, y, x + width, y + height]), logits, (60, 100)).array()
    clear = abs(whole) > 0.1  # OpenCV may round positions to a 32nd of a pixel
    assert np.array_equal(mask[clear], ((whole > 0) & inside)[clear])


def test_many_boxes_give_what_transformers_own_pipeline_gives(sam):
    import transformers

    boxes = np.array([[2.0 * i, i, 40 + 3 * i, 30 + i] for i in range(11)])
    found = Segmenter(LabelSettings(using="boxes", model=str(sam), precision="32"))(RGB, boxes)
    processor = transformers.Sam2Processor(transformers.Sam2ImageProcessor.from_pretrained(sam))
    inputs = processor(images=RGB, input_boxes=[boxes.tolist()], return_tensors="pt")
    with torch.no_grad():
        output = transformers.Sam2Model.from_pretrained(sam)(**inputs, multimask_output=False)
    (theirs,) = processor.post_process_masks(output.pred_masks, inputs["original_sizes"])
    assert [score for _, score in found] == pytest.approx(output.iou_scores.ravel().tolist())
    for (mask, _), (x0, y0, x1, y1), their in zip(found, boxes.astype(int), theirs, strict=True):
        assert (mask.array() == their[0].numpy())[y0:y1, x0:x1].mean() > 0.98


def test_inverse_depth_becomes_distance_with_the_sky_missing():
    assert distances(np.array([[8, 4, 1, 0.001, 0]])).tolist() == [[0.5, 1, 4, 0, 0]]
    assert not distances(np.zeros((2, 2))).any()


@pytest.mark.parametrize("kind", ["relative", "metric"])
def test_depth_runs_the_way_that_the_model_says_and_keeps_its_precision(tmp_path, kind):
    from PIL import Image

    folder = str(save_depth_anything(tmp_path, depth_estimation_type=kind, max_depth=20))
    depth = DepthEstimator(LabelSettings(using="monocular", model=folder))(RGB)
    pipeline = pytest.importorskip("transformers").pipeline(
        "depth-estimation", folder, device="cpu"
    )
    raw = pipeline(Image.fromarray(RGB))["predicted_depth"].numpy()
    assert depth == pytest.approx(raw if kind == "metric" else np.median(raw) / raw, rel=1e-4)
    assert len(np.unique(depth)) > 1000


def test_a_model_of_another_kind_is_refused(sam):
    with pytest.raises(UserError, match="does not load as AutoModelForDepthEstimation"):
        DepthEstimator(LabelSettings(using="monocular", model=str(sam)))


def test_missing_weights_are_never_made_up(tmp_path):
    from safetensors.torch import load_file, save_file

    file = save_sam(tmp_path) / "model.safetensors"
    kept = {k: v.clone() for k, v in load_file(file).items() if "iou_token" not in k}
    save_file(kept, file, {"format": "pt"})
    with pytest.raises(UserError, match=r"no weights for mask_decoder\.iou_token"):
        hub.load(str(tmp_path), "Sam2Model")


def test_a_downloaded_model_needs_no_network_and_a_half_downloaded_one_does(
    sam, tmp_path, monkeypatch
):
    def offline(name, allow_patterns, local_files_only=False):
        if not local_files_only:
            raise ConnectionError
        return {"maker/whole": sam, "maker/half": tmp_path}[name]

    monkeypatch.setattr(hub, "snapshot_download", offline)
    assert type(hub.load("maker/whole", "Sam2Model")[0]).__name__ == "Sam2Model"
    with pytest.raises(UserError, match="maker/half is not a folder, and could not be downloaded"):
        hub.load("maker/half", "Sam2Model")


def test_sam_recovers_a_real_balloon(real_data):
    pytest.importorskip("transformers")
    record = read(real_data / "balloon").split("train")[3]
    segment = Segmenter(LabelSettings(using="boxes"))
    mask, _ = segment(load_sample(record).rgb, record.instances.boxes)[0]
    made, true = mask.array(), record.instances.masks[0].array()
    assert (made & true).sum() / (made | true).sum() > 0.9
