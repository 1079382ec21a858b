import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pcb_inspection.cameras.lens import Lens
from pcb_inspection.cameras.recording import boards_in
from pcb_inspection.cameras.settings import CameraSettings
from pcb_inspection.errors import CaptureError

from .messages import camera_info, cloud, image

COLOR_LENS = Lens(400, 300, 1500.0, 1500.0, 203.0, 148.0)
GREY = image(np.zeros((300, 400), np.uint8), "mono8")
BARREL = (-2.0, 3.0, 0.004, -0.003, 0.0)


def board(settings=None, **messages):
    # Each CameraInfo follows its image, as many drivers send them.
    (only,) = boards_in([(stream, 1.0, message) for stream, message in messages.items()], settings or CameraSettings())
    return only


def rays(lens):
    """The direction (H, W, 3) that each pixel looks in, through the distortion."""
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))).astype(np.float64)
    xy = cv2.undistortPoints(pixels.reshape(-1, 1, 2), lens.matrix, np.array(lens.distortion))
    return np.dstack([xy.reshape(pixels.shape), np.ones(pixels.shape[:2])])


def points_seen(lens, rotation=None, origin=(0, 0, 0)):
    """A plane at 200 mm with a patch 0.15 mm above it, in the frame of a camera with this pose."""
    direction = rays(lens) if rotation is None else rays(lens) @ rotation.T
    top, plane = ((z - origin[2]) / direction[..., 2:] for z in (0.19985, 0.2))
    on_patch = (np.abs((origin + top * direction)[..., :2] - (0.008, -0.005)) < 0.004).all(-1, keepdims=True)
    return (np.where(on_patch, top, plane) * rays(lens)).astype(np.float32)


def assert_shows_the_scene(depth_m):
    expected = points_seen(COLOR_LENS.resized(*depth_m.shape[::-1]))[..., 2]
    off_edges = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 1e-6
    assert np.isfinite(depth_m).mean() > 0.99
    assert np.nanmax(np.abs(depth_m - expected)[off_edges]) < 5e-6


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["image", "organised", "unorganised"])
def test_depth_from_another_viewpoint_lands_on_the_colour_image(seed, form):
    rng = np.random.default_rng(seed)
    origin = np.array([rng.uniform(-0.04, 0.04), rng.uniform(-0.005, 0.005), rng.uniform(-0.01, 0.01)])
    turn = np.array([0, -math.atan(origin[0] / 0.2), rng.uniform(-0.05, 0.05)])
    angle = np.linalg.norm(turn)
    pose = [*origin, *(turn / angle * math.sin(angle / 2)), math.cos(angle / 2)]
    depth_lens = Lens(320, 260, 800.0, 790.0, 158.0, 131.0, (-0.3, 0.1, 0, 0, 0) if seed else ())
    points = points_seen(depth_lens, cv2.Rodrigues(turn)[0], origin)
    depth = {
        "image": image(points[..., 2], "32FC1", frame_id="depth"),
        "organised": cloud(points),
        "unorganised": cloud(points.reshape(1, -1, 3)),
    }[form]
    infos = {"depth_info": camera_info(depth_lens), "color_info": camera_info(COLOR_LENS)}
    capture = board(CameraSettings(color_from_depth=pose), color=GREY, depth=depth, **infos).capture()
    assert_shows_the_scene(capture.depth_m)


def test_a_wider_depth_field_is_cut_to_the_colour_field_only_if_the_viewpoint_is_the_same():
    lens = Lens(320, 260, 800.0, 790.0, 158.0, 131.0)
    infos = {"depth_info": camera_info(lens), "color_info": camera_info(COLOR_LENS)}
    depth_m = points_seen(lens)[..., 2]
    assert_shows_the_scene(board(color=GREY, depth=image(depth_m, "32FC1"), **infos).capture().depth_m)
    with pytest.raises(CaptureError, match="set color_from_depth"):
        board(color=GREY, depth=image(depth_m, "32FC1", frame_id="other"), **infos).capture()


@pytest.mark.parametrize("given", ["color_info", "depth_info"])
def test_extrinsics_without_both_camera_infos_are_refused(given):
    settings = CameraSettings(color_from_depth=[0.01, 0, 0, 0, 0, 0, 1])
    depth = image(points_seen(COLOR_LENS)[..., 2], "32FC1")
    with pytest.raises(CaptureError, match="camera_info"):
        board(settings, color=GREY, depth=depth, **{given: camera_info(COLOR_LENS)}).capture()


def test_distortion_is_corrected_in_colour_and_depth_and_can_be_undone_for_points():
    def pattern(lens):
        return np.rint(128 + 100 * np.sin(rays(lens)[..., :2] * 300).prod(-1)).astype(np.uint8)

    lens = replace(COLOR_LENS, distortion=BARREL)
    messages = {
        "color": image(pattern(lens), "mono8"),
        "depth": image(points_seen(lens.resized(200, 150))[..., 2], "32FC1"),
        "color_info": camera_info(lens),
    }
    assert cv2.absdiff(pattern(lens), pattern(COLOR_LENS)).max() > 100
    capture = board(**messages).capture()
    assert cv2.absdiff(capture.color, pattern(COLOR_LENS)).max() <= 3
    assert_shows_the_scene(capture.depth_m)
    undistorted_xy = (rays(lens)[20, 30] @ lens.matrix.T)[None, :2]
    assert lens.distort_points(undistorted_xy)[0] == pytest.approx((30, 20), abs=0.01)
    assert np.array_equal(board(CameraSettings(undistort=False), **messages).capture().color, pattern(lens))


def test_camera_info_of_a_binned_region_is_scaled_to_the_image():
    info = camera_info(COLOR_LENS)
    info.roi = replace(info.roi, x_offset=100, y_offset=50, width=200, height=100)
    lens = Lens.from_info(info).resized(100, 50)
    assert (lens.fx, lens.cx, lens.cy) == pytest.approx((750, 51.25, 48.75))


def test_uncalibrated_camera_info_is_ignored_and_an_unusable_one_is_refused():
    assert Lens.from_info(replace(camera_info(COLOR_LENS), k=np.zeros(9))) is None
    with pytest.raises(CaptureError, match="equidistant"):
        Lens.from_info(camera_info(replace(COLOR_LENS, distortion=BARREL[:4]), "equidistant"))
    with pytest.raises(CaptureError, match="finite"):
        Lens.from_info(camera_info(replace(COLOR_LENS, cx=math.nan)))
