import numpy as np
import pytest
import tifffile

from pcb_inspection import Capture, Reason
from pcb_inspection.errors import CaptureError
from pcb_inspection.files import read_capture, read_depth_m, write_capture, write_image


def xyz(depth_m):
    """As a pinhole camera measures it."""
    v, u = np.indices(depth_m.shape)
    return (np.dstack([(u - u.mean()) / 400, (v - v.mean()) / 400, np.ones_like(u)]) * depth_m[..., None]).astype("f4")


def counts(depth_m):
    return np.rint(np.nan_to_num(depth_m) * 1e5).astype(np.uint16)


DEPTH_FILES = {
    "metres.tiff": (lambda path, d: tifffile.imwrite(path, d), None),
    "millimetres.TIF": (lambda path, d: tifffile.imwrite(path, d * 1000), None),
    "double_zero_invalid.tiff": (lambda path, d: tifffile.imwrite(path, np.nan_to_num(d).astype(float)), None),
    "infinite_invalid.tiff": (lambda path, d: tifffile.imwrite(path, np.nan_to_num(d, nan=np.inf)), None),
    "lzw.tiff": (lambda path, d: tifffile.imwrite(path, d, compression="lzw", predictor=True), None),
    "16.png": (lambda path, d: write_image(counts(d), path), 1e-5),
    "16_thrice.png": (lambda path, d: write_image(np.dstack([counts(d)] * 3), path), 1e-5),
    "32.tiff": (lambda path, d: tifffile.imwrite(path, counts(d).astype(np.int32) * 10), 1e-6),
    "xyz.tiff": (lambda path, d: tifffile.imwrite(path, xyz(d), photometric="rgb"), None),
    "xyz_grey_mm.tiff": (
        lambda path, d: tifffile.imwrite(path, xyz(d) * 1000, photometric="minisblack", planarconfig="contig"),
        None,
    ),
    "xyz_planar.tiff": (
        lambda path, d: tifffile.imwrite(path, xyz(d).transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
        None,
    ),
    "xyz_pages.tiff": (
        lambda path, d: tifffile.imwrite(path, xyz(d).transpose(2, 0, 1), photometric="minisblack"),
        None,
    ),
}


def assert_same_depth(found, depth_m):
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, depth_m, atol=1e-7)


@pytest.mark.parametrize("name", DEPTH_FILES)
def test_every_form_keeps_depth_to_a_tenth_of_a_micrometre(name, depth_m, tmp_path):
    write, scale = DEPTH_FILES[name]
    write(tmp_path / name, depth_m)
    assert_same_depth(read_depth_m(tmp_path / name, scale), depth_m)


def test_integers_are_millimetres_by_convention(tmp_path):
    write_image(np.full((8, 8), 543, np.uint16), tmp_path / "a.png")
    assert_same_depth(read_depth_m(tmp_path / "a.png"), np.full((8, 8), 0.543))


def test_a_picture_of_depth_is_not_taken_for_depth(bgr, tmp_path):
    for picture in (bgr, bgr[..., 0]):
        write_image(picture, tmp_path / "a.png")
        with pytest.raises(CaptureError, match="8-bit picture") as caught:
            read_depth_m(tmp_path / "a.png")
        assert caught.value.reason == Reason.BAD_DEPTH


def test_another_modality_becomes_a_relief_on_a_fixed_scale(tmp_path):
    write_image(np.array([[0, 51, 102]], np.uint8), tmp_path / "8.png")
    write_image(np.array([[0, 51, 102]], np.uint16) * 257, tmp_path / "16.png")
    for name in ("8.png", "16.png"):
        assert_same_depth(read_depth_m(tmp_path / name, "intensity"), [[0.3, 0.299, 0.298]])


@pytest.mark.parametrize("simulated", [False, True])
def test_a_written_capture_reads_back(simulated, bgr, depth_m, tmp_path):
    write_capture(Capture(bgr, depth_m, simulated), tmp_path / "ä.png")
    capture = read_capture(tmp_path / "ä.png", tmp_path / "ä_depth.tiff")
    np.testing.assert_array_equal(capture.color, bgr)
    np.testing.assert_array_equal(capture.depth_m, depth_m)
    assert capture.simulated == simulated


@pytest.fixture
def open3d():
    return pytest.importorskip("open3d", reason="point clouds need the `clouds` extra", exc_type=ImportError)


def write_cloud(open3d, path, points, **options):
    plain = path.with_name(f"plain{path.suffix.lower()}")
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.reshape(-1, 3)))
    open3d.io.write_point_cloud(plain, cloud, **options)
    plain.rename(path)


CLOUD_FORMS = [
    ("a.ply", {}),
    ("ü.PLY", {"write_ascii": True}),
    ("a.pcd", {}),
    ("a.pcd", {"write_ascii": True}),
    ("a.PCD", {"compressed": True}),
]


@pytest.mark.parametrize(("name", "options"), CLOUD_FORMS)
@pytest.mark.parametrize("units_per_m", [1, 1000])
@pytest.mark.slow
def test_a_shuffled_cloud_gives_its_depth_map_back(name, options, units_per_m, open3d, depth_m, tmp_path):
    points = np.random.default_rng(0).permutation(xyz(depth_m)[np.isfinite(depth_m)])
    write_cloud(open3d, tmp_path / name, points * units_per_m, **options)
    assert_same_depth(read_depth_m(tmp_path / name, color_wh=(112, 80)), depth_m)


@pytest.mark.parametrize(("name", "options"), CLOUD_FORMS)
def test_a_telecentric_cloud_gives_its_depth_map_back(name, options, open3d, depth_m, tmp_path):
    depth_m[:, 30] = np.nan
    depth_m[20:30, 40:50] -= 0.01
    v, u = np.indices(depth_m.shape)
    points = np.dstack([u * 0.0421875e-3, v * 0.0638889e-3, depth_m])[np.isfinite(depth_m)]
    write_cloud(open3d, tmp_path / name, np.random.default_rng(0).permutation(points), **options)
    assert_same_depth(read_depth_m(tmp_path / name), depth_m)


@pytest.mark.parametrize("invalid", [np.nan, 0])
def test_one_point_for_each_pixel_keeps_its_pixel_through_a_distorting_lens(invalid, open3d, depth_m, tmp_path):
    points = xyz(depth_m)
    points[..., :2] *= 1 + 100 * np.square(points[..., :2]).sum(axis=2, keepdims=True)
    write_cloud(open3d, tmp_path / "a.ply", np.nan_to_num(points, nan=invalid))
    assert_same_depth(read_depth_m(tmp_path / "a.ply", color_wh=(56, 40)), depth_m)


def test_as_many_points_as_pixels_in_another_order_are_projected(open3d, depth_m, tmp_path):
    write_cloud(open3d, tmp_path / "a.ply", xyz(depth_m).transpose(1, 0, 2))
    assert_same_depth(read_depth_m(tmp_path / "a.ply", color_wh=(56, 40)), depth_m)


def test_an_organised_pcd_keeps_its_grid(open3d, depth_m, tmp_path):
    header = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    header += "WIDTH 56\nHEIGHT 40\nPOINTS 2240\nDATA binary\n"
    (tmp_path / "a.pcd").write_bytes(header.encode() + xyz(depth_m).tobytes())
    assert_same_depth(read_depth_m(tmp_path / "a.pcd"), depth_m)


@pytest.mark.parametrize(("name", "options"), CLOUD_FORMS)
def test_a_cloud_cut_short_is_refused_in_silence(name, options, open3d, depth_m, tmp_path, capfd):
    write_cloud(open3d, tmp_path / name, xyz(depth_m), **options)
    data = (tmp_path / name).read_bytes()
    for length in (0, 30, len(data) // 2, len(data) - 40):
        (tmp_path / name).write_bytes(data[:length])
        with pytest.raises(CaptureError, match="cut short"):
            read_depth_m(tmp_path / name, color_wh=(112, 80))
    assert capfd.readouterr().out == ""  # where `inspect --json` writes


@pytest.mark.parametrize(
    ("count", "body", "cause"), [(10**9, "", "the limit is"), (1, "0,1 0,2 0,3", "',' is not part of a number")]
)
def test_a_bad_cloud_is_refused_before_open3d_sees_it(count, body, cause, tmp_path):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    (tmp_path / "a.ply").write_text(f"ply\nformat ascii 1.0\nelement vertex {count}\n{properties}end_header\n{body}\n")
    with pytest.raises(CaptureError, match=cause):
        read_depth_m(tmp_path / "a.ply")
