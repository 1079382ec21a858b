import cv2
import numpy as np
import pytest

from pcb_inspection.geometry import intersections, map_boxes, map_points, pixel_box, resizing, sample
from pcb_inspection.geometry.pyramid import Pyramid, full_from_level


def centroid_xy(image):
    moments = cv2.moments(image.astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@pytest.mark.parametrize("seed", range(10))
def test_a_spot_stays_in_place_through_every_level_of_an_odd_sized_image(seed):
    rng = np.random.default_rng(seed)
    image = np.zeros(rng.integers(150, 200, 2), np.float32)
    image[tuple(rng.integers(60, 90, 2))] = 1e4
    image = cv2.GaussianBlur(image, (0, 0), 8)
    for level in range(4):
        found = map_points(full_from_level(level), centroid_xy(Pyramid(image)[level]))
        assert found == pytest.approx(centroid_xy(image), abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_resizing_agrees_with_opencv_and_maps_frame_to_frame(seed):
    rng = np.random.default_rng(seed)
    source, target = rng.integers(20, 60, 2), rng.integers(60, 120, 2)
    image = cv2.blur(rng.random(source, np.float32), (5, 5))
    size_wh = (int(target[1]), int(target[0]))
    assert sample(image, resizing(target, source), size_wh) == pytest.approx(cv2.resize(image, size_wh), abs=0.02)
    assert map_boxes(resizing(source, target), np.array([0, 0, *source[::-1]])) == pytest.approx([0, 0, *size_wh])


def test_intersections_count_shared_pixels():
    rng = np.random.default_rng(0)
    boxes = np.sort(rng.integers(0, 30, (12, 2, 2)), axis=1).reshape(-1, 4)
    masks = np.zeros((12, 30, 30), int)
    for mask, (x1, y1, x2, y2) in zip(masks, boxes, strict=True):
        mask[y1:y2, x1:x2] = 1
    assert (intersections(boxes, boxes) == np.einsum("ayx,byx->ab", masks, masks)).all()
    assert intersections(boxes[:0], boxes).shape == (0, 12)


def test_pixel_box_covers_every_touched_pixel_within_the_image():
    assert pixel_box(np.array([-3.0, 1.9, 7.1, 99.0]), (20, 10, 3)) == (0, 1, 8, 20)
