"""A plotter font for silkscreen and part markings."""

import numpy as np

from .shapes import path

# Points are "xy" on a grid 4 wide and 6 high. A comma lifts the pen.
_PEN_STROKES = {
    "0": "10 30 41 45 36 16 05 01 10",
    "1": "11 20 26, 16 36",
    "2": "01 10 30 41 42 06 46",
    "3": "00 40 22 32 43 45 36 16 05",
    "4": "36 30 04 44",
    "5": "40 00 02 32 43 45 36 06",
    "6": "30 20 02 05 16 36 45 44 33 03",
    "7": "00 40 16",
    "8": "13 02 01 10 30 41 42 33 13 04 05 16 36 45 44 33",
    "9": "16 26 44 41 30 10 01 02 13 43",
    "A": "06 20 46, 14 34",
    "C": "41 30 10 01 05 16 36 45",
    "D": "00 06 26 44 42 20 00",
    "E": "40 00 06 46, 03 33",
    "J": "30 35 26 16 05",
    "L": "00 06 46",
    "M": "06 00 23 40 46",
    "P": "06 00 30 41 42 33 03",
    "Q": "10 30 41 45 36 16 05 01 10, 24 46",
    "R": "06 00 30 41 42 33 03, 23 46",
    "T": "00 40, 20 26",
    "U": "00 05 16 36 45 40",
    "V": "00 26 40",
}
_GLYPHS = {
    character: np.concatenate(
        [path([complex(int(xy[0]), int(xy[1])) for xy in run.split()]) for run in runs.split(",")]
    )
    for character, runs in _PEN_STROKES.items()
}
CHARACTERS = "".join(_GLYPHS)
ADVANCE = 5.5 / 6  # from one character to the next, over their height


def lettering(text: str, center: complex, height_mm: float, heading: complex = 1) -> np.ndarray:
    """The (n, 2) segments of one line of `CHARACTERS`."""
    step = 6 * ADVANCE
    segments = np.concatenate([_GLYPHS[character] + index * step for index, character in enumerate(text)])
    middle = complex((len(text) - 1) * step / 2 + 2, 3)
    return center + (segments - middle) * (heading * height_mm / 6)
