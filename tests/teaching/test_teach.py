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

pytestmark = pytest.mark.slow


def test_like_boards_teach_without_remark(recipe):
    assert (recipe.boards, recipe.notes, recipe.uses_depth, recipe.settings.model) == (6, (), True, "assembled")


@pytest.mark.parametrize("place", [0, 3])
def test_a_defective_teaching_board_is_pointed_out_and_its_defect_is_not_learnt(sim, good_captures, place):
    bad = sim.board(7, defects=["component_missing"]).capture
    recipe = teach([*good_captures[:place], bad, *good_captures[place:4]], "assembled", sim.mm_per_px)
    (note,) = recipe.notes
    assert f"teaching board {place + 1} differs" in note
    assert recipe.boards == 5
    inspector = Inspector(recipe)
    assert [defect.label for defect in inspector.inspect(bad).defects] == ["component_missing"]
    assert inspector.inspect(sim.board(7).capture).verdict == "pass"


def test_two_boards_that_differ_are_pointed_out(sim, good_captures):
    (note,) = teach([good_captures[0], sim.board(7, defects=["component_missing"]).capture]).notes
    assert "no look has a majority" in note


def verdicts(recipe, *boards):
    inspector = Inspector(recipe)
    return [inspector.inspect(capture).verdict for capture in boards]


@pytest.fixture(scope="module")
def drawn():
    return DrawnBoard(2)


def named(recipe):
    return [int(number) for note in recipe.notes for number in re.findall(r"teaching board (\d+) differs", note)]


def test_a_chip_that_two_of_eight_boards_lack_is_not_learnt_as_optional(drawn):
    boards = [drawn.capture(seed, "component_missing" if seed in (0, 5) else None)[0] for seed in range(8)]
    recipe = teach(boards, "assembled", drawn.mm_per_px)
    assert named(recipe) == [1, 6]
    assert verdicts(recipe, drawn.capture(20)[0], drawn.capture(21, "component_missing")[0]) == ["pass", "fail"]


def test_two_of_four_boards_with_different_defects_are_both_named(drawn):
    defects = [None, "component_missing", "solder_bridging", None]
    recipe = teach(
        [drawn.capture(seed, defect)[0] for seed, defect in enumerate(defects)], "assembled", drawn.mm_per_px
    )
    assert named(recipe) == [2, 3]
    later = (drawn.capture(20 + seed, defect)[0] for seed, defect in enumerate(defects))
    assert verdicts(recipe, *later) == ["pass", "fail", "fail", "pass"]


def test_where_half_of_the_boards_lack_a_chip_more_boards_are_asked_for(drawn):
    recipe = teach([drawn.capture(seed, "component_missing" if seed % 2 else None)[0] for seed in range(4)])
    (note,) = recipe.notes
    assert "no look has a majority" in note
    assert verdicts(recipe, drawn.capture(20)[0], drawn.capture(20, "solder_bridging")[0]) == ["pass", "fail"]


def test_specks_on_most_boards_change_no_limit_elsewhere(drawn):
    def with_speck(seed, x):
        capture = drawn.capture(seed, turn_deg=0)[0]
        return Capture(cv2.circle(capture.color.copy(), (x, 610), 2, (255, 255, 255), -1), capture.depth_m)

    clean = [drawn.capture(seed, turn_deg=0)[0] for seed in range(5)]
    specked = [with_speck(0, 200), clean[1], with_speck(2, 400), clean[3], with_speck(4, 600)]
    cracked = drawn.capture(20, turn_deg=0)[0]
    cv2.line(cracked.color, (300, 100), (550, 110), (10, 10, 60), 2)
    before, after = (
        Inspector(teach(boards, mm_per_px=drawn.mm_per_px)).inspect(cracked) for boards in (clean, specked)
    )
    assert (after.verdict, after.anomaly_score) == ("fail", pytest.approx(before.anomaly_score, rel=0.05))


def test_a_bridge_beside_an_accepted_variant_fails(drawn):
    recipe = teach([drawn.capture(seed)[0] for seed in range(4)], "assembled", drawn.mm_per_px)
    other = DrawnBoard(2)
    other.ics[0].color, other.ics[0].height_mm = (120, 120, 125), 1.1
    recipe = teach_more(recipe, [other.capture(9)[0]], variant=True)
    assert verdicts(recipe, drawn.capture(20)[0], other.capture(21)[0]) == ["pass", "pass"]
    result = Inspector(recipe).inspect(other.capture(22, "solder_bridging")[0])
    assert [defect.label for defect in result.defects] == ["solder_bridging"]


def test_coloured_lamps_excuse_the_tint_of_leads_and_not_of_bodies(drawn):
    def lit(seed, chip_bgr=(110, 110, 110)):
        board = DrawnBoard(2)
        board.chips[0].color = chip_bgr
        board.lead_tints = np.random.default_rng(seed)
        return board.capture(seed)[0]

    recipe = teach(map(lit, range(8)), "assembled", drawn.mm_per_px)
    assert (recipe.view.tolerances.iridescent, recipe.view.tolerances.appearance) == (True, None)
    assert verdicts(recipe, lit(20), lit(21, (95, 125, 95))) == ["pass", "fail"]


def test_more_boards_later_give_the_range_that_all_at_once_would(sim, good_captures, recipe):
    later = teach_more(teach(good_captures[:2], "assembled", sim.mm_per_px), good_captures[2:])
    assert later.boards == recipe.boards
    for name in ("color", "height"):
        found, expected = (getattr(taught.view.tolerances.look, name).span for taught in (later, recipe))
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
    assert (taught.view.tolerances.iridescent, recipe.view.tolerances.iridescent) == (True, False)
    good, dirty = (Inspector(taught).inspect(sim.board(1, defects).capture) for defects in ([], ["dirt"]))
    assert (good.verdict, dirty.verdict) == ("pass", "fail")
    assert good.network_share < 0.3
