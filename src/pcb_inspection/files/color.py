"""Colour images."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL.PngImagePlugin import putchunk

from ..cameras.pixels import to_uint8
from ..errors import CaptureError, InputError
from ..result import Reason
from .images import decode

IMAGE_SUFFIXES = (".tiff", ".tif", ".png", ".jpg", ".jpeg", ".bmp")
_PNG_HEADER_BYTES = 33  # the signature and IHDR, which must come first


def read_color(path: str | Path) -> np.ndarray:
    """An upright uint8 image: BGR (H, W, 3), or (H, W) if it holds only grey, however that was stored.

    Raises CaptureError for a file that is missing, damaged, cut short or too large.
    """
    samples = decode(Path(path))
    if samples.dtype not in (np.uint8, np.uint16):
        raise CaptureError(
            Reason.BAD_IMAGE,
            f"{path}: it holds {samples.dtype} values, not 8- or 16-bit colour. "
            "If it is depth, name it NAME_depth.tiff, beside its colour image NAME.png",
        )
    samples = without_equal_channels(samples)
    return samples if samples.dtype == np.uint8 else to_uint8(samples)


def without_equal_channels(samples: np.ndarray) -> np.ndarray:
    """(H, W) for an image whose three channels are the same. Any other comes back as it is."""
    if samples.ndim == 2 or np.ptp(samples[::32, ::32], axis=2).any():  # a sparse look settles nearly all colour
        return samples
    grey = np.ascontiguousarray(samples[..., 0])
    return grey if np.array_equal(grey, samples[..., 1]) and np.array_equal(grey, samples[..., 2]) else samples


def write_image(image: np.ndarray, path: str | Path, png_text: dict[str, str] | None = None) -> None:
    """Write a grey or BGR image in the format that the suffix names. Only PNG keeps `png_text`."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(IMAGE_SUFFIXES)}")
    encoded = cv2.imencode(suffix, image)[1]
    chunks = BytesIO()
    if suffix == ".png":
        for key, value in (png_text or {}).items():
            putchunk(chunks, b"tEXt", f"{key}\0{value}".encode("latin-1"))
    with path.open("wb") as file:
        file.writelines([encoded[:_PNG_HEADER_BYTES].data, chunks.getvalue(), encoded[_PNG_HEADER_BYTES:].data])
