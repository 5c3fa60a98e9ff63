"""A card that the driver counts and torch cannot use. On a machine without one, any card is such."""

import pytest
import torch

from fakeline.pipeline.core import gpus
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.gpus import Gpu, find_device, survey, try_gpu, usable
from fakeline.pipeline.faces import choice
from fakeline.pipeline.faces.choice import DetectorChoice

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a working GPU")


@pytest.fixture(autouse=True)
def counted_cards(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    forget()
    yield
    forget()


def forget():
    for function in (find_device, survey, try_gpu):
        function.cache_clear()


def test_auto_says_what_to_install_before_it_takes_the_cpu(capsys):
    assert find_device("auto") in ("cpu", "mps")
    said = capsys.readouterr().err
    assert "Install" in said and "Going on without it" in said


def test_a_card_that_is_asked_for_is_an_error():
    with pytest.raises(InputError, match=r"set hardware\.device to cpu"):
        find_device("cuda:1")


@pytest.mark.slow
def test_a_long_run_is_not_left_to_the_cpu():
    cards = survey("auto")
    assert [card.device for card in cards] == ["cuda:0", "cuda:1"]
    with pytest.raises(InputError, match="Install"):
        usable(cards, cpu_will_do=False)


def test_a_card_that_is_too_old_gets_another_remedy_and_the_next_card_is_taken(monkeypatch):
    assert "CUDA 12.6" in gpus._broken(0, "CUDA error: no kernel image is available for execution").fault
    monkeypatch.setattr(gpus, "try_gpu", lambda n: Gpu(f"cuda:{n}", fault="Too old." * (n == 0)))
    assert find_device("auto") == "cuda:1"


def test_the_resnet_spreads_few_workers_over_the_cards_that_the_setting_allows(monkeypatch):
    monkeypatch.setattr(gpus, "try_gpu", lambda n: Gpu(f"cuda:{n}"))
    monkeypatch.setattr(choice, "survey", lambda wanted: list(map(gpus.try_gpu, gpus.candidates(wanted))))
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    counts = [DetectorChoice("retinaface_r50", device=d).workers(None) for d in ("auto", "cuda:1", "cpu")]
    assert counts == [8, 4, -1]
    assert DetectorChoice("retinaface").workers(None) == -1
    assert [find_device("auto", start) for start in (10, 11)] == ["cuda:0", "cuda:1"]
    assert [find_device(device, 10) for device in ("cuda:1", "cpu")] == ["cuda:1", "cpu"]


def test_the_resnets_weights_are_refused_with_the_wrong_hash(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "user_cache_path", lambda *_, **__: tmp_path)
    (tmp_path / choice.RESNET50.rpartition("/")[2]).write_text("other weights")
    with pytest.raises(InputError, match="wrong SHA-256"):
        choice.download("retinaface_r50")
