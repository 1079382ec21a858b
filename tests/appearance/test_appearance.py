"""On drawn boards whose parts wander and whose joints shine differently each time."""

import cv2
import numpy as np
import pytest
from safetensors.numpy import load, save

from pcb_inspection.checks.surface.appearance import Appearance, teach_appearance
from pcb_inspection.errors import InputError

pytestmark = pytest.mark.slow

REGION = np.zeros((128, 216), bool)
REGION[8:120, 8:160] = True
PARTS_XY = [(30, 30), (80, 30), (130, 30), (30, 70), (130, 70)]


def board(seed, missing=None, blob_xy=None):
    rng = np.random.default_rng(seed)
    image = np.full((*REGION.shape, 3), (150, 80, 20), np.uint8)
    for index, place in enumerate(PARTS_XY):
        x, y = (place + rng.integers(-2, 3, 2)).tolist()
        for side in (-12, 12):
            cv2.circle(image, (x + side, y), int(rng.integers(4, 7)), [int(rng.integers(150, 255))] * 3, cv2.FILLED)
        if index != missing:
            cv2.rectangle(image, (x - 9, y - 6), (x + 9, y + 6), (60, 110, 160), cv2.FILLED)
    if blob_xy:
        cv2.circle(image, blob_xy, 6, (210, 210, 210), cv2.FILLED)
    return (cv2.GaussianBlur(image, (3, 3), 0) + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)


def good_boards(count):
    return [board(seed) for seed in range(count)]


def rejected_share(appearance):
    return np.mean([appearance.score(board(seed)).max() > 1 for seed in range(100, 160)])


@pytest.fixture(scope="module")
def appearance(backbone):
    return teach_appearance(good_boards(20), REGION, backbone)


@pytest.mark.parametrize(("count", "most_rejected"), [(2, 0.2), (3, 0.15), (5, 0.1), (10, 0.05), (50, 0.05)])
def test_good_boards_pass_and_a_blob_fails(backbone, count, most_rejected):
    appearance = teach_appearance(good_boards(count), REGION, backbone)
    assert rejected_share(appearance) <= most_rejected
    assert appearance.score(board(99, blob_xy=(80, 100))).max() > 1


@pytest.mark.parametrize("part", range(len(PARTS_XY)))
def test_a_missing_part_is_hot_in_its_place(appearance, part):
    heat = appearance.score(board(99, missing=part))
    assert heat.dtype == np.float32
    x, y = PARTS_XY[part]
    assert heat[y // 8, x // 8] > 1
    assert np.abs((np.argwhere(heat > 1) + 0.5) * 8 - (y, x)).max() < 32


def test_nothing_outside_the_region_is_judged(appearance):
    heat = appearance.score(board(99, blob_xy=(200, 100)))
    assert heat.max() < 1
    assert not heat[:, 20:].any()


@pytest.mark.parametrize("count", [3, 5, 20])
def test_a_defective_teaching_board_stands_out_and_blinds_nothing(backbone, count):
    boards = [board(50, blob_xy=(80, 100)), *good_boards(count - 1)]
    appearance = teach_appearance(boards, REGION, backbone)
    assert appearance.teaching_scores.argmax() == 0
    assert appearance.teaching_scores[0] > 1
    clean, defective = teach_appearance(boards[1:], REGION, backbone), board(99, missing=2)
    assert appearance.score(defective).max() == pytest.approx(clean.score(defective).max(), rel=0.25)


def test_a_look_taught_once_is_accepted_only_when_asked_for(backbone):
    odd = board(50, missing=1)
    appearance = teach_appearance([*good_boards(10), odd], REGION, backbone)
    assert list(appearance.outvoted) == [10]
    assert np.abs((np.array(appearance.outvoted[10]) + 0.5) * 8 - PARTS_XY[1][::-1]).max() < 16
    assert appearance.score(odd).max() > 1
    appearance = appearance.accepting(odd, np.ones(appearance.tolerance.usual.shape, bool))
    assert appearance.score(odd).max() == 0
    assert appearance.score(board(99, missing=2)).max() > 1


def test_repeated_photos_do_not_tighten_the_limit(backbone):
    assert rejected_share(teach_appearance(good_boards(8) * 3, REGION, backbone)) <= 0.1


def test_identical_boards_give_a_finite_limit(backbone):
    appearance = teach_appearance([board(0)] * 4, REGION, backbone)
    assert appearance.score(board(0)).max() < 1 < appearance.score(board(0, missing=0)).max() < np.inf


def test_grey_images_of_any_size(backbone):
    def grey(image):
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[:125, :187]

    appearance = teach_appearance([grey(image) for image in good_boards(10)], REGION[:125, :187], backbone)
    assert appearance.score(grey(board(99))).max() < 1 < appearance.score(grey(board(99, blob_xy=(80, 100)))).max()


def test_saving_changes_nothing(appearance):
    loaded = Appearance.from_arrays(load(save(appearance.to_arrays())))
    assert np.array_equal(loaded.score(board(99, missing=0)), appearance.score(board(99, missing=0)))
    assert np.array_equal(loaded.teaching_scores, appearance.teaching_scores)


def test_damaged_arrays_are_refused(appearance):
    arrays = appearance.to_arrays()
    for name, array in arrays.items():
        others = {other: arrays[other] for other in arrays if other != name}
        for damage in ({}, {name: array[1:]}, {name: array * np.nan}):
            with pytest.raises(InputError, match="damaged"):
                Appearance.from_arrays(others | damage)


def test_a_newer_format_is_refused(appearance):
    with pytest.raises(InputError, match="format 2"):
        Appearance.from_arrays(appearance.to_arrays() | {"format_version": np.array([2])})


@pytest.mark.parametrize(
    ("boards", "region", "message"),
    [
        ([board(0)], REGION, "at least two"),
        ([board(0), board(1)], REGION & False, "empty"),
        ([board(0), board(1)[:64]], REGION, "shape"),
        ([board(0), board(1) / 255], REGION, "uint8"),
    ],
)
def test_unusable_teaching_input(backbone, boards, region, message):
    with pytest.raises(InputError, match=message):
        teach_appearance(boards, region, backbone)


def test_an_image_of_another_size_is_refused(appearance):
    with pytest.raises(InputError, match="shape"):
        appearance.score(board(0)[:64])
