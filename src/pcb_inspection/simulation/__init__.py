"""Simulated RGB-D captures of assembled boards, with exact labels. It needs NumPy and OpenCV only."""

from .catalogue import HELD_OUT_PACKAGES
from .orders import HARD_CASES, MAX_DEFECTS
from .sensor import CAMERAS, Camera, darkened, noisy
from .simulator import Board, Simulator, TrueDefect
from .styles import HELD_OUT_STYLE, STYLES
from .windows import TrainingWindow, training_window

__all__ = [
    "CAMERAS",
    "HARD_CASES",
    "HELD_OUT_PACKAGES",
    "HELD_OUT_STYLE",
    "MAX_DEFECTS",
    "STYLES",
    "Board",
    "Camera",
    "Simulator",
    "TrainingWindow",
    "TrueDefect",
    "darkened",
    "noisy",
    "training_window",
]
