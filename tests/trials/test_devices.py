import pytest
import torch

from search_spaces.errors import UserError
from trials import devices
from trials.devices import choose_device


@pytest.fixture
def machine(monkeypatch):
    def pretend(gpus, card, built_for_cuda):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(devices, "_has_card", lambda: card)
        monkeypatch.setattr(torch.version, "cuda", "13.0" if built_for_cuda else None)

    return pretend


@pytest.mark.parametrize(
    ("state", "name", "expected"),
    [
        ((0, False, True), "auto", "cpu"),
        ((0, False, False), "auto", "cpu"),
        ((0, True, False), "cpu", "cpu"),
        ((2, True, True), "auto", "cuda"),
        ((2, True, True), "cuda:1", "cuda:1"),
    ],
)
def test_the_device_is_found(machine, state, name, expected):
    machine(*state)
    assert str(choose_device(name)) == expected


@pytest.mark.parametrize(
    ("state", "name", "message"),
    [
        ((0, True, False), "auto", "built without CUDA.*--device cpu"),
        ((0, False, True), "cuda", "finds no GPU"),
        ((2, True, True), "cuda:2", "numbered 0 to 1"),
        ((0, False, True), "gpu", "expected auto, cpu"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_explained(machine, state, name, message):
    machine(*state)
    with pytest.raises(UserError, match=message):
        choose_device(name)
