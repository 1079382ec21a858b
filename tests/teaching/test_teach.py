import re
import tracemalloc

import cv2
import numpy as np
import pytest

from pcb_inspection import Capture, Inspector, Recipe, teach
from pcb_inspection.errors import InputError
from pcb_inspection.geometry import map_boxes
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.teaching import teach_more

from ..drawn import DrawnBoard


def test_like_boards_teach_without_remark(recipe):
    assert (recipe.boards, recipe.notes, recipe.uses_depth, recipe.settings.model) == (6, (), True, "assembled")


@pytest.mark.parametrize("place", [0, 3])
def test_a_defective_teaching_board_is_pointed_out_and_its_defect_is_not_learnt(sim, good_captures, place):
    bad = sim.board(7, defects=["component_missing"]).capture
    recipe = teach([*good_captures[:place], bad, *good_captures[place:4]], "assembled", sim.mm_per_px)
    (note,) = recipe.notes
    assert f"teaching board {place + 1} differs" in note
    assert recipe.boards == 4
    inspector = Inspector(recipe)
    assert [defect.label for defect in inspector.inspect(bad).defects] == ["component_missing"]
    assert inspector.inspect(sim.board(7).capture).verdict == "pass"


def test_two_boards_that_differ_are_pointed_out(sim, good_captures):
    (note,) = teach([good_captures[0], sim.board(7, defects=["component_missing"]).capture]).notes
    assert "check that both boards are good" in note


def test_more_boards_later_give_the_range_that_all_at_once_would(sim, good_captures, recipe):
    later = teach_more(teach(good_captures[:2], "assembled", sim.mm_per_px), good_captures[2:])
    assert later.boards == recipe.boards
    for name in ("color", "height"):
        found, expected = (getattr(taught.tolerances.look, name).span for taught in (later, recipe))
        np.testing.assert_array_equal(found.low, expected.low)
        np.testing.assert_array_equal(found.high, expected.high)


def test_a_defective_board_added_later_is_left_out(sim, recipe):
    bad = sim.board(7, defects=["component_missing"]).capture
    later = teach_more(recipe, [bad])
    assert "left out" in later.notes[0]
    assert Inspector(later).inspect(bad).verdict == "fail"


def test_a_variant_passes_whole_and_what_lies_between_the_looks_does_not(tmp_path):
    board = DrawnBoard(0)
    board.chips[0].color = (10, 10, 10)
    recipe = teach([board.capture(0)[0]], "assembled", board.mm_per_px)
    board.chips[0].color = (220, 220, 220)
    assert Inspector(recipe).inspect(board.capture(1)[0]).verdict == "fail"
    teach_more(recipe, [board.capture(2)[0]], variant=True).save(tmp_path)
    inspector = Inspector(recipe.load(tmp_path))
    assert inspector.inspect(board.capture(3, "component_missing")[0]).verdict == "fail"
    for grey, verdict in ((220, "pass"), (10, "pass"), (100, "fail")):
        board.chips[0].color = (grey,) * 3
        assert inspector.inspect(board.capture(3)[0]).verdict == verdict


def test_an_ignored_box_hides_its_own_defect_and_no_other(sim, recipe, inspector):
    board = sim.board(3, defects=["component_missing", "dirt"])
    golden_from_image = inspector.inspect(board.capture).golden_from_image
    (dirt,) = (truth for truth in board.defects if truth.label == "dirt")
    box = map_boxes(golden_from_image, np.add(dirt.box_xyxy, (-6, -6, 6, 6)))
    result = Inspector(recipe.ignoring(tuple(box))).inspect(board.capture)
    assert [defect.label for defect in result.defects] == ["component_missing"]


@pytest.mark.parametrize("box", [(50, 50, 10, 90), (2000, 2000, 2100, 2100), (1, 2, 3)])
def test_a_box_that_ignores_nothing_is_refused(recipe, box):
    with pytest.raises(InputError):
        recipe.ignoring(box)


def test_the_recipe_picks_the_model_that_suits_it(good_captures):
    color = good_captures[0].color
    scan = cv2.threshold(color[..., 1], 100, 255, cv2.THRESH_BINARY)[1]
    images = (color, color[..., 1], scan, np.dstack([scan] * 3))
    models = [teach([Capture(image)], "bare").settings.model for image in images]
    assert models == ["bare-color", "bare-color", "bare-bilevel", "bare-bilevel"]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_number_of_boards(good_captures):
    def peak_bytes(count):
        tracemalloc.start()
        teach(Capture(c.color.copy(), c.depth_m.copy()) for c in (good_captures * 4)[:count])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(24) - peak_bytes(6) < 18 * good_captures[0].color.nbytes / 2


BAD_TEACHING = {
    "at least one": lambda good: {"captures": []},
    "kind": lambda good: {"captures": [good], "kind": "populated"},
    "mm_per_px": lambda good: {"captures": [good], "mm_per_px": 0},
    "model nowhere": lambda good: {"captures": [good], "model": "nowhere"},
    "pass Capture": lambda good: {"captures": [good.color]},
    "board 1 cannot be used (too_dark)": lambda good: {"captures": [Capture(good.color // 20)]},
    "board 1 cannot be used (no_board)": lambda good: {"captures": [Capture(np.full_like(good.color, 90))]},
    "board 1 cannot be used (depth_unit)": lambda good: {"captures": [Capture(good.color, good.depth_m * 1000)]},
    "board 1 cannot be used (depth_coarse)": lambda good: {"captures": [Capture(good.color, good.depth_m.round(3))]},
    "board 2 cannot be used (depth_missing)": lambda good: {"captures": [good, Capture(good.color)]},
    "board 2 has depth": lambda good: {"captures": [Capture(good.color), good]},
    "board 2 cannot be used (wrong_board)": lambda good: {
        "captures": [good, Simulator(2, CAMERAS["small"]).board(0).capture]
    },
    "at most 50": lambda good: {"captures": [Capture(good.color[200:400, 200:400])] * 51},
}


@pytest.mark.parametrize(("words", "arguments"), BAD_TEACHING.items(), ids=BAD_TEACHING)
def test_bad_teaching_is_refused_with_its_cause(good_captures, words, arguments):
    with pytest.raises(InputError, match=re.escape(words)):
        teach(**arguments(good_captures[0]))


def test_solder_under_coloured_lamps_is_not_judged_by_tint(recipe, tmp_path):
    sim = Simulator(2, CAMERAS["small"], "tricolor")
    first = teach((sim.board(100 + seed).capture for seed in range(7)), "assembled", sim.mm_per_px)
    teach_more(first, [sim.board(99).capture]).save(tmp_path)
    taught = Recipe.load(tmp_path)
    assert (taught.tolerances.iridescent, recipe.tolerances.iridescent) == (True, False)
    good, dirty = (Inspector(taught).inspect(sim.board(1, defects).capture) for defects in ([], ["dirt"]))
    assert (good.verdict, dirty.verdict) == ("pass", "fail")
    assert good.network_share < 0.3
