import pytest
import timm
import torch
from safetensors.torch import save_file
from torchvision.models.detection import maskrcnn_resnet50_fpn

from rgbz.checkpoint import Checkpoint
from rgbz.data.settings import Preprocessing
from rgbz.errors import UserError
from rgbz.model import pretrained
from rgbz.model.conversion import to_torchvision
from rgbz.model.initial import initial_model, read_weights
from tests import miniature

BATCH = miniature.batch([miniature.sample(64, 96, 2)])


def start(file, init="imagenet", overrides=(), **architecture):
    torch.manual_seed(0)
    settings = miniature.settings(f"init={init}", *overrides).init
    return initial_model(miniature.architecture(**architecture), read_weights(file), settings)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Random ResNets, in files laid out as timm's and DETR's are."""
    folder = tmp_path_factory.mktemp("weights")
    nets = {n: timm.create_model(n, zero_init_last=False).eval() for n in ("resnet18", "resnet50")}
    for name, net in nets.items():
        save_file(net.state_dict(), folder / f"{name}.safetensors")
    detr = {
        f"model.backbone.conv_encoder.model.{name}": value
        for name, value in nets["resnet18"].state_dict().items()
        if not name.startswith("fc.") and "num_batches" not in name
    }
    save_file(
        {**detr, "class_labels_classifier.bias": torch.zeros(92)}, folder / "detr.safetensors"
    )
    return folder, nets


@pytest.mark.parametrize("file", ["resnet18", "detr"])
def test_the_backbone_computes_what_the_published_one_does(published, file):
    folder, nets = published
    model, new = start(folder / f"{file}.safetensors")
    expected = nets["resnet18"].forward_features(BATCH.pixels)
    torch.testing.assert_close(model.eval().backbone.stages(BATCH.pixels)["layer4"], expected)
    assert new == ["fpn, rpn and RoI heads"]


def test_a_four_channel_model_starts_as_exactly_its_colour_twin(published):
    results = []
    for channels in ("rgb", "rgbz"):
        model, _ = start(published[0] / "resnet18.safetensors", channels=channels, recipe="tuned")
        batch = miniature.batch([miniature.sample(64, 96, 2)], channels)
        model.eval()
        results.append((model.losses(batch), model.predict(batch)[0]))
    (losses, found), (depth_losses, depth_found) = results
    assert batch.pixels[:, 3].min() > 0
    assert losses == depth_losses
    assert len(found) > 0
    assert (found.boxes == depth_found.boxes).all()
    assert found.masks == depth_found.masks


def test_resnet101_from_resnet50_is_resnet50_and_its_extra_blocks_can_learn(published):
    folder, nets = published
    model, _ = start(folder / "resnet50.safetensors", "r50", resnet="resnet101")
    output = model.eval().backbone.stages(BATCH.pixels)["layer4"]
    expected = nets["resnet50"].forward_features(BATCH.pixels)
    torch.testing.assert_close(output, expected, rtol=1e-3, atol=1e-4 * expected.max().item())
    output.sum().backward()
    assert model.backbone.body.layer3[22].conv3.weight.grad.any()


def test_torchvisions_coco_file_loads_under_its_old_names_with_no_epsilon(tmp_path):
    stock = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None).state_dict()
    old = {}
    for name, value in stock.items():
        for n in range(4):
            name = name.replace(f"_blocks.{n}.0.", f"_blocks.{n}.")
            name = name.replace(f"mask_head.{n}.0.", f"mask_head.mask_fcn{n + 1}.")
        old[name.replace("rpn.head.conv.0.0.", "rpn.head.conv.")] = value
    torch.save(old, tmp_path / "coco.pth")
    model, new = start(tmp_path / "coco.pth", "coco", resnet="resnet50", channels="rgbz")
    assert new == ["depth filter (zero)", "class, box and mask predictors"]
    assert model.architecture.norm_eps == model.backbone.body.bn1.eps == 0
    ours = to_torchvision(model.state_dict())
    ours["backbone.body.conv1.weight"] = ours["backbone.body.conv1.weight"][:, :3]
    differ = {name.split(".")[-2] for name in ours if not ours[name].equal(stock[name])}
    assert differ == {"cls_score", "bbox_pred", "mask_fcn_logits"}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    model, file = miniature.model("rgbz", seed=5), tmp_path_factory.mktemp("run") / "best.ckpt"
    seen = Preprocessing(channels="rgbz", size=64)
    Checkpoint(
        architecture=model.architecture, preprocessing=seen, state_dict=model.state_dict()
    ).save(file)
    return file, model.state_dict()


def test_a_checkpoint_of_the_same_classes_is_taken_whole(checkpoint):
    model, new = start(checkpoint[0], channels="rgbz", masked=())
    assert new == []
    assert all(value.equal(checkpoint[1][name]) for name, value in model.state_dict().items())
    assert model.architecture.masked == miniature.CLASSES


def test_a_whole_detector_keeps_its_width_whatever_the_recipe(checkpoint):
    narrow = miniature.architecture("rgbz", "tuned")
    init = miniature.settings().init
    model, new = initial_model(narrow, read_weights(checkpoint[0]), init)
    assert (narrow.recipe.width, model.architecture.recipe.width, new) == (96, 256, [])
    assert model.architecture.recipe.rois == narrow.recipe.rois


def test_other_classes_of_the_same_number_get_new_predictors(checkpoint):
    model, new = start(checkpoint[0], channels="rgbz", classes=("disc", "ring"), masked=())
    assert new == ["class, box and mask predictors"]
    assert model.architecture.masked == ()


def test_the_same_classes_in_another_order_give_the_same_detections(checkpoint):
    batch = miniature.batch([miniature.sample(64, 64, 2)], "rgbz")
    first, second = (
        start(checkpoint[0], channels="rgbz", recipe="tuned", classes=order)[0]
        .eval()
        .predict(batch)[0]
        for order in (("square", "disc"), ("disc", "square"))
    )
    assert set(first.names[:20]) | set(first.names[-20:]) == {"square", "disc"}
    assert first.names[:20] == second.names[:20]
    assert first.masks[:20] == second.masks[:20]


@pytest.mark.parametrize(
    ("wanted", "fault"),
    [
        ({"channels": "rgb"}, "the model has no backbone.depth_filter"),
        ({"channels": "rgbz", "resnet": "resnet34"}, "it lacks backbone.body.layer1.2"),
        ({"channels": "rgbz", "resnet": "resnet50"}, "size mismatch for backbone.body.layer1"),
    ],
)
def test_any_other_mismatch_is_refused(checkpoint, wanted, fault):
    with pytest.raises(UserError, match=fault):
        start(checkpoint[0], **wanted)


def test_a_random_stem_keeps_none_of_the_published_filters(published):
    folder, nets = published
    model, _ = start(
        folder / "resnet18.safetensors", overrides=["init.random_stem=true"], channels="rgbz"
    )
    assert not model.backbone.body.conv1.weight.equal(nets["resnet18"].conv1.weight)
    assert model.backbone.depth_filter.std() > 0.01


def test_weights_that_cannot_be_had_are_never_substituted(monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(pretrained, "_download", refuse)
    with pytest.raises(UserError, match=r"timm/resnet101.a1_in1k.*init=r50.*init=random"):
        pretrained.locate(miniature.settings().init, "resnet101")
    with pytest.raises(UserError, match="init=coco has no weights for resnet18"):
        pretrained.locate(miniature.settings("init=coco").init, "resnet18")
