import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcb_inspection.cell.handshake import ERROR_CODES, INPUTS, OUTPUTS, Handshake
from pcb_inspection.result import Reason


class Plc:
    def __init__(self):
        self.now_s, self.beats = 0.0, 0
        self.handshake = Handshake(deadline_s=5, heartbeat_s=2, clock=lambda: self.now_s)
        self.handshake.report(True, False, False, 0)

    def write(self, **values):
        for name, value in values.items():
            self.handshake.write(INPUTS.index(name), [value])

    def wait(self, seconds):
        for _ in range(seconds):
            self.now_s, self.beats = self.now_s + 1, self.beats + 1
            self.write(heartbeat=self.beats)

    def trigger(self, trigger_id):
        self.write(trigger=0, acknowledge=0, trigger_id=trigger_id)
        self.write(trigger=1)
        return self.handshake.take()

    def read(self):
        return SimpleNamespace(**dict(zip(OUTPUTS, self.handshake.read(), strict=True)))


@pytest.fixture
def plc():
    plc = Plc()
    plc.wait(1)
    return plc


def test_after_a_start_nothing_reads_as_ok():
    assert not any(Handshake(5, 2).read())
    assert not Plc().read().ready  # until the PLC's heartbeat changes


def test_a_result_is_held_until_it_is_acknowledged(plc):
    request = plc.trigger(7)
    assert (plc.read().ready, plc.read().busy, plc.read().valid) == (0, 1, 0)
    plc.handshake.answer(request, "fail", "defects", defects=2)
    plc.wait(60)
    assert plc.trigger(8) is None
    out = plc.read()
    assert (out.valid, out.verdict, out.result_id, out.defects, out.overrun, out.ready) == (1, 2, 7, 2, 1, 0)
    plc.write(acknowledge=1)
    assert (plc.read().valid, plc.read().verdict, plc.read().ready) == (0, 0, 1)


def test_a_late_pass_is_not_the_next_triggers(plc):
    late = plc.trigger(7)
    plc.wait(6)
    assert (plc.read().verdict, plc.read().error_code) == (3, ERROR_CODES["timeout"])
    plc.write(acknowledge=1)
    plc.trigger(8)
    plc.handshake.answer(late, "pass", "")
    assert (plc.read().valid, plc.read().busy) == (0, 1)


def test_a_lost_heartbeat_takes_a_pass_back_for_good(plc):
    plc.handshake.answer(plc.trigger(7), "pass", "")
    plc.now_s += 3
    plc.wait(1)
    assert (plc.read().verdict, plc.read().error_code) == (3, ERROR_CODES["heartbeat_lost"])


def test_a_cell_that_holds_takes_no_trigger(plc):
    plc.handshake.report(True, True, False, 0)
    assert plc.trigger(7) is None
    assert (plc.read().verdict, plc.read().error_code, plc.read().holding) == (3, ERROR_CODES["not_ready"], 1)


def test_every_reason_for_an_error_has_a_code_of_its_own():
    assert set(Reason) - set(ERROR_CODES) == {"", "defects", "widespread_difference"}
    assert len(set(ERROR_CODES.values())) == len(ERROR_CODES)


def test_the_manual_has_the_codes_in_their_order():
    rows = re.findall(r"^\| (\d0) \| (`.*`) \|$", (Path(__file__).parents[2] / "docs" / "plc.md").read_text(), re.M)
    documented = {name.strip("`"): int(first) + n for first, names in rows for n, name in enumerate(names.split(", "))}
    assert documented | {"heartbeat_lost": 50, "no_recipe": 51} == ERROR_CODES


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["trigger", "acknowledge", "wait", "silence", "pass", "old pass", "fail"]), max_size=25)
)
def test_pass_is_only_ever_read_with_the_id_that_passed(steps):
    plc, requests, passed = Plc(), [], set()
    for number, step in enumerate(["wait", *steps]):
        if step == "trigger":
            requests += filter(None, [plc.trigger(number)])
        elif step == "acknowledge":
            plc.write(acknowledge=1)
        elif step in ("wait", "silence"):
            plc.now_s += 3 * (step == "silence")
            plc.wait(1)
        elif requests:
            request = requests[0 if step == "old pass" else -1]
            plc.handshake.answer(request, step.split()[-1], "")
            passed |= {request.trigger_id} if step != "fail" else set()
        out = plc.read()
        assert out.verdict != 1 or (out.valid and out.result_id in passed and not out.busy)
