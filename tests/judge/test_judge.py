import numpy as np
import pytest

from pcb_inspection import Defect
from pcb_inspection.checks import Evidence
from pcb_inspection.checks.evidence import COLOR, HEIGHT, MOVE
from pcb_inspection.errors import CaptureError
from pcb_inspection.geometry import as_boxes, intersections
from pcb_inspection.judge import Ruling, verdict_on, weigh
from pcb_inspection.result import ANOMALY, DIRT, LIFTED, SHIFT, Reason

PART, ON_PART, ELSEWHERE = (10, 10, 50, 30), (12, 12, 20, 20), (100, 100, 120, 110)
HOLE = CaptureError(Reason.DEPTH_HOLED, "a hole")


def difference(box, *shows):
    return Evidence(Defect(ANOMALY, 0.6, box, box), 1.5, frozenset(shows))


def call(box, label):
    return Evidence(Defect(label, 0.9, box, box), 1.8, frozenset([label]), zone_xyxy=box)


def shift(excess, box=PART, **options):
    defect = Defect(SHIFT, 1.0, box, box, designator="C1", note="shifted")
    return Evidence(defect, excess, allows=frozenset([MOVE, SHIFT]), zone_xyxy=box, **options)


def labels(evidence):
    return tuple([defect.label for defect in found] for found in weigh(evidence))


@pytest.mark.parametrize(
    ("evidence", "defects", "tolerated"),
    [
        ([shift(0.5), difference(ON_PART, MOVE), call(PART, SHIFT)], [], [SHIFT]),
        ([shift(0.5), difference(ON_PART, COLOR), call(PART, SHIFT)], [ANOMALY], [SHIFT]),
        ([shift(0.5), difference(ELSEWHERE, MOVE)], [ANOMALY], [SHIFT]),
        ([shift(0.5), call(ON_PART, DIRT)], [DIRT], [SHIFT]),
        ([shift(1.2), difference(ON_PART, MOVE), call(PART, SHIFT)], [SHIFT], []),
        ([shift(np.nan)], [SHIFT], []),
        ([shift(0.1, is_ordinary=True)], [], []),
        ([shift(0.1, is_ordinary=True), call(PART, SHIFT)], [], [SHIFT]),
        ([call(PART, DIRT), difference(ON_PART, COLOR), difference(ELSEWHERE, COLOR)], [DIRT, ANOMALY], []),
    ],
)
def test_a_rule_allows_only_what_it_measured_and_where(evidence, defects, tolerated):
    assert labels(evidence) == (defects, tolerated)


def test_a_rule_on_height_does_not_allow_what_differs_in_colour_too():
    lift = Evidence(Defect(LIFTED, 1, PART, PART), 0.8, allows=frozenset([HEIGHT]), zone_xyxy=PART)
    assert labels([lift, difference(ON_PART, HEIGHT)]) == ([], [LIFTED])
    assert labels([lift, difference(ON_PART, HEIGHT, COLOR)]) == ([ANOMALY], [LIFTED])


def random_evidence(rng):
    corner = rng.integers(0, 30, 2)
    box = tuple(np.concatenate([corner, corner + rng.integers(3, 40, 2)]).tolist())
    return rng.choice(
        [
            difference(box, rng.choice([COLOR, HEIGHT, MOVE])),
            call(box, rng.choice([SHIFT, DIRT])),
            shift(rng.uniform(0, 1.3), box),
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_evidence_past_its_limit_is_never_lost_and_more_of_it_never_acquits(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        evidence = [random_evidence(rng) for _ in range(rng.integers(1, 7))]
        defects, tolerated = weigh(evidence)
        past = as_boxes(each.defect.box_xyxy for each in evidence if each.is_past_limit)
        assert intersections(past, as_boxes(each.box_xyxy for each in defects + tolerated)).any(1).all()
        further = random_evidence(rng)
        assert not (defects and further.is_past_limit) or weigh([*evidence, further])[0]


def in_unit(number):
    return Defect(DIRT, 0.9, PART, PART, unit=number)


def ruled(*rulings):
    result = verdict_on(rulings, lambda by_view: [defect for defects in by_view for defect in defects])
    return result.verdict, result.reason, [unit.verdict for unit in result.units]


BOTH, FIRST = frozenset([1, 2]), frozenset([1])


def test_a_views_doubt_outlives_its_defects_on_a_unit_that_another_view_skips():
    marking = Ruling(units=FIRST, marked_units=FIRST)
    assert ruled(marking, Ruling([in_unit(1)], doubts=[HOLE], units=BOTH)) == (
        "error",
        "depth_holed",
        ["skipped", "error"],
    )
    assert ruled(marking, Ruling([in_unit(1)], units=BOTH)) == ("pass", "", ["skipped", "pass"])
    assert ruled(marking, Ruling([in_unit(0)], units=BOTH))[0] == "fail"
    assert ruled(marking)[:2] == ("error", "no_units")


def test_a_panel_passes_only_if_each_unit_passes_or_is_skipped():
    rng = np.random.default_rng(0)

    def some(share):
        return frozenset(number for number in (1, 2, 3) if rng.random() < share)

    for _ in range(300):
        seen = [some(0.6) for _ in range(3)]
        views = [
            Ruling(
                list(map(in_unit, units & some(0.1))),
                [],
                [HOLE] * (rng.random() < 0.2),
                rng.random() < 0.05,
                units,
                units & some(0.2),
            )
            for units in seen
        ]
        verdict, _, units = ruled(*views)
        assert verdict != "pass" or set(units) <= {"pass", "skipped"}
