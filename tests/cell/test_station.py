import weakref
from dataclasses import replace

import numpy as np
import pytest

from pcb_inspection.cameras.lens import Lens
from pcb_inspection.cell.plane import board_plane
from pcb_inspection.cell.recipes import Changeover, RecipeSettings
from pcb_inspection.cell.station import Station
from pcb_inspection.errors import InputError

from .inspecting import board_of, work_through


def test_a_crash_on_one_board_is_its_error_and_the_next_is_inspected(recipe_folder, good_captures):
    delivered = []
    broken = board_of(good_captures[0])
    broken.color.message = object()
    station = Station(Changeover(RecipeSettings(recipe=str(recipe_folder))), delivered.append)
    work_through(station, broken, board_of(good_captures[0]))
    assert [inspected.result.reason for inspected in delivered] == ["internal_error", ""]


def test_a_result_that_cannot_be_delivered_becomes_an_error(recipe_folder, good_captures):
    verdicts = []

    def deliver(inspected):
        if inspected.capture:
            raise OverflowError("not a float32")
        verdicts.append(inspected.result.verdict)

    station = Station(Changeover(RecipeSettings(recipe=str(recipe_folder))), deliver)
    work_through(station, board_of(good_captures[0]), board_of(good_captures[1]))
    assert verdicts == ["error", "error"]


def test_no_frame_is_kept_after_its_result(recipe_folder, good_captures):
    frames = []
    station = Station(
        Changeover(RecipeSettings(recipe=str(recipe_folder))),
        lambda inspected: frames.append(weakref.ref(inspected.board.color.message)),
    )
    work_through(station, *(board_of(capture) for capture in good_captures[:2]))
    assert [frame() for frame in frames] == [None, None]


def test_the_plane_comes_from_the_lens_or_else_from_the_recipes_scale(sim, recipe_folder, good_captures):
    delivered = []
    work_through(
        Station(Changeover(RecipeSettings(recipe=str(recipe_folder))), delivered.append), board_of(good_captures[1])
    )
    plane = board_plane(delivered[0])
    assert plane.m_per_px == pytest.approx((sim.mm_per_px / 1000,) * 2, rel=0.001)
    assert (plane.principal_px, plane.z_m) == ((400, 340), pytest.approx(0.2, abs=0.0005))
    plane = board_plane(replace(delivered[0], lens=Lens(800, 680, 1000, 1000, 299.5, 339.5)))
    assert plane.locate_m(np.array([400, 340])) == pytest.approx((0.02, 0), abs=0.0001)


@pytest.mark.parametrize("pattern", ["no group", "(unclosed"])
def test_a_barcode_pattern_must_be_able_to_name_a_recipe(pattern):
    with pytest.raises(ValueError, match="barcode_pattern"):
        RecipeSettings(barcode_pattern=pattern)
    with pytest.raises(InputError, match="needs recipes"):
        Changeover(RecipeSettings(barcode_pattern="(.+)"))
