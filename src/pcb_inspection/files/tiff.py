"""TIFF in its many layouts. OpenCV misreads planar files and accepts damaged strips, so tifffile decodes them."""

from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from ..capture import check_size
from ..errors import CaptureError
from ..result import Reason

_JPEG_COLOR = (PHOTOMETRIC.YCBCR, COMPRESSION.JPEG)  # which decodes to RGB
_STRIP_ROWS = 32


def write_uncompressed(image: np.ndarray, path: Path) -> None:
    """Grey or BGR, a strip at a time. OpenCV would hold two more copies of the frame."""
    strips = (image[top : top + _STRIP_ROWS] for top in range(0, len(image), _STRIP_ROWS))
    stored = (strip if strip.ndim == 2 else cv2.cvtColor(strip, cv2.COLOR_BGR2RGB) for strip in strips)
    photometric = PHOTOMETRIC.MINISBLACK if image.ndim == 2 else PHOTOMETRIC.RGB
    tifffile.imwrite(
        path,
        (strip.tobytes() for strip in stored),
        shape=image.shape,
        dtype=image.dtype,
        photometric=photometric,
        rowsperstrip=_STRIP_ROWS,
    )


def size_and_orientation(file: BinaryIO) -> tuple[tuple[int, int], int]:
    """The stored width and height, and the EXIF orientation."""
    with tifffile.TiffFile(file) as tiff:
        page = _first_page(tiff)
        return (page.imagewidth, page.imagelength), _orientation(page)


def decode(file: BinaryIO) -> tuple[np.ndarray, int]:
    """The samples, (H, W) or (H, W, 3) with the stored channels reversed, and the EXIF orientation."""
    with tifffile.TiffFile(file) as tiff:
        page = _first_page(tiff)
        if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
            raise ValueError("its pixels run past its end")
        return _as_grey_or_bgr(_channels_last(tiff.series[0]), page), _orientation(page)


def _first_page(tiff: tifffile.TiffFile) -> Any:
    page = tiff.pages.first
    check_size(page.imagewidth, page.imagelength)
    return page


def _orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def _channels_last(series: Any) -> np.ndarray:
    """The samples as (H, W, C)."""
    page = series.keyframe
    height, width = page.imagelength, page.imagewidth
    xyz_pages = len(series) == 3 and page.samplesperpixel == 1 and series.dtype.kind == "f"
    if len(series) > 1 and not xyz_pages:
        raise CaptureError(Reason.BAD_IMAGE, f"it holds {len(series)} pages; save each board as a file of its own")
    if series.size > 4 * height * width:
        raise CaptureError(Reason.BAD_IMAGE, f"it has {series.size // (height * width)} channels; at most 4 are read")
    samples = series.asarray()
    if xyz_pages or page.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        return np.moveaxis(samples.reshape(-1, height, width), 0, -1)
    return samples.reshape(height, width, -1)


def _as_grey_or_bgr(samples: np.ndarray, page: Any) -> np.ndarray:
    if page.photometric == PHOTOMETRIC.PALETTE:
        shift = 8 if page.colormap.max() > 255 else 0
        samples = (page.colormap.T >> shift).astype(np.uint8)[samples[..., 0].astype(np.uint16)]
    elif page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        if page.bitspersample < 8:
            samples = samples.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
        if page.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
            samples = ~samples
    elif page.photometric != PHOTOMETRIC.RGB and (page.photometric, page.compression) != _JPEG_COLOR:
        raise CaptureError(Reason.BAD_IMAGE, f"its colours are {page.photometric.name}; save it as RGB or grey")
    if samples.shape[2] < 3:
        return np.ascontiguousarray(samples[..., 0])
    if samples.dtype in (np.uint8, np.uint16, np.float32):  # several times faster than the general way below
        return cv2.cvtColor(samples, cv2.COLOR_RGB2BGR)
    return np.ascontiguousarray(samples[..., 2::-1])
