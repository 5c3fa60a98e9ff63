import csv
import os
import pickle
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import SimilarityTransform

from pipeline.errors import InputError
from pipeline.faces import mobilenet
from pipeline.faces.alignment import fit_similarity, template
from pipeline.faces.checkpoints import read_state_dict
from pipeline.faces.choice import PUBLISHED, DetectorChoice
from pipeline.video.selection import Selection
from pipeline.video.source import Source
from tests.support import ffmpeg_frames


def test_retinaface_agrees_with_its_authors_implementation(shared, retinaface):
    with (shared / "weights" / "reference-detections.csv").open() as file:
        _, *references = csv.reader(file)
    assert len(references) == 48
    assert retinaface.identity() == PUBLISHED["retinaface"]
    for clip, frame, score, *points in references:
        picture = dict(Source(shared / "clips" / clip).open().pictures(Selection(20)))[int(frame)]
        best = retinaface.load().detect(picture.rgb())[0]
        assert np.append(best.box, best.landmarks) == pytest.approx(np.array(points, float), abs=1)
        assert best.score == pytest.approx(float(score), abs=0.01)


@pytest.mark.parametrize("name", ["retinaface", "mtcnn"])
@pytest.mark.parametrize("faces", [0, 1, 3])
def test_no_face_one_and_several(shared, retinaface, name, faces):
    frame = ffmpeg_frames(shared / "clips/grid/bbaf2n.mpg", 180, 144)[0]
    image = np.hstack([frame] * faces + [np.zeros_like(frame)])
    found = (retinaface if name == "retinaface" else DetectorChoice("mtcnn")).load().detect(image)
    assert sorted(int(face.centre[0] // 180) for face in found) == list(range(faces))


def test_resnet50_boxes_match_its_own_packages_decoding(tmp_path):
    """With random weights, packed as the published ones are."""
    network = pytest.importorskip("retinaface.network")
    from retinaface.box_utils import decode, decode_landm
    from retinaface.prior_box import priorbox

    torch.manual_seed(0)
    reference = network.RetinaFace(
        "Resnet50", False, 256, {"layer2": 1, "layer3": 2, "layer4": 3}, 256
    ).eval()
    for head in (*reference.ClassHead, *reference.BboxHead):
        head.conv1x1.weight.data *= 0.1  # keeps scores apart and boxes finite
    torch.save(reference.state_dict(), tmp_path / "r50.pth")
    with zipfile.ZipFile(tmp_path / "r50.zip", "w") as archive:
        archive.write(tmp_path / "r50.pth", "r50.pth")
    image = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)

    best = DetectorChoice("retinaface_r50", tmp_path / "r50.zip").load().detect(image)[0]

    normalised = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        boxes, logits, points = (
            x[0] for x in reference(torch.tensor(normalised).float().permute(2, 0, 1)[None])
        )
    priors = priorbox([[16, 32], [64, 128], [256, 512]], [8, 16, 32], False, (96, 96))
    top = logits.softmax(1)[:, 1].argmax()
    assert best.box == pytest.approx(96 * decode(boxes, priors, [0.1, 0.2])[top].numpy(), abs=0.05)
    assert best.landmarks.ravel() == pytest.approx(
        96 * decode_landm(points, priors, [0.1, 0.2])[top].numpy(), abs=0.05
    )


@pytest.mark.parametrize("content", [b"", b"<html>404</html>"])
def test_wrong_weights_are_named(tmp_path, content):
    (tmp_path / "w.pth").write_bytes(content)
    with pytest.raises(InputError, match=r"retinaface cannot be loaded from .*w\.pth.*faces\.weights"):
        DetectorChoice("retinaface", tmp_path / "w.pth").load()


@pytest.mark.parametrize("zipped", [True, False])
def test_checkpoints_load_in_both_of_torchs_formats(tmp_path, zipped):
    state = torch.nn.BatchNorm2d(3).state_dict() | {"turned": torch.rand(3, 4)[1:].T}
    torch.save(state, tmp_path / "w.pth", _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(read_state_dict((tmp_path / "w.pth").read_bytes()), state, rtol=0, atol=0)


def test_the_published_weights_convert_on_a_machine_that_has_no_cache(retinaface, tmp_path, monkeypatch):
    monkeypatch.setattr(mobilenet, "user_cache_path", lambda *_, **__: tmp_path)
    assert mobilenet.load(retinaface.weights).detect(np.zeros((64, 64, 3), np.uint8)) == []
    assert list(tmp_path.glob("*.graph"))


@pytest.mark.parametrize("form", ["zip", "old", "pickle"])
def test_code_in_a_checkpoint_is_refused(tmp_path, form):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = tmp_path / "w.pth"
    if form == "pickle":
        path.write_bytes(pickle.dumps(MakesFolder()))
    else:
        torch.save({"weight": MakesFolder()}, path, _use_new_zipfile_serialization=form == "zip")
    with pytest.raises(InputError, match="UnpicklingError"):
        DetectorChoice("retinaface", path).load()
    assert not (tmp_path / "ran").exists()


@given(st.integers(0, 10_000))
def test_alignment_is_the_least_squares_similarity(seed):
    random = np.random.default_rng(seed)
    pose = SimilarityTransform(
        scale=random.uniform(0.1, 5), rotation=random.uniform(-3, 3), translation=random.normal(0, 500, 2)
    )
    landmarks = pose(template(320, 1.3) + random.normal(0, 8, (5, 2)))
    expected = SimilarityTransform.from_estimate(landmarks, template(320, 1.3)).params
    assert fit_similarity(landmarks, template(320, 1.3)) == pytest.approx(expected, abs=1e-6)
