import pytest
import timm
import torch
from safetensors.torch import save_file
from torch.testing import assert_close

from fakeline import models
from tests.models.support import batch, count, shaken, small, total_loss

NAME = "test_efficientnet"


def store(folder, weights):
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize("inner", ["", NAME])
@pytest.mark.parametrize("name", ["famdnet", "spectranet", NAME])
def test_a_folder_supplies_every_weight_of_the_backbone(tmp_path, name, inner):
    source = shaken(timm.create_model(NAME))
    store(tmp_path / inner, source.state_dict())
    source.reset_classifier(0)
    assert_close(list(small(name, pretrained=tmp_path).pretrained_parameters()), list(source.parameters()))


def test_a_box_detector_takes_its_backbone_from_a_folder(tmp_path):
    source = shaken(timm.create_model(NAME))
    store(tmp_path, source.state_dict())
    model = small("yolo_efficientnet_b0", pretrained=str(tmp_path))
    assert_close(next(model.parameters()), source.conv_stem.weight)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(models.WeightsError, match=r"neither .*model\.safetensors"):
        small("famdnet", pretrained=tmp_path)


def test_a_file_that_lacks_one_tensor_is_refused(tmp_path):
    weights = timm.create_model(NAME).state_dict()
    del weights["conv_head.weight"]
    store(tmp_path, weights)
    with pytest.raises(models.WeightsError, match="conv_head"):
        small("famdnet", pretrained=tmp_path)


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "model.safetensors").write_text("<html>Not found</html>")
    with pytest.raises(models.WeightsError, match="does not hold the weights"):
        small("famdnet", pretrained=tmp_path)


def test_a_failed_download_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(models.WeightsError, match=f"Cannot download the weights of {NAME}"):
        small("spectranet", pretrained=True)


@pytest.mark.parametrize("name", ["yolov9_arc", "yolov5"])
def test_a_network_without_published_weights_does_not_pretend(name):
    with pytest.raises(models.WeightsError, match="from scratch"):
        small(name, pretrained=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "backbone", "size"),
    [
        ("famdnet", "efficientnet_b4.ra2_in1k", 17_548_616),
        ("fmsi", "vit_base_patch16_224.augreg2_in21k_ft_in1k", 85_798_656),
    ],
)
def test_published_weights_load_and_train(name, backbone, size):
    model = models.create(name, pretrained=True)
    published = timm.create_model(backbone, pretrained=True, num_classes=0)
    assert count(model.backbone) == size
    assert_close(model.backbone.state_dict(), published.state_dict(), rtol=0, atol=0)
    with torch.autocast("cpu", torch.bfloat16):
        loss = total_loss(model, *batch(model.input_size))
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.pretrained_parameters())
