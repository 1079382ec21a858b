import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from pcb_inspection import Reason
from pcb_inspection.errors import CaptureError, InputError
from pcb_inspection.files import image_size_wh, read_color, write_image


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.full(pixels.shape[:2], alpha, pixels.dtype)])


def by_opencv(convert):
    return lambda path, bgr: write_image(convert(bgr), path)


def by_tifffile(convert, **options):
    return lambda path, bgr: tifffile.imwrite(path, convert(bgr[..., ::-1]), photometric="rgb", **options)


def refusal(path):
    with pytest.raises(CaptureError) as caught:
        read_color(path)
    assert str(path) in str(caught.value)
    return caught.value


COLOR_FILES = {
    "plain.png": by_opencv(np.copy),
    "UPPER.PNG": by_opencv(np.copy),
    "плата № 1 ø.Bmp": by_opencv(np.copy),
    "lzw.tif": by_opencv(np.copy),
    "alpha.png": by_opencv(lambda bgr: with_alpha(bgr, 128)),
    "alpha.bmp": by_opencv(lambda bgr: with_alpha(bgr, 255)),
    "16.png": by_opencv(lambda bgr: bgr.astype(np.uint16) * 257),
    "12_in_16.png": by_opencv(lambda bgr: bgr.astype(np.uint16) << 4),
    "10_in_16_opaque.png": by_opencv(lambda bgr: with_alpha(bgr.astype(np.uint16) << 2, 65535)),
    "8_in_16.tiff": by_opencv(lambda bgr: bgr.astype(np.uint16)),
    "alpha.tiff": by_tifffile(lambda rgb: with_alpha(rgb, 128), extrasamples=["unassalpha"]),
    "planar_16.tiff": by_tifffile(lambda rgb: rgb.transpose(2, 0, 1).astype(np.uint16) << 8, planarconfig="separate"),
    "big_endian_16.tiff": by_tifffile(lambda rgb: rgb.astype(np.uint16) << 8, byteorder=">"),
    "tiled_bigtiff.tiff": by_tifffile(np.copy, tile=(32, 32), bigtiff=True, compression="zlib"),
    "png_misnamed.jpg": lambda path, bgr: Image.fromarray(bgr[..., ::-1]).save(path, "PNG"),
}


@pytest.mark.parametrize("name", COLOR_FILES)
def test_every_lossless_form_gives_the_same_pixels(name, bgr, tmp_path):
    COLOR_FILES[name](tmp_path / name, bgr)
    color = read_color(tmp_path / name)
    assert color.dtype == np.uint8
    assert color.flags.c_contiguous
    np.testing.assert_array_equal(color, bgr)
    assert image_size_wh(tmp_path / name) == (112, 80)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_grey_is_grey_however_it_is_stored(mode, suffix, bgr, tmp_path):
    Image.fromarray(bgr[..., 0]).convert(mode).save(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(read_color(tmp_path / f"a{suffix}"), bgr[..., 0])


def test_one_bit_scans_keep_black_and_white(bgr, tmp_path):
    white = bgr[..., 0] > 128
    Image.fromarray(white).save(tmp_path / "a.png")
    Image.fromarray(white).save(tmp_path / "b.bmp")
    Image.fromarray(white).save(tmp_path / "c.tiff", compression="group4")
    tifffile.imwrite(tmp_path / "d.tiff", ~white, photometric="miniswhite")
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_color(path), white * 255, err_msg=path.name)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.JPG", "RGB", {}),
        ("progressive.jpeg", "RGB", {"progressive": True}),
        ("cmyk.jpg", "CMYK", {}),
        ("jpeg.tiff", "YCbCr", {"compression": "jpeg"}),
    ],
)
def test_jpeg_comes_back_close(name, mode, options, bgr, tmp_path):
    Image.fromarray(bgr[..., ::-1]).convert(mode).save(tmp_path / name, quality=95, **options)
    assert cv2.absdiff(read_color(tmp_path / name), bgr).mean() < 4


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff"])
def test_exif_orientation_is_applied_as_viewers_apply_it(orientation, suffix, bgr, tmp_path):
    stored, path = Image.fromarray(bgr[..., ::-1]), tmp_path / f"a{suffix}"
    stored.getexif()[274] = orientation
    stored.save(path, exif=stored.getexif(), **({"quality": 98} if suffix == ".jpg" else {}))
    seen = ImageOps.exif_transpose(stored)
    assert cv2.absdiff(read_color(path), np.array(seen)[..., ::-1].copy()).mean() < 4
    assert image_size_wh(path) == seen.size


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tiff", ".raw.tiff"])
def test_a_file_cut_anywhere_is_refused_or_whole(suffix, bgr, tmp_path):
    path = tmp_path / f"a{suffix}"
    (by_tifffile(np.copy) if suffix == ".raw.tiff" else by_opencv(np.copy))(path, bgr)
    whole, data = read_color(path), path.read_bytes()
    for length in [*range(0, 40, 3), *np.linspace(40, 0.9 * len(data), 20, dtype=int)]:
        path.write_bytes(data[:length])
        assert refusal(path).reason == Reason.BAD_IMAGE
    for length in range(len(data) - 40, len(data), 3):  # which may lose only a trailer
        path.write_bytes(data[:length])
        try:
            color = read_color(path)
        except CaptureError:
            continue
        np.testing.assert_array_equal(color, whole)


def test_a_jpeg_that_lost_data_is_refused_although_it_ends_properly(bgr, tmp_path):
    data = cv2.imencode(".jpg", bgr)[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 2] + b"\xff\xd9")
    assert "damaged" in str(refusal(tmp_path / "a.jpg"))


@pytest.mark.parametrize("ending", [bytes(100) + b"\xff\xd9", b"\xff\xd9 a phone's trailer"])
def test_padding_at_the_end_of_a_jpeg_is_harmless(ending, bgr, tmp_path):
    data = cv2.imencode(".jpg", bgr)[1]
    (tmp_path / "a.jpg").write_bytes(data.tobytes()[:-2] + ending)
    np.testing.assert_array_equal(read_color(tmp_path / "a.jpg"), cv2.imdecode(data, cv2.IMREAD_COLOR))


def header_only(path, width, height):
    """A small file whose header claims this size."""
    if path.suffix == ".tiff":
        tifffile.imwrite(path, np.zeros((8, 8), np.uint8), metadata=None)
        with tifffile.TiffFile(path, mode="r+b") as tiff:
            tiff.pages.first.tags["ImageWidth"].overwrite(width)
            tiff.pages.first.tags["ImageLength"].overwrite(height)
        return
    data = bytearray(cv2.imencode(path.suffix, np.zeros((8, 8), np.uint8))[1])
    if path.suffix == ".png":
        struct.pack_into(">II", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif path.suffix == ".bmp":
        struct.pack_into("<II", data, 18, width, height)
    else:
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    path.write_bytes(data)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tiff"])
def test_the_size_limit_is_applied_to_the_header(suffix, tmp_path):
    path = tmp_path / f"a{suffix}"
    for size in ((13_000, 13_000), (40_000, 100)):
        header_only(path, *size)
        assert refusal(path).reason == Reason.TOO_LARGE
    header_only(path, 12_000, 10_000)
    assert image_size_wh(path) == (12_000, 10_000)


def test_files_that_are_no_colour_image_say_what_they_are(bgr, depth_m, tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("hello")
    tifffile.imwrite(tmp_path / "float.tiff", depth_m)
    tifffile.imwrite(tmp_path / "stack.tiff", np.stack([bgr, bgr]))
    Image.fromarray(bgr).convert("CMYK").save(tmp_path / "cmyk.tiff")
    causes = {
        "absent.png": "No such file",
        "empty.png": "is empty",
        "text.png": "not a PNG, JPEG",
        "float.tiff": "NAME_depth.tiff",
        "stack.tiff": "2 pages",
        "cmyk.tiff": "save it as RGB",
    }
    for name, cause in causes.items():
        assert cause in str(refusal(tmp_path / name)).removeprefix(str(tmp_path / name))


def test_writing_refuses_an_unknown_suffix(bgr, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        write_image(bgr, tmp_path / "a.gif")
