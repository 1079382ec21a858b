"""Decode sensor_msgs Image and CompressedImage from their buffers."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import BmpImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from ..capture import check_size
from ..errors import CaptureError
from ..result import Reason
from .pixels import to_metres, to_uint8

# Encoding: sample type, channels, and OpenCV's conversion to BGR or grey.
_COLOR: dict[str, tuple[str, int, int | None]] = {
    "yuv422": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
} | {
    name.format(bits): (sample, channels, conversion)
    for bits, sample in ((8, "u1"), (16, "u2"))
    for name, channels, conversion in (
        ("mono{}", 1, None),
        ("{}uc1", 1, None),
        ("bgr{}", 3, None),
        ("{}uc3", 3, None),
        ("rgb{}", 3, cv2.COLOR_RGB2BGR),
        ("bgra{}", 4, cv2.COLOR_BGRA2BGR),
        ("{}uc4", 4, cv2.COLOR_BGRA2BGR),
        ("rgba{}", 4, cv2.COLOR_RGBA2BGR),
        # OpenCV names a mosaic by the second row's second and third pixels, ROS by the top left four.
        ("bayer_rggb{}", 1, cv2.COLOR_BayerBG2BGR),
        ("bayer_bggr{}", 1, cv2.COLOR_BayerRG2BGR),
        ("bayer_gbrg{}", 1, cv2.COLOR_BayerGR2BGR),
        ("bayer_grbg{}", 1, cv2.COLOR_BayerGB2BGR),
    )
}
_DEPTH = {"32fc1": "f4", "64fc1": "f8", "16uc1": "u2", "mono16": "u2"}

# Image.open would refuse large frames by a limit of its own, which is global.
_HEADER_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    TiffImagePlugin.TiffImageFile,
    BmpImagePlugin.BmpImageFile,
)


def decode_color(message: Any) -> np.ndarray:
    """BGR (H, W, 3) or grey (H, W) uint8 from an Image or CompressedImage. Raises CaptureError.

    A bgr8 or mono8 image without padding is a view of the message's buffer.
    """
    if hasattr(message, "format"):
        return _decompress(message)
    if message.encoding.lower() not in _COLOR:
        raise CaptureError(Reason.BAD_IMAGE, f"the encoding {message.encoding!r} is not one of colour or grey")
    sample, channels, conversion = _COLOR[message.encoding.lower()]
    image = to_uint8(_view(message, sample, channels, Reason.BAD_IMAGE))
    try:
        return np.ascontiguousarray(image) if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error as error:
        size = f"{message.width}×{message.height}"
        raise CaptureError(Reason.BAD_IMAGE, f"a {message.encoding} image cannot be {size}") from error


def decode_depth_m(message: Any, scale_m: float = 0.0) -> np.ndarray:
    """float32 (H, W) metres from an Image, NaN where invalid. Raises CaptureError."""
    encoding = getattr(message, "encoding", "compressed")
    if encoding.lower() not in _DEPTH:
        raise CaptureError(Reason.BAD_DEPTH, f"the depth encoding is {encoding!r}; send 32FC1 or 16UC1")
    return to_metres(_view(message, _DEPTH[encoding.lower()], 1, Reason.BAD_DEPTH), scale_m)


def decode_jpeg(data: np.ndarray, mode: str) -> np.ndarray:
    """Grey if Pillow's `mode` for it is L, else BGR. Raises ValueError."""
    # OpenCV and Pillow paint the lost part of a damaged JPEG grey, and report success.
    import simplejpeg

    colorspace = "GRAY" if mode == "L" else "BGR"
    try:
        samples = simplejpeg.decode_jpeg(data, colorspace, strict=True)
    except ValueError as error:
        if "extraneous bytes before marker 0xd9" not in str(error):  # USB cameras pad their frames; no pixel is lost
            raise
        samples = simplejpeg.decode_jpeg(data, colorspace, strict=False)
    return samples[..., 0] if mode == "L" else samples


def view_rows(message: Any, dtype: np.dtype, step: int, reason: Reason) -> np.ndarray:
    """The message's buffer as (height, width) items, with rows `step` bytes apart."""
    width, height = int(message.width), int(message.height)
    data = np.frombuffer(message.data, np.uint8)
    if width == 0 or height == 0:
        raise CaptureError(reason, f"the message is empty: {width}×{height}")
    if step < width * dtype.itemsize:
        raise CaptureError(reason, f"a row needs {width * dtype.itemsize} bytes, and the message's step is {step}")
    if data.size != height * step:
        raise CaptureError(reason, f"{height} rows of {step} bytes make {height * step}, and the data has {data.size}")
    return np.ndarray((height, width), dtype, data, strides=(step, dtype.itemsize))


def _view(message: Any, sample: str, channels: int, reason: Reason) -> np.ndarray:
    check_size(int(message.width), int(message.height))
    sample = (">" if message.is_bigendian else "<") + sample
    return view_rows(message, np.dtype((sample, (channels,) if channels > 1 else ())), int(message.step), reason)


def _decompress(message: Any) -> np.ndarray:
    data = np.frombuffer(message.data, np.uint8)
    header = _read_header(data)
    check_size(*header.size)
    # The pixels stay as the sensor has them, whatever EXIF says, because camera_info and depth describe those.
    if header.format == "JPEG":
        try:
            image = decode_jpeg(data, header.mode)
        except ValueError as error:
            raise CaptureError(Reason.BAD_IMAGE, f"the JPEG is damaged: {error}") from error
    else:
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise CaptureError(Reason.BAD_IMAGE, "the compressed image is damaged, or has neither 8 nor 16 bits")
    image = to_uint8(image)
    # image_transport compresses a mosaic as grey, and puts the original encoding first in `format`.
    original = message.format.partition(";")[0].lower()
    if image.ndim == 2 and original.startswith("bayer_") and original in _COLOR:
        return cv2.cvtColor(image, _COLOR[original][2])
    return image


def _read_header(data: np.ndarray) -> ImageFile.ImageFile:
    stream = io.BytesIO(data.data)
    for reader in _HEADER_READERS:
        stream.seek(0)
        try:
            return reader(stream)
        except (SyntaxError, OSError, ValueError):
            continue
    raise CaptureError(Reason.BAD_IMAGE, "the compressed image is not JPEG, PNG, TIFF or BMP")
