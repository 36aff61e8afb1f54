"""GPUs that cannot be used. torch's own words are simulated, for these tests run without a card."""

import pytest
import torch

from storyforest_models import ModelError
from storyforest_models.devices import choose_device


@pytest.fixture
def card(monkeypatch):
    """A card that torch lists. Computing on it raises its `fault`, if it has one."""
    ones = torch.ones

    def on_the_card(size, device):
        if on_the_card.fault:
            raise on_the_card.fault
        return ones(size)

    on_the_card.fault = None
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", on_the_card)
    return on_the_card


def test_a_card_is_taken_only_if_torch_has_code_for_it(card, caplog):
    assert [choose_device(device) for device in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]
    card.fault = RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore.")
    assert choose_device("auto") == "cpu" and "no kernel image" in caplog.text
    with pytest.raises(ModelError, match=r"no kernel image .* device\)\. Install a torch"):
        choose_device("cuda")
