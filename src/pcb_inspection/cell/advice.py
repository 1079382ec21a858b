"""What an operator should do about each thing that can go wrong."""

from ..result import Reason

_FOR_REASONS = {
    "Put the board flat on the belt, whole in view, and run it again.": "no_board out_of_view poor_fit mirrored",
    "Check that the right recipe is loaded, and that nothing covers the board.": "wrong_board not_ready",
    "Check the lamps and the lens, and that the belt stops before the picture.": "too_dark glare blurred noisy",
    "Check the label on the board.": "no_serial no_units",
    "Run the board again. If it happens often, have the camera and its cable checked.": (
        "color_missing depth_missing depth_holed depth_stale view_missing timeout"
    ),
    "Slow the line down, and run the board again.": "queue_full",
    "Run the board again.": "interrupted not_recorded",
}
_FOR_DIAGNOSTICS = {
    "cell": "Look at the robot and the belt, and find the board that is named. Then say below where it is.",
    "cell: repeats": "Check the paste, the feeder and the nozzle for that place. Then clear the alarm.",
    "cell: plc": "Check that the PLC runs, and its network cable.",
    "inspector": "Load a recipe, or wait until teaching is over.",
    "inspector: records": "Free some space on this station's disk. Boards that were stopped must be run again.",
    "inspector: database": "The line goes on, and loses nothing. Tell whoever looks after the plant's database.",
    "inspector: color": "Check that the camera is on, and its cable.",
    "inspector: depth": "Check that the depth camera is on, and its cable.",
}
_OTHERWISE = "Call the line's engineer."


def for_reason(reason: Reason) -> str:
    return next((advice for advice, reasons in _FOR_REASONS.items() if reason in reasons.split()), _OTHERWISE)


def for_diagnostic(name: str) -> str:
    """`name` is without its namespace."""
    return _FOR_DIAGNOSTICS.get(name, _OTHERWISE)
