from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pcb_inspection import Capture
from pcb_inspection.errors import InputError
from pcb_inspection.files import read_capture
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.training.datasets import Dataset, LabelledPair
from pcb_inspection.training.evaluation import evaluate


@pytest.fixture(scope="module")
def pair(sim, good_captures):
    board = sim.board(3, ["component_missing", "dirt"])
    golden, *more = (lambda capture=capture: capture for capture in good_captures)
    boxes, labels = np.float32([d.box_xyxy for d in board.defects]), tuple(d.label for d in board.defects)
    size_wh = sim.camera.color_size_px
    return LabelledPair("b", "small", "small", boxes, labels, size_wh, lambda: board.capture, golden, tuple(more))


def dataset(sim, *pairs):
    return Dataset(ASSEMBLED_LABELS, "assembled", list(pairs), sim.mm_per_px)


def test_the_counts_come_from_what_the_line_would_say(sim, pair, inspector):
    evaluation = evaluate(dataset(sim, pair))
    (outcome,) = evaluation.outcomes
    assert outcome.result.defects == inspector.inspect(pair.capture()).defects
    assert evaluation.counts.found == 2
    assert evaluation.simulated


def test_boards_that_cannot_be_judged_stay_in_the_figures(sim, pair, tmp_path):
    def black():
        return Capture(np.zeros((680, 800, 3), np.uint8))

    unread = replace(pair, name="unread", capture=partial(read_capture, tmp_path / "absent.png"))
    untaught = replace(pair, name="untaught", golden_key="z", golden=black)
    mislabelled = replace(pair, boxes_xyxy=np.float32([[5, 5, 25, 25]]), labels=("lifted_pin",))
    evaluation = evaluate(dataset(sim, mislabelled, unread, untaught))
    assert [(o.name, o.result.reason) for o in evaluation.errors] == [
        ("unread", "bad_image"),
        ("untaught", "not_ready"),
    ]
    assert (evaluation.counts.defects, evaluation.counts.found) == (5, 0)
    captions = [mistake.caption.split(":")[0] for mistake in evaluation.mistakes]
    assert captions == ["error", "missed lifted_pin", "false call", "false call"]


def test_a_wrong_model_stops_the_run(sim, pair):
    with pytest.raises(InputError, match="model nowhere"):
        evaluate(dataset(sim, pair), model="nowhere")
