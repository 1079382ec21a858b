"""A board passes only on proof."""

from collections import Counter

from .errors import CaptureError
from .result import Defect, Reason, Verdict


def judge(defects: list[Defect], widespread: bool, doubts: list[CaptureError]) -> tuple[Verdict, Reason, str]:
    """A defect fails a board even where the rest of it could not be seen; without one, any doubt is an error."""
    unseen = "".join(f"; also, {doubt}" for doubt in doubts)
    if widespread:
        return Verdict.FAIL, Reason.WIDESPREAD_DIFFERENCE, f"the board differs in too many places to name{unseen}"
    if defects:
        counts = Counter(defect.label for defect in defects)
        return Verdict.FAIL, Reason.DEFECTS, ", ".join(f"{n} {label}" for label, n in counts.items()) + unseen
    if doubts:
        return Verdict.ERROR, doubts[0].reason, str(doubts[0])
    return Verdict.PASS, Reason.NONE, ""
