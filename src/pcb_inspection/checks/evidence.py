"""What checks return."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from ..errors import CaptureError
from ..geometry import as_boxes, shares_within
from ..register.golden import RegisteredBoard
from ..result import Box, Defect, PartReading

# What evidence can show, beside the detector's labels.
COLOR = "color"
HEIGHT = "height"
MOVE = "move"  # a difference that vanishes when a part that has moved is put back

# The share of a piece of evidence that must lie in a rule's zone. The detector's boxes have some room round the defect.
WITHIN_ZONE = 0.85
CALL_WITHIN_ZONE = 0.5
COVERED = 0.6  # of a difference must lie in the zones of named defects, for it to be part of them


@dataclass(frozen=True)
class Evidence:
    """A place on the board, and how far past its own limit it is.

    A measurement that stays within its limit is a rule: it `allows` the evidence in its zone that shows nothing but
    what was measured. Past its limit it allows nothing.
    """

    defect: Defect  # as it would be reported
    excess: float  # the value over its limit
    shows: frozenset[str] = frozenset()  # empty for a measurement, which no rule can allow
    allows: frozenset[str] = frozenset()
    zone_xyxy: Box | None = None  # in the capture: how far the differences reach that this accounts for
    is_ordinary: bool = False  # worth listing only if it has allowed something

    @property
    def is_past_limit(self) -> bool:
        return not self.excess < 1  # NaN is

    def allowed(self, boxes_xyxy: np.ndarray, shows: frozenset[str]) -> np.ndarray:
        """Which of these boxes in the capture it allows, if that is what they show."""
        if self.is_past_limit or not self.zone_xyxy or not shows or not shows <= self.allows:
            return np.zeros(len(boxes_xyxy), bool)
        least = WITHIN_ZONE if shows & {COLOR, HEIGHT} else CALL_WITHIN_ZONE
        return shares_within(boxes_xyxy, as_boxes([self.zone_xyxy]))[:, 0] > least


class Move(NamedTuple):
    """A part that lies off its place, but within its limits. In the golden's pixels."""

    outline_xy: np.ndarray  # (4, 2), as taught
    zone_xyxy: np.ndarray  # round both places
    moved_from_taught: np.ndarray


@dataclass(frozen=True, eq=False)
class ScoreMaps:
    """Grids of cells over the golden image. Each is 1 at its limit."""

    score: np.ndarray  # from 1, a difference from the good boards is evidence
    candidates: np.ndarray  # from 1, it is worth a look by the detector
    cell_px: float
    by_appearance: bool = False
    ordinary: float = 0.0  # the score that good boards reached in colour, where they are restless


@dataclass(frozen=True, eq=False)
class Findings:
    """Of one check, or the sum of several. A sum holds all that its parts held."""

    evidence: list[Evidence] = field(default_factory=list)
    doubts: list[CaptureError] = field(default_factory=list)  # what should have been seen, and could not be
    is_widespread: bool = False  # more places differ than could be looked at
    marked_units: list[int] = field(default_factory=list)
    parts: list[PartReading] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    maps: ScoreMaps | None = None
    serial: str = ""
    network_share: float = 0.0

    def __add__(self, other: "Findings") -> "Findings":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Findings(*(ours + theirs if isinstance(ours, list) else ours or theirs for ours, theirs in pairs))  # type: ignore[arg-type]

    def allowed(self, boxes_xyxy: np.ndarray, shows: frozenset[str]) -> np.ndarray:
        """Which of these boxes in the capture some rule allows."""
        allowed = np.zeros(len(boxes_xyxy), bool)
        for rule in self.evidence:
            if rule.allows:
                allowed |= rule.allowed(boxes_xyxy, shows)
        return allowed


class Check(Protocol):
    """Keeps nothing from board to board."""

    stage: str  # under which its time is reported

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        """Only what this check has found. Raises CaptureError if the capture proves nothing at all."""
