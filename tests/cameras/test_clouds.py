from dataclasses import replace

import numpy as np
import pytest

from pcb_inspection.cameras.clouds import depth_from_points, read_points
from pcb_inspection.cameras.lens import Lens
from pcb_inspection.errors import CaptureError

from .messages import cloud

LENS = Lens(160, 90, 590.0, 390.0, 79.5, 44.5)  # pixels that are not square
COLOR_WH = (640, 552)


def scene():
    depth_m = np.random.default_rng(0).normal(0.2, 1e-5, (90, 160)).astype(np.float32)
    depth_m[20:40, 30:70] -= 0.002
    depth_m[20:40, 70:75] = np.nan
    return depth_m


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"point_step": 16},
        {"offsets": (13, 1, 7), "point_step": 19, "padding": 5},
        {"sample": ">f4", "point_step": 32},
        {"sample": "<f8", "offsets": (0, 8, 16), "point_step": 24},
    ],
)
@pytest.mark.parametrize("units_per_m", [1, 1000])
def test_an_organised_cloud_is_read_by_its_field_offsets(layout, units_per_m):
    points = read_points(cloud(LENS.points_m(scene()) * units_per_m, **layout))
    np.testing.assert_allclose(depth_from_points(points, COLOR_WH), scene(), rtol=1e-6)


@pytest.mark.parametrize("lens", [LENS.resized(*COLOR_WH), None])
@pytest.mark.parametrize("invalid", ["removed", "nan", "zero"])
@pytest.mark.parametrize("shape", [(1, -1, 3), (-1, 1, 3)])
def test_an_unorganised_cloud_finds_its_grid_again(lens, invalid, shape):
    points = np.random.default_rng(1).permutation(LENS.points_m(scene()).reshape(-1, 3))
    points = {"removed": points[np.isfinite(points[:, 2])], "nan": points, "zero": np.nan_to_num(points)}[invalid]
    depth_m = depth_from_points(read_points(cloud(points.reshape(shape))), COLOR_WH, lens=lens)
    np.testing.assert_allclose(depth_m, scene(), rtol=1e-6)


def test_a_telecentric_sensors_lattice_is_not_taken_for_a_pinholes():
    rows, columns = np.indices((90, 160))
    points = np.dstack([(columns - 80) * 3e-4, (rows - 45) * 5e-4, scene()]).astype(np.float32).reshape(-1, 3)
    np.testing.assert_array_equal(depth_from_points(points[np.isfinite(points[:, 2])], COLOR_WH), scene())


def test_a_pinholes_view_of_flat_levels_is_not_taken_for_a_lattice():
    depth_m = np.round(scene(), 3)
    np.testing.assert_allclose(depth_from_points(LENS.points_m(depth_m).reshape(-1, 3), COLOR_WH), depth_m, rtol=1e-6)


def test_points_on_no_grid_are_binned_by_their_density():
    xy = np.random.default_rng(2).uniform(-1, 1, (40_000, 2)) * (0.027, 0.023)
    z = np.where(xy[:, 0] > 0, 0.198, 0.2)
    depth_m = depth_from_points(np.column_stack([xy, z]), COLOR_WH, lens=LENS)
    assert depth_m.size == pytest.approx(40_000, rel=0.1)
    assert np.isfinite(depth_m).mean() > 0.85
    middle = depth_m.shape[1] // 2
    assert np.nanmin(depth_m[:, : middle - 1]) == pytest.approx(0.2)
    assert np.nanmax(depth_m[:, middle + 1 :]) == pytest.approx(0.198)


@pytest.mark.parametrize(
    "change", [{"fields": []}, {"point_step": 8}, {"point_step": 0}, {"row_step": 0}, {"height": 91}, {"width": 0}]
)
def test_a_malformed_cloud_is_refused(change):
    with pytest.raises(CaptureError) as raised:
        read_points(replace(cloud(LENS.points_m(scene())), **change))
    assert raised.value.reason == "bad_depth"


@pytest.mark.parametrize("point", [(0, 0, 0), (np.nan,) * 3, (0.01, 0.01, -0.2), (0.01, 0.01, 0.2), (np.inf, 0, 1)])
def test_points_that_show_no_surface_are_refused(point):
    with pytest.raises(CaptureError):
        depth_from_points(np.tile(np.float32(point), (1000, 1)), COLOR_WH)
