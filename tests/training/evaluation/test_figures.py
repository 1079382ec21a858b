import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection import Defect, Reason, Result, Verdict
from pcb_inspection.training.evaluation import Evaluation
from pcb_inspection.training.evaluation.matching import BoardOutcome, match

HERE, THERE, AWAY = (10, 10, 50, 50), (100, 10, 140, 50), (300, 300, 340, 340)


def call(label, box, score=0.9):
    return Defect(label, score, box, box)


def outcome(truths, calls, faint=(), error=False):
    verdict = Verdict.ERROR if error else Verdict.FAIL if calls else Verdict.PASS
    result = Result(verdict, Reason.BLURRED if error else Reason.NONE, "too soft" if error else "", calls)
    boxes = np.float32([box for _, box in truths]).reshape(-1, 4)
    return BoardOutcome("board", boxes, tuple(label for label, _ in truths), result, [*calls, *faint])


def evaluation(*outcomes):
    return Evaluation("set", ("open", "short", "spur"), list(outcomes), [])


@pytest.mark.parametrize(
    ("calls", "findings"),
    [
        ([], ["missed"]),
        ([call("open", HERE)], ["named"]),
        ([call("short", HERE)], ["misnamed"]),
        ([call("anomaly", (28, 28, 32, 32))], ["misnamed"]),
        ([call("anomaly", AWAY)], ["missed", "false_call"]),
        ([call("open", (45, 45, 85, 85))], ["missed", "false_call"]),
        ([call("anomaly", (0, 0, 640, 640))], ["missed", "false_call"]),
        ([call("anomaly", HERE), call("open", (12, 12, 50, 50))], ["named", "repeat"]),
        ([call("open", HERE), call("open", (12, 12, 50, 50))], ["named", "false_call"]),
    ],
)
def test_what_calls_make_of_one_open(calls, findings):
    assert [found.finding for found in outcome([("open", HERE)], calls).matches] == findings


BOXES = st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(1, 30)] * 2).map(
    lambda b: (*b[:2], b[0] + b[2], b[1] + b[3])
)
LABELLED = st.lists(st.tuples(st.sampled_from(["open", "short"]), BOXES), max_size=5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(LABELLED, LABELLED)
def test_every_defect_and_every_call_counts_once(truths, called):
    calls = [call(*labelled) for labelled in called]
    matches = match(np.float32([box for _, box in truths]).reshape(-1, 4), tuple(label for label, _ in truths), calls)
    assert [(found.true_label, found.true_box_xyxy) for found in matches if found.true_label] == truths
    assert sorted(id(found.call) for found in matches if found.call) == sorted(map(id, calls))


def test_counts_on_a_worked_example():
    figures = evaluation(
        outcome([("open", HERE), ("short", THERE)], [call("open", HERE), call("anomaly", THERE), call("spur", AWAY)]),
        outcome([("open", HERE)], [call("open", (10, 10, 50, 25))]),  # named, but at an IoU under 0.5
        outcome([("open", HERE)], [], faint=[call("open", HERE, 0.05)]),
        outcome([("short", HERE)], [], error=True),
        outcome([], []),
    )
    counts = figures.counts
    assert (counts.defects, counts.found, counts.named, counts.false_calls) == (5, 3, 2, 1)
    assert (counts.escapes_per_board, counts.false_calls_per_board) == (2 / 5, 1 / 5)
    assert (counts.precision, counts.recall, counts.f1) == (1 / 4, 1 / 5, 2 / 9)
    assert counts.verdicts == {
        "defective": {"pass": 1, "fail": 2, "error": 1},
        "good": {"pass": 1, "fail": 0, "error": 0},
    }
    assert counts.confusion == {
        "open": {"open": 2, "(nothing)": 1},
        "short": {"anomaly": 1, "(nothing)": 1},
        "(nothing)": {"spur": 1},
    }
    assert "1 blurred\n  board: too soft" in figures.summary()
    assert figures.to_dict()["errors"] == [{"name": "board", "reason": "blurred", "message": "too soft"}]


def test_average_precision_on_a_worked_example():
    figures = evaluation(
        # open: a hit, a false call and a faint hit, so precision is 1 up to half the recall and then 2/3.
        outcome([("open", HERE)], [call("open", HERE), call("open", AWAY, 0.8), call("anomaly", THERE, 0.99)]),
        outcome([("open", HERE)], [], faint=[call("open", HERE, 0.05)]),
        # short: an IoU of 0.72, which passes five of the ten thresholds.
        outcome([("short", (0, 0, 100, 100))], [call("short", (0, 0, 100, 72))]),
        outcome([], []),
    )
    for metric in (figures.coco, figures.ultralytics):
        assert metric.ap50 == pytest.approx({"open": 5 / 6, "short": 1}, abs=0.007)
        assert metric.ap50_95 == pytest.approx({"open": 5 / 6, "short": 0.5}, abs=0.007)
        assert (metric.map50, metric.map50_95) == pytest.approx((11 / 12, 2 / 3), abs=0.007)


def test_no_calls_score_zero_and_no_defects_score_nothing(tmp_path):
    silent = evaluation(outcome([("open", HERE)], []))
    assert (silent.coco.map50, silent.ultralytics.map50, silent.counts.precision) == (0, 0, None)
    good = evaluation(outcome([], []))
    assert (good.coco, good.counts.found_share) == (None, None)
    assert "good boards: 1 pass" in good.summary()
    good.save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "metrics.json",
        "boards.jsonl",
        "confusion.png",
        "mistakes.png",
    }
