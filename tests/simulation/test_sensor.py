import numpy as np
import pytest

from pcb_inspection.capture import Capture
from pcb_inspection.simulation import darkened, noisy
from pcb_inspection.simulation.chance import Chance
from pcb_inspection.simulation.sensor import DepthFaults, scan


@pytest.mark.parametrize(("side", "shadow"), [(1, range(60, 80)), (-1, range(20, 40))])
def test_a_shadow_falls_on_one_side_and_is_as_long_as_the_angle_says(side, shadow):
    height_mm = np.zeros((4, 100), np.float32)
    height_mm[:, 40:60] = 2.05
    measured = scan(height_mm, np.zeros_like(height_mm), 0.02, DepthFaults(0, 0.2 * side, 0), Chance(0))
    assert list(np.flatnonzero(np.isnan(measured[0]))) == list(shadow)


def test_only_shiny_solder_drops_out_and_noise_has_the_stated_size():
    gloss = np.zeros((200, 200), np.float32)
    gloss[100:] = 1
    measured = scan(np.zeros_like(gloss), gloss, 0.05, DepthFaults(0.01, 0, 0.1), Chance(0))
    assert measured[:100].std() == pytest.approx(0.01, rel=0.05)
    assert np.isnan(measured[100:]).mean() == pytest.approx(0.1, abs=0.03)


@pytest.fixture
def grey():
    depth_m = np.full((100, 100), 0.2, np.float32)
    depth_m[0, :2] = np.nan, 0
    return Capture(np.full((100, 100, 3), 120, np.uint8), depth_m, simulated=True)


def test_darkened_halves_the_colour_alone(grey):
    dark = darkened(grey)
    assert (dark.color == 60).all()
    assert dark.depth_m is grey.depth_m
    assert dark.simulated


def test_noisy_adds_the_stated_noise_and_leaves_invalid_depth_invalid(grey):
    rough = noisy(grey, seed=1)
    assert rough.color.mean() == pytest.approx(120, abs=0.3)
    assert rough.color.std() == pytest.approx(12, rel=0.03)
    assert rough.depth_m[1:].std() == pytest.approx(15e-6, rel=0.05)
    assert np.isnan(rough.depth_m[0, :2]).all()
    assert (grey.color == 120).all()
    assert noisy(Capture(grey.color), seed=1).depth_m is None
