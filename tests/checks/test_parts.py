import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from pcb_inspection import Inspector, Recipe
from pcb_inspection.cad.design import Cad
from pcb_inspection.checks import Findings
from pcb_inspection.checks.detector.references import WindowCutter
from pcb_inspection.checks.limits import PRESETS
from pcb_inspection.checks.parts.check import PartsCheck
from pcb_inspection.checks.parts.gauge import Gauge
from pcb_inspection.geometry import as_xy, centers, crop, map_boxes, map_points, pixel_box, resizing
from pcb_inspection.models import load_spec
from pcb_inspection.simulation.chance import Chance
from pcb_inspection.simulation.defects import Spoiler
from pcb_inspection.simulation.dirt import speck
from pcb_inspection.simulation.shapes import Pose
from pcb_inspection.simulation.styles import STYLES
from pcb_inspection.teaching.from_cad import with_cad

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def gauged(sim, recipe, good_captures, tmp_path_factory):
    with_cad(recipe, Cad(sim.design.placements()), good_captures).save(folder := tmp_path_factory.mktemp("gauged"))
    return Recipe.load(folder)


def item_of(assembly, designator):
    return next(item for item in assembly.mounted if item.part.designator == designator)


def moving(designator, shift=0j, turn_deg=0.0, then=None):
    """`shift` is along the placement file's axes."""

    def alter(assembly):
        item = item_of(assembly, designator)
        nominal = item.part.pose
        item.pose = Pose(nominal.origin + shift.conjugate(), nominal.turn * cmath.rect(1, -math.radians(turn_deg)))
        if then:
            assert then(Spoiler(assembly, STYLES["blue"].palette, 0.04, Chance(1)), item)

    return alter


def reading_of(result, designator):
    return next(part for part in result.parts if part.designator == designator)


def test_good_boards_pass_with_every_part_measured(sim, gauged):
    for seed in range(4):
        result = Inspector(gauged).inspect(sim.board(seed, rotation_deg=90 * seed).capture)
        assert (result.verdict, len(result.parts)) == ("pass", len(sim.design.parts))
        assert all(part.present and abs(part.height_change_mm) < 0.04 for part in result.parts)


def test_a_shift_within_its_limit_passes_with_its_value(sim, gauged):
    capture = sim.board(1, rotation_deg=180, alter=moving("C3", 0.08 + 0.18j, 2)).capture
    result = Inspector(gauged).inspect(capture)
    part = reading_of(result, "C3")
    assert (part.offset_x_mm, part.offset_y_mm) == pytest.approx((0.08, 0.18), abs=0.025)
    assert (part.rotation_deg, part.height_mm) == (pytest.approx(2, abs=0.5), pytest.approx(0.98, abs=0.04))
    offset_mm = math.hypot(part.offset_x_mm, part.offset_y_mm)
    assert offset_mm == pytest.approx(0.192, abs=0.015)  # from the mean of the taught boards, itself 0.005 mm off
    shifted = f"C3 shifted by {offset_mm:.2f} mm"
    assert result.verdict == "pass"
    assert [str(defect).partition(",")[0] for defect in result.tolerated if "shifted" in defect.note] == [shifted]
    result = Inspector(gauged.with_settings(limits=PRESETS["class3"])).inspect(capture)
    assert (result.verdict, len(result.defects)) == ("fail", 1)
    assert result.message == f"{shifted}, limit 0.15"


def test_a_small_shift_fails_where_the_leads_leave_their_lands(sim, gauged):
    result = Inspector(gauged).inspect(sim.board(1, alter=moving("U1", 0.22)).capture)
    assert "U1 overhangs its land" in result.message


@pytest.mark.parametrize(
    "spoil",
    [
        lambda spoiler, item: spoiler.bridge(item, 1),
        lambda spoiler, item: spoiler.lift(item, 2),
        lambda spoiler, item: spoiler.soil(speck(0.4), item.pose.origin + 1),
    ],
    ids=["bridge", "lift", "dirt"],
)
def test_a_tolerated_shift_hides_no_other_defect(sim, gauged, spoil):
    assert Inspector(gauged).inspect(sim.board(1, alter=moving("U2", 0.12j)).capture).verdict == "pass"
    result = Inspector(gauged).inspect(sim.board(1, alter=moving("U2", 0.12j, then=spoil)).capture)
    assert (result.verdict, result.defects[0].designator) == ("fail", "U2")


def test_a_tolerated_shift_says_nothing_about_the_parts_colour(sim, gauged):
    capture = sim.board(1, alter=moving("C3", 0.12j)).capture
    shifted = Inspector(gauged).inspect(capture)
    assert (shifted.verdict, [defect.designator for defect in shifted.tolerated]) == ("pass", ["C3"])
    body = crop(capture.color, pixel_box(np.array(shifted.tolerated[0].box_xyxy), capture.color.shape))
    tan = body[..., 2] > body[..., 0].astype(int) + 15
    body[tan] = body[tan].mean(1, keepdims=True)
    result = Inspector(gauged).inspect(capture)
    assert (result.verdict, {defect.designator for defect in result.defects}) == ("fail", {"C3"})


@pytest.mark.parametrize(("count", "turn_deg"), [(1, 0), (99, 0), (99, 180)])
def test_leads_that_return_no_depth_are_an_error(sim, gauged, count, turn_deg):
    capture, view = sim.board(1, rotation_deg=turn_deg).capture, gauged.view
    gauge = Gauge(view.golden, view.layouts, view.gauging.marks)
    owner = [view.layouts[0].parts[part].designator for _, part in gauge.marks.part].index("U2")
    leads = gauge.marks.terminal_points[gauge.well_seen_leads & (gauge.marks.terminal_of == owner)][:count]
    depth_from_golden = (
        resizing(capture.color.shape, capture.depth_m.shape) @ view.golden.register(capture).image_from_golden
    )
    for x, y in map_points(depth_from_golden, as_xy(leads.ravel())).round().astype(int).tolist():
        capture.depth_m[y - 2 : y + 3, x - 2 : x + 3] = np.nan
    result = Inspector(gauged).inspect(capture)
    assert (result.verdict, result.reason) == ("error", "depth_holed")
    assert "U2" in result.message


def test_a_missing_part_has_no_measurements_and_an_ignored_one_no_limits(sim, gauged):
    capture = sim.board(1, alter=moving("C3", then=Spoiler.remove)).capture
    result = Inspector(gauged).inspect(capture)
    assert (result.message, reading_of(result, "C3").present, reading_of(result, "C3").offset_x_mm) == (
        "C3 missing",
        False,
        None,
    )
    x1, y1, x2, y2 = result.defects[0].golden_box_xyxy
    assert Inspector(gauged.ignoring((x1 - 20, y1 - 20, x2 + 20, y2 + 20))).inspect(capture).verdict == "pass"


def test_tilt_is_measured_on_a_large_top_and_not_on_a_small_one(sim, gauged):
    def tip(assembly):
        body = item_of(assembly, "U2").body
        body[0] = body[0]._replace(heights=(1.5, 1.5 + body[0].length * math.tan(math.radians(2))))

    result = Inspector(gauged).inspect(sim.board(1, alter=tip).capture)
    assert (reading_of(result, "U2").tilt_deg, reading_of(result, "R1").tilt_deg) == (pytest.approx(2, abs=0.3), None)


def test_without_gauging_defects_still_get_their_designators(sim, gauged):
    result = Inspector(gauged.with_views([replace(gauged.view, gauging=None)])).inspect(
        sim.board(1, alter=moving("C3", 0.5j)).capture
    )
    assert (result.message, result.parts) == ("C3 component_shift", [])


def test_the_reference_of_a_moved_part_can_follow_it(sim, gauged):
    golden = gauged.view.golden
    view = golden.register(sim.board(1, rotation_deg=90, alter=moving("C3", 0.08 + 0.18j, 2)).capture)
    gauge = Gauge(golden, gauged.view.layouts, gauged.view.gauging.marks)
    moves = PartsCheck(gauge, gauged.view.gauging.datum, gauged.settings.limits, [])(view, Findings()).moves
    (part,) = (
        index for index, (_, p) in enumerate(gauge.marks.part) if gauged.view.layouts[0].parts[p].designator == "C3"
    )
    (move,) = (move for move in moves if np.allclose(centers(move.zone_xyxy), as_xy(gauge.marks.center[part]), atol=8))
    window = np.tile(centers(map_boxes(view.image_from_golden, move.zone_xyxy[None])), 2) + np.array([-24, -24, 24, 24])
    cutter = WindowCutter(golden, gauged.view.tolerances, load_spec("assembled"))
    still, followed = (
        np.sum(np.abs(pair.height_mm - pair.golden_height_mm) > 0.4)
        for pair in (cutter.cut(view, window), cutter.cut(view, window, [move]))
    )
    assert followed < still / 4
