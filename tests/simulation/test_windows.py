from collections import Counter

import cv2
import numpy as np
import pytest

from pcb_inspection.errors import InputError
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import HELD_OUT_PACKAGES, HELD_OUT_STYLE, STYLES, training_window
from pcb_inspection.simulation.catalogue import CATALOGUE, training_package
from pcb_inspection.simulation.chance import Chance
from pcb_inspection.simulation.styles import random_style

pytestmark = pytest.mark.slow

SIZE_PX = 128


@pytest.fixture(scope="module")
def windows():
    rng = np.random.default_rng(0)
    return [training_window(rng, SIZE_PX) for _ in range(400)]


def boxes_of(windows, label):
    """Each box's colour change and rise in mm."""
    for window in windows:
        for box, name in zip(window.boxes_xyxy.round().astype(int), window.labels, strict=True):
            if name == label:
                area = np.s_[box[1] : box[3], box[0] : box[2]]
                color = cv2.absdiff(window.color, window.golden).max(axis=2)
                yield color[area], np.nan_to_num(window.height_mm - window.golden_height_mm)[area]


@pytest.mark.parametrize("size_px", [64, 161, 640])
def test_a_window_has_the_stated_shapes_and_depends_on_the_generator_alone(size_px):
    window, again = (training_window(np.random.default_rng(size_px), size_px) for _ in range(2))
    for color in (window.color, window.golden):
        assert (color.shape, color.dtype) == ((size_px, size_px, 3), np.uint8)
    for height_mm in (window.height_mm, window.golden_height_mm):
        assert (height_mm.shape, height_mm.dtype) == ((size_px, size_px), np.float32)
    np.testing.assert_equal(vars(window), vars(again))


def test_boxes_lie_inside_and_some_are_cut_by_the_edge(windows):
    assert all(window.boxes_xyxy.shape == (len(window.labels), 4) for window in windows)
    boxes = np.concatenate([window.boxes_xyxy for window in windows])
    assert (boxes.min(), boxes.max()) == (0, SIZE_PX)
    assert (boxes[:, 2:] - boxes[:, :2]).min() > 1.5


def test_classes_are_balanced_and_a_quarter_is_clean(windows):
    counts = Counter(label for window in windows for label in window.labels)
    assert set(counts) == set(ASSEMBLED_LABELS)
    assert max(counts.values()) < 2 * min(counts.values())
    assert 0.18 < np.mean([not window.labels for window in windows]) < 0.35
    assert any(len(window.labels) > 2 for window in windows)


def test_scale_colour_and_depth_faults_vary_widely(windows):
    scales = [window.mm_per_px for window in windows]
    assert min(scales) < 0.015 < 0.15 < max(scales)
    hues = {int(cv2.cvtColor(window.golden, cv2.COLOR_BGR2HSV)[0, 0, 0]) // 15 for window in windows}
    assert len(hues) == 12
    assert 0.2 < np.mean([np.isnan(window.height_mm).any() for window in windows]) < 0.9


def test_heights_are_levelled(windows):
    assert abs(np.median([np.nanpercentile(window.golden_height_mm, 25) for window in windows])) < 0.01


def test_each_lifted_pin_is_higher_and_some_leave_colour_untouched(windows):
    pins = list(boxes_of(windows, "lifted_pin"))
    assert min((rise_mm > 0.05).mean() for _, rise_mm in pins) > 0.1
    assert min(color.mean() for color, _ in pins) < 3


def test_dirt_shows_in_colour_and_a_missing_part_in_height(windows):
    assert min(color.max() for color, _ in boxes_of(windows, "dirt")) > 15
    assert max(np.percentile(rise_mm, 10) for _, rise_mm in boxes_of(windows, "component_missing")) < -0.1


@pytest.mark.parametrize("shape", [(20, 30), (900, 700)])
def test_backgrounds_of_any_size_are_used_and_left_unchanged(shape):
    magenta = np.full((*shape, 3), (201, 0, 201), np.uint8)
    magenta.flags.writeable = False
    rng = np.random.default_rng(0)
    goldens = [training_window(rng, 64, [magenta]).golden for _ in range(80)]
    on_magenta = [(abs(golden.astype(int) - (201, 0, 201)).max(axis=2) < 25).mean() > 0.2 for golden in goldens]
    assert 5 < sum(on_magenta) < 35


def test_training_never_draws_what_is_held_out():
    chance, held_out = Chance(0), STYLES[HELD_OUT_STYLE]
    packages = [training_package(chance, pins=index % 2 == 0) for index in range(1500)]
    assert {name for name, package in CATALOGUE.items() if package not in packages} == set(HELD_OUT_PACKAGES)
    for style in (random_style(chance, flat=False) for _ in range(200)):
        assert style.lighting != held_out.lighting
        assert style.texture != held_out.texture


def test_a_size_beyond_the_limits_is_refused():
    with pytest.raises(InputError, match="64 to 1280"):
        training_window(np.random.default_rng(0), 8)
