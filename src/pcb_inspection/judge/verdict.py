"""A board passes only on proof."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..errors import CaptureError
from ..result import Defect, Reason, Result, UnitVerdict, Verdict

SKIPPED = "skipped"
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Ruling:
    """On one view. It holds no verdict, which would hide the view's doubts behind its defects."""

    defects: list[Defect] = field(default_factory=list)
    tolerated: list[Defect] = field(default_factory=list)
    doubts: list[CaptureError] = field(default_factory=list)
    is_widespread: bool = False
    units: frozenset[int] = frozenset()  # of which this view inspects a part
    marked_units: frozenset[int] = frozenset()


def verdict_on(rulings: Sequence[Ruling], merge: Callable[[list[list[Defect]]], list[Defect]]) -> Result:
    """`merge` makes one list of those of the views.

    A defect fails a board even where the rest of it could not be seen. Without one, any doubt is an error.
    """
    skipped = {number for ruling in rulings for number in ruling.marked_units}
    defects = merge([[each for each in ruling.defects if each.unit not in skipped] for ruling in rulings])
    tolerated = merge([[each for each in ruling.tolerated if each.unit not in skipped] for ruling in rulings])
    needed = [ruling for ruling in rulings if not ruling.units or ruling.units - skipped]
    doubts = [doubt for ruling in needed for doubt in ruling.doubts]
    unproved = {number for ruling in needed if ruling.doubts or ruling.is_widespread for number in ruling.units}
    words = ((skipped, SKIPPED), ({each.unit for each in defects}, Verdict.FAIL.value), (unproved, Verdict.ERROR.value))
    units = [
        UnitVerdict(number, next((word for numbers, word in words if number in numbers), Verdict.PASS.value))
        for number in sorted(skipped.union(*(ruling.units for ruling in rulings)))
    ]
    marks = [f"unit {number} has a bad mark" for number in sorted(skipped)]
    also = "".join(f"; also, {remark}" for remark in (*doubts, *marks))
    if any(ruling.is_widespread for ruling in needed):
        outcome = Verdict.FAIL, Reason.WIDESPREAD_DIFFERENCE, f"the board differs in too many places to name{also}"
    elif defects:
        outcome = Verdict.FAIL, Reason.DEFECTS, _in_words(defects) + also
    elif doubts:
        outcome = Verdict.ERROR, doubts[0].reason, str(doubts[0])
    elif units and len(skipped) == len(units):
        outcome = Verdict.ERROR, Reason.NO_UNITS, "every unit has a bad mark"
    else:
        outcome = Verdict.PASS, Reason.NONE, "; ".join(marks)
    return Result(*outcome, defects=defects, tolerated=tolerated, units=units)


def _in_words(defects: list[Defect]) -> str:
    if len(defects) <= _MOST_NAMED and any(defect.designator or defect.note or defect.unit for defect in defects):
        return "; ".join(map(str, defects))
    return ", ".join(f"{count} {label}" for label, count in Counter(defect.label for defect in defects).items())
