import cmath

import numpy as np
import pytest

from pcb_inspection.simulation.chance import Chance
from pcb_inspection.simulation.raster import HEIGHT, blank, paint
from pcb_inspection.simulation.shapes import Group, Pose, Solid, Strokes, box_of, disc

BLACK, WHITE = (0.0, 0.0, 0.0, 0.0), (1.0, 1.0, 1.0, 0.0)


def painted(shapes, view, side_px=200):
    surface = blank(BLACK, 0.0, side_px, side_px)
    paint(surface, [Group(shapes)], view, {})
    return surface


def centroid(plane):
    y, x = np.indices(plane.shape) + 0.5
    return complex((x * plane).sum(), (y * plane).sum()) / plane.sum()


def random_view(chance):
    return Pose(100 + 100j + chance.point(9 + 9j), chance.direction() * chance.uniform(10, 30))


@pytest.mark.parametrize("seed", range(20))
def test_a_solid_has_its_area_place_and_box_in_any_view(seed):
    chance = Chance(seed)
    length, width = chance.uniform(1, 3), chance.uniform(0.5, 1)
    radius = chance.uniform(0, width / 2)
    solid = Solid(chance.point(1 + 1j), length, width, WHITE, (0.5,), chance.direction(), radius)
    view = random_view(chance)
    surface = painted([solid], view)

    area_mm2 = length * width - (4 - np.pi) * radius**2
    assert surface[0].sum() == pytest.approx(area_mm2 * abs(view.turn) ** 2, rel=0.01)
    assert abs(centroid(surface[0]) - view.apply(solid.center)) < 0.1
    assert surface[HEIGHT].max() == pytest.approx(0.5)
    y, x = np.nonzero(surface[0] > 0.3)
    assert (x.min(), y.min(), x.max() + 1, y.max() + 1) == pytest.approx(box_of([Group([solid])], view), abs=1)


@pytest.mark.parametrize("seed", range(20))
def test_a_stroke_has_its_place_and_width_in_any_view(seed):
    chance = Chance(seed)
    view, ends = random_view(chance), np.array([[-1, 1]]) * chance.direction()
    cover = painted([Strokes(ends, 0.4, WHITE)], view)[0]
    assert abs(centroid(cover) - view.origin) < 0.2
    assert cover.sum() / (2.31 * abs(view.turn)) == pytest.approx(0.4 * abs(view.turn), abs=0.7)


@pytest.mark.parametrize("seed", range(5))
def test_a_poses_matrix_is_on_pixel_centres_and_its_inverse_undoes_it(seed):
    chance = Chance(seed)
    view, point = random_view(chance), chance.point(5 + 5j)
    x, y, _ = view.matrix() @ [point.real, point.imag, 1]
    assert complex(x + 0.5, y + 0.5) == pytest.approx(view.apply(point))
    assert view.inverse().after(view).apply(point) == pytest.approx(point)


def test_solids_stand_on_the_board_and_films_lie_on_what_is_there():
    tall, low = disc(0j, 4, WHITE, 1.0), disc(0j, 2, WHITE, 0.2)
    view = Pose(100 + 100j, 20)
    assert painted([tall, low], view)[HEIGHT, 100, 100] == pytest.approx(1.0)
    assert painted([tall, low._replace(film=True)], view)[HEIGHT, 100, 100] == pytest.approx(1.2)


@pytest.mark.parametrize("center", [0j, 5 + 0j, 5 + 5j])
def test_a_view_inside_or_across_a_large_solid_equals_that_part_of_the_whole(center):
    board = [Solid(center, 14, 14, WHITE, (0.3,), cmath.rect(1, 0.2), 1.0)]
    whole = painted(board, Pose(300 + 300j, 30), 600)
    np.testing.assert_allclose(painted(board, Pose(100 + 100j, 30)), whole[:, 200:400, 200:400], atol=1e-3)
