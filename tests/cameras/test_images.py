import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection.cameras.images import decode_color, decode_depth_m
from pcb_inspection.errors import CaptureError

from .messages import MOSAICS, compressed, image, mosaic

_ROWS, _COLUMNS = np.mgrid[:30, :42]
BGR = np.dstack([20 + _COLUMNS, 110 + _ROWS, 255 - _COLUMNS - _ROWS]).astype(np.uint8)
ALPHA = np.full((30, 42, 1), 255, np.uint8)
LAYOUTS = {
    "bgr{}": BGR,
    "{}UC3": BGR,
    "rgb{}": BGR[..., ::-1],
    "bgra{}": np.dstack([BGR, ALPHA]),
    "{}UC4": np.dstack([BGR, ALPHA]),
    "rgba{}": np.dstack([BGR[..., ::-1], ALPHA]),
    "mono{}": BGR[..., 2],
    "{}UC1": BGR[..., 2],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_depth_padding_and_byte_order_gives_the_same_pixels(layout):
    pixels = LAYOUTS[layout]
    expected = BGR if pixels.ndim == 3 else pixels
    for padding in (0, 1, 6):
        assert np.array_equal(decode_color(image(pixels, layout.format(8), padding)), expected)
        for used_bits in (8, 10, 12, 14, 16):
            for big_endian in (False, True):
                message = image(pixels.astype(np.uint16) << (used_bits - 8), layout.format(16), padding, big_endian)
                assert np.array_equal(decode_color(message), expected)


def test_an_opaque_alpha_does_not_hide_that_only_ten_bits_are_used():
    pixels = np.dstack([BGR.astype(np.uint16) << 2, np.full_like(ALPHA, 65535, np.uint16)])
    assert np.array_equal(decode_color(image(pixels, "bgra16")), BGR)


def test_a_near_black_frame_stays_dark():
    assert decode_color(image(np.full((30, 42), 9, np.uint16), "mono16")).max() == 9


@pytest.mark.parametrize("pattern", MOSAICS)
def test_bayer_keeps_red_and_blue_apart(pattern):
    raw = mosaic(BGR, pattern)
    for message in (
        image(raw, f"bayer_{pattern}8", padding=3),
        image(raw.astype(np.uint16) << 4, f"bayer_{pattern}16", big_endian=True),
        compressed(raw, ".png", f"bayer_{pattern}8; png compressed"),
    ):
        assert cv2.absdiff(decode_color(message), BGR).max() <= 2


@pytest.mark.parametrize(("suffix", "levels"), [(".png", 0), (".tiff", 0), (".bmp", 0), (".jpg", 6)])
def test_compressed(suffix, levels):
    assert cv2.absdiff(decode_color(compressed(BGR, suffix, "rgb8; compressed bgr8")), BGR).max() <= levels


def test_plain_frames_are_not_copied():
    message = image(BGR, "bgr8")
    assert np.shares_memory(decode_color(message), message.data)


_ORACLE = """
import sys, numpy as np
from cv_bridge import CvBridge
bridge, sources = CvBridge(), np.load(sys.argv[1])
np.savez(sys.argv[2], **{e: bridge.imgmsg_to_cv2(bridge.cv2_to_imgmsg(sources[e], e), "bgr8") for e in sources})
"""


@pytest.mark.slow
def test_agrees_with_cv_bridge(tmp_path):
    def system_python(*arguments):
        return subprocess.run(["env", "-i", "/usr/bin/python3", "-c", *arguments], capture_output=True, text=True)

    if system_python("import cv_bridge, sensor_msgs.msg").returncode:
        pytest.skip("the system's Python has no cv_bridge: apt install python3-cv-bridge python3-sensor-msgs")
    noise = np.random.default_rng(0).integers(0, 256, (30, 42, 4), np.uint8)
    sources = {f"bayer_{pattern}8": noise[..., 0] for pattern in MOSAICS}
    sources |= {"rgb8": noise[..., :3], "rgba8": noise, "bgra8": noise, "yuv422": noise[..., :2]}
    sources["rgb16"] = noise[..., :3] * np.uint16(257)
    np.savez(tmp_path / "in.npz", **sources)
    assert system_python(_ORACLE, tmp_path / "in.npz", tmp_path / "out.npz").stderr == ""
    expected = np.load(tmp_path / "out.npz")
    for encoding, pixels in sources.items():
        assert cv2.absdiff(decode_color(image(pixels, encoding)), expected[encoding]).max() <= 1, encoding


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(
    ("encoding", "sample", "value", "scale_m"),
    [
        ("32FC1", "f4", 0.543, 0),
        ("32FC1", "f4", 543, 0),
        ("32FC1", "f4", 54.3, 0.01),
        ("64FC1", "f8", 0.543, 0),
        ("16UC1", "u2", 543, 0),
        ("mono16", "u2", 54300, 0.00001),
    ],
)
def test_depth_comes_out_in_metres_with_nan_for_invalid(encoding, sample, value, scale_m, big_endian):
    depth = np.full((20, 30), value, sample)
    depth[:15] = 0
    if sample != "u2":
        depth[0, :4] = np.nan, np.inf, -np.inf, -1
    depth_m = decode_depth_m(image(depth, encoding, 3, big_endian), scale_m)
    assert depth_m.dtype == np.float32
    assert np.isnan(depth_m[:15]).all()
    assert depth_m[15:] == pytest.approx(0.543)


@pytest.mark.parametrize(
    ("change", "reason", "cause"),
    [
        ({"step": 0}, "bad_image", "step is 0"),
        ({"step": 125}, "bad_image", "step is 125"),
        ({"height": 31}, "bad_image", "the data has 3780"),
        ({"height": 29}, "bad_image", "the data has 3780"),
        ({"width": 0}, "bad_image", "empty"),
        ({"encoding": "32FC1"}, "bad_image", "'32FC1'"),
        ({"encoding": ""}, "bad_image", "''"),
        ({"width": 2**31, "height": 2**31}, "too_large", "limit"),
    ],
)
def test_a_malformed_image_names_its_fault(change, reason, cause):
    with pytest.raises(CaptureError, match=cause) as raised:
        decode_color(replace(image(BGR, "bgr8"), **change))
    assert raised.value.reason == reason


def test_a_compressed_image_beyond_the_limit_is_refused_from_its_header():
    message = compressed(BGR, ".bmp")
    message.data[18:26] = np.array([20_000, 20_000], "<i4").view(np.uint8)
    with pytest.raises(CaptureError, match="20000×20000"):
        decode_color(message)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tiff", ".bmp"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("kept", [0, 0.02, 0.9])
def test_a_compressed_image_that_was_cut_short_is_refused(suffix, kept):
    message = compressed(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), suffix)
    with pytest.raises(CaptureError):
        decode_color(replace(message, data=message.data[: int(kept * message.data.size)]))


def test_a_jpeg_with_a_piece_missing_is_not_painted_grey():
    message = compressed(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), ".jpg")
    with pytest.raises(CaptureError, match="damaged"):
        decode_color(replace(message, data=np.delete(message.data, np.s_[2000:-2])))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(["bgr8", "rgba16", "mono8", "bayer_rggb8", "yuv422", "16UC1", "32FC1", "64FC1"]),
    st.integers(0, 5),
    st.integers(0, 5),
    st.integers(0, 40),
    st.sampled_from([0, 0, 0, 1]),
    st.randoms(),
)
def test_any_header_decodes_to_its_size_or_is_refused(encoding, height, width, step, extra, random):
    data = np.frombuffer(random.randbytes(height * step + extra), np.uint8)
    message = replace(image(BGR, encoding), height=height, width=width, step=step, data=data)
    for decode in (decode_color, decode_depth_m):
        try:
            decoded = decode(message)
        except CaptureError:
            continue
        assert decoded.shape[:2] == (height, width)
