import numpy as np
import pytest
import torch

from pcb_inspection.models import WindowPairs
from pcb_inspection.simulation import training_window


@pytest.fixture
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def windows():
    """Simulated windows of the assembled model's size, with their labels."""
    rng = np.random.default_rng(7)
    return [training_window(rng, 128) for _ in range(40)]


@pytest.fixture(scope="session")
def pairs(windows):
    fields = ("color", "golden", "height_mm", "golden_height_mm")
    return WindowPairs(*(np.stack([getattr(window, field) for window in windows]) for field in fields))
