"""A board passes only on proof."""

from collections import Counter
from collections.abc import Sequence

from .errors import CaptureError
from .panels import SKIPPED
from .result import Defect, Reason, UnitVerdict, Verdict

_MOST_NAMED = 5


def judge(
    defects: list[Defect], widespread: bool, doubts: list[CaptureError], units: Sequence[UnitVerdict] = ()
) -> tuple[Verdict, Reason, str]:
    """A defect fails a board even where the rest of it could not be seen; without one, any doubt is an error."""
    skipped = [f"unit {unit.number} has a bad mark" for unit in units if unit.verdict == SKIPPED]
    also = "".join(f"; also, {remark}" for remark in (*doubts, *skipped))
    if widespread:
        return Verdict.FAIL, Reason.WIDESPREAD_DIFFERENCE, f"the board differs in too many places to name{also}"
    if defects:
        return Verdict.FAIL, Reason.DEFECTS, _in_words(defects) + also
    if doubts:
        return Verdict.ERROR, doubts[0].reason, str(doubts[0])
    if units and len(skipped) == len(units):
        return Verdict.ERROR, Reason.NO_UNITS, "every unit has a bad mark"
    return Verdict.PASS, Reason.NONE, "; ".join(skipped)


def _in_words(defects: list[Defect]) -> str:
    if len(defects) <= _MOST_NAMED and any(defect.designator or defect.note or defect.unit for defect in defects):
        return "; ".join(map(str, defects))
    return ", ".join(f"{count} {label}" for label, count in Counter(defect.label for defect in defects).items())
