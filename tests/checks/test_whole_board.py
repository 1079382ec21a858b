"""What changes everywhere at once, and so differs from the golden at no place in particular."""

import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, Recipe


@pytest.fixture(scope="module")
def good(sim):
    return sim.board(1, rotation_deg=0, offset_mm=(0, 0)).capture


def warped(sim, capture, bow_mm=0.0, twist_mm=0.0):
    """A sag along x, and the lift of one corner off the plane of the others."""
    rows, columns = capture.depth_m.shape
    x, y = (
        np.linspace(-field, field, count) / side
        for field, count, side in zip(sim.camera.field_mm, (columns, rows), sim.board_size_mm, strict=True)
    )
    return Capture(capture.color, capture.depth_m + (bow_mm * x**2 + twist_mm / 4 * x * y[:, None]) / 1000)


@pytest.mark.parametrize(("bow_mm", "twist_mm", "word"), [(1, 0, "bowed"), (-2.5, 0, "bowed"), (0, 1.5, "twisted")])
def test_warp_is_measured(sim, inspector, good, bow_mm, twist_mm, word):
    (defect,) = inspector.inspect(warped(sim, good, bow_mm, twist_mm)).defects
    percent = 100 * (abs(bow_mm) / sim.board_size_mm[0] + twist_mm / 2 / np.hypot(*sim.board_size_mm))
    assert (defect.label, defect.note.split()[0], defect.note[-10:]) == ("warp", word, "limit 0.75")
    assert float(defect.note.split()[2].rstrip("%,")) == pytest.approx(percent, abs=0.25)


def test_the_limit_on_warp_can_be_edited(sim, recipe, inspector, good, tmp_path):
    assert inspector.inspect(warped(sim, good, 0.1)).verdict == "pass"
    recipe.with_settings(warp_percent=5).save(tmp_path)
    lenient = Recipe.load(tmp_path)
    assert lenient.id != recipe.id
    assert Inspector(lenient).inspect(warped(sim, good, 1)).verdict == "pass"


@pytest.mark.parametrize(
    ("board_gains", "belt_gains", "verdict"),
    [
        ((0.6, 0.8, 1), (1, 1, 1), "fail"),
        ((0.8, 0.9, 1), (1, 1, 1), "fail"),
        ((0.78, 0.9, 1), (0.78, 0.9, 1), "pass"),
        ((1, 1, 1), (0.7, 0.9, 1.1), "pass"),
    ],
    ids=["browned", "tanned", "another lamp", "another belt"],
)
def test_a_cast_is_a_defect_only_if_the_belt_does_not_share_it(inspector, good, board_gains, belt_gains, verdict):
    on_belt = np.kron(good.depth_m > 0.201, np.ones((2, 2), bool))[..., None]
    color = (good.color * np.where(on_belt, belt_gains, board_gains)).round().clip(0, 255).astype(np.uint8)
    assert inspector.inspect(Capture(color, good.depth_m)).verdict == verdict
