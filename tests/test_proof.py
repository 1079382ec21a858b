"""A capture that does not show all that the recipe asks for never passes, and says why."""

import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, teach
from pcb_inspection.simulation import CAMERAS, Simulator


def moved(image, share):
    shift = np.float32([[1, 0, share * image.shape[1]], [0, 1, 0]])
    return cv2.warpAffine(image, shift, image.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def patched(image, value, share=0.3):
    image = image.copy()
    height, width = image.shape[:2]
    image[int(0.35 * height) : int((0.35 + share) * height), int(0.35 * width) : int((0.35 + share) * width)] = value
    return image


def noise(like, sigma):
    return np.random.default_rng(0).normal(0, sigma, like.shape)


def belt(color):
    return (color[2, 2] + noise(color, 2)).clip(0, 255).astype(np.uint8)


def other_design(*_):
    return Simulator(2, CAMERAS["small"]).board(0).capture


SPOILED = {
    "empty belt": (lambda c, d: Capture(belt(c), np.full_like(d, 0.2)), "no_board"),
    "another design": (other_design, "wrong_board"),
    "mirrored": (lambda c, d: Capture(c[:, ::-1], d[:, ::-1]), "mirrored"),
    "mirrored top to bottom": (lambda c, d: Capture(c[::-1], d[::-1]), "mirrored"),
    "partly out of view": (lambda c, d: Capture(moved(c, 0.25), moved(d, 0.25)), "out_of_view"),
    "dim": (lambda c, d: Capture(c // 5, d), "too_dark"),
    "black": (lambda c, d: Capture(c * 0, d), "too_dark"),
    "white": (lambda c, d: Capture(np.full_like(c, 255), d), "glare"),
    "glare": (lambda c, d: Capture(patched(c, 255), d), "glare"),
    "blurred": (lambda c, d: Capture(cv2.GaussianBlur(c, (0, 0), 3), d), "blurred"),
    "far out of focus": (lambda c, d: Capture(cv2.GaussianBlur(c, (0, 0), 8), d), "blurred"),
    "moving": (lambda c, d: Capture(cv2.blur(c, (15, 1)), d), "blurred"),
    "noisy": (lambda c, d: Capture((c + noise(c, 30)).clip(0, 255).astype(np.uint8), d), "noisy"),
    "grey": (lambda c, d: Capture(c[..., 1], d), "no_color"),
    "float colour": (lambda c, d: Capture(c / 255, d), "bad_image"),
    "no colour": (lambda c, d: Capture(None, d), "bad_image"),
    "empty colour": (lambda c, d: Capture(c[:0], d), "bad_image"),
    "not a capture": (lambda c, d: c, "bad_image"),
    "too large": (lambda c, d: Capture(np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)), d), "too_large"),
    "no depth": (lambda c, d: Capture(c), "depth_missing"),
    "depth all NaN": (lambda c, d: Capture(c, d * np.nan), "depth_missing"),
    "depth all zero": (lambda c, d: Capture(c, np.zeros_like(d)), "depth_missing"),
    "depth with a hole": (lambda c, d: Capture(c, patched(d, np.nan)), "depth_holed"),
    "depth with a hole of zeros": (lambda c, d: Capture(c, patched(d, 0, share=0.1)), "depth_holed"),
    "sparse depth": (lambda c, d: Capture(c, np.where(noise(d, 1) > 0, d, np.nan)), "depth_holed"),
    "depth of an earlier pose": (lambda c, d: Capture(c, moved(d, 0.04)), "depth_stale"),
    "flat depth": (lambda c, d: Capture(c, 0.2 + noise(d, 1e-5)), "depth_stale"),
    "depth in millimetres": (lambda c, d: Capture(c, d * 1000), "depth_unit"),
    "depth divided twice": (lambda c, d: Capture(c, d / 1000), "depth_unit"),
    "integer depth": (lambda c, d: Capture(c, np.nan_to_num(d * 1000).astype(np.uint16)), "depth_unit"),
    "depth in whole millimetres": (lambda c, d: Capture(c, d.round(3)), "depth_coarse"),
    "noisy depth": (lambda c, d: Capture(c, d + noise(d, 1e-4)), "depth_coarse"),
    "few depth pixels": (lambda c, d: Capture(c, d[::4, ::4]), "depth_coarse"),
    "points for depth": (lambda c, d: Capture(c, np.dstack([d] * 3)), "bad_depth"),
}


@pytest.fixture(scope="module")
def good(sim):
    return sim.board(1).capture


@pytest.mark.parametrize(("spoil", "reason"), SPOILED.values(), ids=SPOILED)
def test_it_is_an_error_with_its_own_reason_and_the_next_board_passes(inspector, good, spoil, reason):
    result = inspector.inspect(spoil(good.color, good.depth_m))
    assert (result.verdict, result.reason) == ("error", reason), result.message
    assert result.message
    assert inspector.inspect(good).verdict == "pass"


def scaled(image, factor, interpolation):
    turn = cv2.getRotationMatrix2D(np.divide(image.shape[1::-1], 2), 0, factor)
    return cv2.warpAffine(image, turn, image.shape[1::-1], flags=interpolation, borderMode=cv2.BORDER_REPLICATE)


DRIFTS = {
    "dimmer": lambda c, d: Capture(cv2.convertScaleAbs(c, alpha=0.7), d),
    "brighter": lambda c, d: Capture(cv2.convertScaleAbs(c, alpha=1.15), d),
    "warmer": lambda c, d: Capture(cv2.transform(c, np.diag([0.88, 1, 1.08])), d),
    "uneven": lambda c, d: Capture((c * np.linspace(0.8, 1, c.shape[1])[:, None]).astype(np.uint8), d),
    "softer": lambda c, d: Capture(cv2.GaussianBlur(c, (0, 0), 0.6), d),
    "further": lambda c, d: Capture(scaled(c, 0.99, cv2.INTER_CUBIC), scaled(d, 0.99, cv2.INTER_NEAREST) + 0.002),
    "noisier depth": lambda c, d: Capture(c, d + noise(d, 2e-5)),
}


@pytest.mark.parametrize("drift", DRIFTS.values(), ids=DRIFTS)
def test_ordinary_drift_passes(inspector, good, drift):
    result = inspector.inspect(drift(good.color, good.depth_m))
    assert result.verdict == "pass", result.message


@pytest.mark.parametrize("share", [0.05, 0.2, 0.4, 0.6])
@pytest.mark.parametrize("grey", [10, 120, 235])
def test_a_covered_board_never_passes(inspector, good, share, grey):
    assert inspector.inspect(Capture(patched(good.color, grey, share), good.depth_m)).verdict != "pass"


def test_blur_on_one_side_never_passes(inspector, good):
    color = good.color.copy()
    color[:, 520:] = cv2.GaussianBlur(color, (0, 0), 3)[:, 520:]
    assert inspector.inspect(Capture(color, good.depth_m)).verdict != "pass"


def test_another_colour_of_solder_mask_is_not_taken_for_another_lamp(inspector, good):
    assert inspector.inspect(Capture(good.color[..., ::-1], good.depth_m)).verdict != "pass"


def test_a_defect_in_the_visible_part_fails_a_board_that_is_partly_unseen(sim, inspector):
    capture = sim.board(1, defects=6).capture
    result = inspector.inspect(Capture(moved(capture.color, 0.25), moved(capture.depth_m, 0.25)))
    assert result.verdict == "fail"
    assert "out of view" in result.message


def test_a_blank_golden_scan_can_fail_a_board_but_never_pass_one():
    blank = np.full((320, 320), 255, np.uint8)
    inspector = Inspector(teach([Capture(blank)], "bare"))
    assert inspector.inspect(Capture(blank)).reason == "poor_fit"
    assert inspector.inspect(Capture(cv2.circle(blank.copy(), (90, 200), 7, 0, -1))).verdict == "fail"


def test_a_board_that_differs_everywhere_fails_with_bounded_work(inspector, good):
    color = good.color.copy()
    for x, y in np.random.default_rng(0).integers(0, 800, (2500, 2)).tolist():
        cv2.circle(color, (x, y), 2, (255, 0, 255), -1)
    result = inspector.inspect(Capture(color, good.depth_m))
    assert result.verdict != "pass"
    assert result.network_share < 10
