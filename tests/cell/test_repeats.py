import pytest

from pcb_inspection.cell.repeats import Repeats, RepeatSettings

BRIDGE = ("psu", ["solder_bridging"], [[10, 10, 30, 30]])


def alarms_after(boards, **settings):
    repeats = Repeats(RepeatSettings(**settings))
    for board in boards:
        repeats.add(*board)
    return repeats.alarms


def test_one_defect_at_one_place_raises_one_alarm():
    near = ("psu", ["dirt", "solder_bridging"], [[90, 0, 99, 9], [12, 13, 30, 34]])
    assert alarms_after([BRIDGE, near]) == []
    (alarm,) = alarms_after([BRIDGE, ("psu", [], []), near, BRIDGE, BRIDGE])
    assert alarm.startswith("3 of the last 4 boards have solder_bridging at (20, 20)")


@pytest.mark.parametrize(
    "third",
    [("fan", *BRIDGE[1:]), ("psu", ["dirt"], BRIDGE[2]), ("psu", BRIDGE[1], [[40, 10, 60, 30]])],
    ids=["recipe", "label", "place"],
)
def test_something_else_is_no_repeat(third):
    assert alarms_after([BRIDGE, BRIDGE, third]) == []


def test_old_boards_are_forgotten_and_the_alarm_can_be_turned_off():
    assert alarms_after([BRIDGE, BRIDGE, ("psu", [], []), BRIDGE], repeat_boards=3) == []
    assert alarms_after([BRIDGE] * 9, repeat_count=0) == []
