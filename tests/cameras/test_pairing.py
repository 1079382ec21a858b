import math
import random
from types import SimpleNamespace
from unittest.mock import ANY

import pytest

from pcb_inspection.cameras.board import Frame, Trigger
from pcb_inspection.cameras.pairing import Pairer
from pcb_inspection.cameras.settings import CameraSettings

from .messages import header


class Line:
    """Feeds a Pairer. A frame's message is the name of its board, and each event comes 1 ms after the last."""

    def __init__(self, **settings):
        self.pairer = Pairer(CameraSettings(**settings))
        self.now_s = 100.0
        self.boards = []

    def wait(self, seconds=0.001):
        self.now_s += seconds
        self.boards += self.pairer.boards(self.now_s)
        return self

    def id(self, name, ago_s=0, request=None):
        self.pairer.add_trigger(Trigger(name, self.now_s - ago_s, self.now_s, request))
        return self.wait()

    def color(self, name, stamp_s, ago_s=0, lost_before=0):
        self.pairer.add_color(Frame(name, header(stamp_s), self.now_s - ago_s, self.now_s, lost_before))
        return self.wait()

    def depth(self, name, stamp_s, ago_s=0):
        self.pairer.add_depth(Frame(name, header(stamp_s), self.now_s - ago_s, self.now_s))
        return self.wait()

    def both(self, name, stamp_s):
        return self.color(name, stamp_s).depth(name, stamp_s)

    def outcome(self):
        """(id, colour, depth or the reason for none) of each board, once every time-out has passed."""
        self.wait(0.1).wait(8).wait(20)
        assert not self.pairer.pending
        return [
            (
                b.board_id,
                b.color and b.color.message,
                b.depth_fault.reason if b.depth_fault else b.depth and b.depth.message,
            )
            for b in self.boards
        ]


def test_equal_stamps_pair_at_once():
    assert len(Line().depth("a", 1).color("a", 1).boards) == 1


@pytest.mark.parametrize(("gap_s", "depth"), [(0.001, "a"), (-0.03, "a"), (2, "depth_stale"), (-2, "depth_stale")])
def test_stamps_pair_within_the_tolerance_and_stale_depth_makes_one_result(gap_s, depth):
    assert Line().color("a", 5).depth("a", 5 + gap_s).both("b", 9).outcome() == [("", "a", depth), ("", "b", "b")]
    assert Line().depth("a", 5 + gap_s).color("a", 5).outcome() == [("", "a", depth)]


def test_trigger_pairing_ignores_stamps_but_not_triggers():
    line = Line(pairing="trigger").id("a").depth("a", 3).wait(2).color("a", 1)
    line.id("b").color("b", 4).id("c").depth("c", 4.5).color("c", 7).id("d").color("d", 9).depth("c", 4.5)
    assert line.outcome() == [
        ("a", "a", "a"),
        ("b", "b", "depth_missing"),
        ("c", "c", "c"),
        ("d", "d", "depth_missing"),
    ]


def test_a_board_does_not_take_its_neighbours_depth_even_within_the_tolerance():
    line = Line().color("a", 1).depth("b", 1.011).color("b", 1.01)
    assert line.outcome() == [("", "a", "depth_missing"), ("", "b", "b")]


def test_a_frozen_camera_is_noticed_behind_fresh_stamps():
    first, second = (SimpleNamespace(data=data) for data in (b"1234", b"1235"))
    line = Line(refuse_repeated_depth=True).both(first, 1).color(second, 2).depth(first, 2).both(second, 3)
    assert [depth for _, _, depth in line.outcome()] == [first, "depth_stale", second]


def test_a_later_pair_ends_the_wait_for_a_lost_frame():
    assert len(Line().color("a", 1).both("b", 2).depth("c", 3).both("d", 4).boards) == 4


def test_a_frame_that_comes_after_its_time_out_makes_no_second_result():
    line = Line().color("a", 1).wait(8).depth("a", 1).color("b", 1.02).wait(0.1).depth("b", 1.021).wait(0.1)
    line.depth("c", 3).wait(20).color("c", 3)
    assert line.outcome() == [("", "a", "depth_missing"), ("", "b", "b"), ("", None, "c")]
    assert line.pairer.late_frames == 2


def test_unstamped_frames_pair_one_board_at_a_time_and_never_by_guess():
    assert Line().both("a", 0).wait(0.1).both("b", 0).outcome() == [("", "a", "a"), ("", "b", "b")]
    assert ("", "a", "b") not in Line().color("a", 0).both("b", 0).outcome()


def test_the_next_id_may_overtake_a_large_frame():
    line = Line().id("a").depth("a", 1).id("b").color("a", 1, ago_s=0.0025).both("b", 2)
    assert line.outcome() == [("a", "a", "a"), ("b", "b", "b")]


def test_a_frame_waits_for_an_id_that_it_overtook_but_not_for_ever():
    line = Line()
    line.pairer.expected = {"board_id"}
    assert len(line.both("a", 1).wait(3).id("a", ago_s=3.1).boards) == 1
    assert len(line.both("b", 2).id("c").boards) == 2
    assert len(line.both("c", 3).both("d", 4).wait(8).both("e", 5).boards) == 5
    assert [board_id for board_id, _, _ in line.outcome()] == ["a", "", "c", "", ""]


def test_an_id_is_used_once_and_a_late_one_is_not_given_to_the_next_board():
    line = Line().id("a").both("a", 1).both("b", 2).wait(1).both("c", 3).id("c", ago_s=0.5).both("d", 4)
    assert line.outcome() == [("a", "a", "a"), ("", "b", "b"), ("", "c", "c"), ("c", None, None), ("", "d", "d")]


def test_an_id_whose_frames_were_lost_gets_its_own_result():
    assert Line().id("a").id("b").both("b", 2).outcome() == [("a", None, None), ("b", "b", "b")]
    assert Line().id("a").depth("a", 1).both("b", 2).outcome() == [("a", None, "a"), ("", "b", "b")]
    assert Line().id("a").depth("a", 1).outcome() == [("a", None, "a")]


def test_frames_that_the_transport_lost_get_results():
    line = Line().id("a").color("c", 3, lost_before=2).depth("c", 3)
    assert line.outcome() == [("a", None, None), ("", None, None), ("", "c", "c")]


def test_a_barcode_read_twice_and_a_request_with_its_id_are_one_board_each():
    line = Line().id("a").id("a").both("a", 1).id("", request="goal").id("b").both("b", 2)
    assert line.outcome() == [("a", "a", "a"), ("b", "b", "b")]
    assert line.boards[1].trigger.request == "goal"


def test_a_stream_is_inspected_once_per_trigger():
    line = Line(free_running=True)
    for frame in range(200):
        if frame in (50, 120):
            line.id(f"id {frame}")
        line.color(frame, 1 + frame / 30).depth(frame, 1.004 + frame / 30).wait(1 / 30)
        assert len(line.pairer.frames("color") + line.pairer.frames("depth")) < 24
    assert line.outcome() == [("id 50", 50, 50), ("id 120", 120, 120)]


@pytest.mark.parametrize(("pairing", "skew_s"), [("stamp", 0), ("stamp", 0.03), ("trigger", 2.1)])
def test_whatever_is_lost_or_delayed_each_board_closes_once_and_unmixed(pairing, skew_s):
    for seed in range(150):
        rng = random.Random(seed)
        events, expected = [], []
        last_arrival_s = {"id": 0, "color": 0, "depth": 0}
        for number in range(12):
            name, start_s = f"board {number}", 1 + number * 0.2
            kept = {"id"} | {stream for stream in ("color", "depth") if rng.random() < 0.8}
            if "color" in kept:
                expected.append((name, name, name if "depth" in kept else "depth_missing"))
            else:
                expected.append((name, None, ANY))
            for stream, delay_s in (("id", 0), ("color", 0.6), ("depth", 0.3)):
                sent_s = start_s + (0 if stream == "id" else rng.uniform(0.01, 0.1))
                last_arrival_s[stream] = max(last_arrival_s[stream] + 1e-6, sent_s + rng.uniform(0, delay_s))
                if stream in kept:
                    events.append((last_arrival_s[stream], sent_s, stream, name, start_s))
        line = Line(pairing=pairing)
        for arrived_s, sent_s, stream, name, stamp_s in sorted(events):
            line.now_s = arrived_s
            stamp = () if stream == "id" else (stamp_s + skew_s * (stream == "depth"),)
            getattr(line, stream)(name, *stamp, ago_s=arrived_s - sent_s)
        assert line.outcome() == expected, seed
        assert list(line.pairer.boards(math.inf)) == []
