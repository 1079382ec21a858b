"""Decode PNG, JPEG, BMP and TIFF without losing a bit. The content tells the format, not the name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, ImageFile, JpegImagePlugin, PngImagePlugin

from ..cameras.images import decode_jpeg
from ..capture import check_size
from ..errors import CaptureError
from ..result import Reason
from . import tiff

# Not Image.open, which has a lower size limit than ours and can only change it for the whole process.
_HEADER_READERS: dict[bytes, Callable[[BinaryIO], ImageFile.ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}
_TIFF_SIGNATURES = (b"II", b"MM")


def decode(path: Path) -> np.ndarray:
    """The upright samples of a file, in their stored type: (H, W), or (H, W, 3) in BGR order. Alpha is dropped.

    Raises CaptureError for a file that is missing, damaged, cut short or too large.
    """
    with reading(path, Reason.BAD_IMAGE) as file:
        if _signature(file) in _TIFF_SIGNATURES:
            return _upright(*tiff.decode(file))
        header = _header(file)
        data = np.fromfile(path, np.uint8)  # ten times faster than file.read() on a full frame
        samples = decode_jpeg(data, header.mode) if header.format == "JPEG" else _decode_lossless(data)
        return _upright(samples, _orientation(header))


def image_size_wh(path: str | Path) -> tuple[int, int]:
    """The upright size, from the header alone. Raises CaptureError."""
    with reading(Path(path), Reason.BAD_IMAGE) as file:
        if _signature(file) in _TIFF_SIGNATURES:
            (width, height), orientation = tiff.size_and_orientation(file)
        else:
            header = _header(file)
            (width, height), orientation = header.size, _orientation(header)
    return (height, width) if 5 <= orientation <= 8 else (width, height)


def png_text(path: Path) -> dict:
    """The text entries ahead of a PNG's pixels. Other formats have none."""
    with reading(path, Reason.BAD_IMAGE) as file:
        return _header(file).info if _signature(file) == b"\x89P" else {}


@contextmanager
def reading(path: Path, reason: Reason) -> Iterator[BinaryIO]:
    """Open a file, and turn whatever goes wrong with it into a CaptureError that names it."""
    try:
        with path.open("rb") as file:
            yield file
    except CaptureError as error:
        own_reason = error.reason if error.reason is Reason.TOO_LARGE else reason
        raise CaptureError(own_reason, f"{path}: {error}") from error
    except Exception as error:  # on damaged files, the codecs raise nearly every kind of exception
        cause = getattr(error, "strerror", None) or f"the file is damaged or cut short ({error})"
        raise CaptureError(reason, f"{path}: {cause}") from error


def _signature(file: BinaryIO) -> bytes:
    signature = file.read(2)
    file.seek(0)
    return signature


def _header(file: BinaryIO) -> ImageFile.ImageFile:
    signature = _signature(file)
    if signature not in _HEADER_READERS:
        raise CaptureError(Reason.BAD_IMAGE, "not a PNG, JPEG, BMP or TIFF image" if signature else "the file is empty")
    header = _HEADER_READERS[signature](file)
    check_size(*header.size)
    return header


def _orientation(header: ImageFile.ImageFile) -> int:
    exif = Image.Exif()  # not header.getexif(), which decodes a whole PNG
    exif.load(header.info.get("exif", b""))
    return exif.get(ExifTags.Base.Orientation, 1)


def _decode_lossless(data: np.ndarray) -> np.ndarray:
    samples = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its pixels do not decode")
    return cv2.cvtColor(samples, cv2.COLOR_BGRA2BGR) if samples.shape[2:] == (4,) else samples


def _upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation: 5 to 8 transpose, and each of 1 to 4 and 5 to 8 then flips its own way."""
    if 5 <= orientation <= 8:
        samples = cv2.transpose(samples)
    flip_code = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return samples if flip_code is None else cv2.flip(samples, flip_code)
