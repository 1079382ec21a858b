"""Numbers and units as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import numpy as np

from ..errors import InputError

MM_IN = {"mm": 1.0, "mil": 0.0254, "inch": 25.4, "cm": 10.0, "um": 0.001}
MAX_BOARD_MM = 700
MAX_REACH_MM = 1300  # from the origin, which may be a drawing sheet's corner
MIN_PITCH_MM = 0.3  # between parts' centres
MAX_PITCH_MM = 15  # between the closer neighbours, among many parts

_UNITS = {"mm": "mm|millimet(er|re)s?", "mil": "mils?|thou", "inch": 'in|inch|inches|"', "cm": "cm", "um": "[uµμ]m"}
_NUMBER = re.compile(
    rf"[r']?([+\-−–]?(?:\d[\d.,' \xa0\u202f]*|[.,]\d+)(?:e[+-]?\d+)?)\s*(?:{'|'.join(_UNITS.values())}|[°\ufffd]|deg)?",
    re.IGNORECASE,
)
_GROUPED = r"[+-]?[1-9]\d{0,2}(%s\d{3})+"


def unit_in(text: str) -> str | None:
    """The one that a value or a heading ends with."""
    ending = text.lower().rstrip(")] ")
    return next((unit for unit, forms in _UNITS.items() if re.search(rf"(?<![a-z])({forms})$", ending)), None)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


class Numbers:
    """The numbers of one file. They tell between them whether a comma is a decimal point."""

    def __init__(self, texts: Iterable[str]) -> None:
        marked = [digits for digits in map(_digits, texts) if re.search("[.,]", digits)]
        certain = (d for d in marked if not re.fullmatch(_GROUPED % "[.,]", d) or ("." in d and "," in d))
        self.has_fractions = bool(marked)
        self._point = re.findall("[.,]", next(certain, marked[0] if marked else "."))[-1]

    def read(self, text: str, where: str) -> float:
        whole, _, fraction = _digits(text).partition(self._point)
        other = "," if self._point == "." else "."
        if fraction and re.fullmatch(_GROUPED % re.escape(other), whole):
            whole = whole.replace(other, "")
        if other in whole + fraction:
            raise InputError(f"{where} is {text!r}, but other numbers have {self._point!r} as their decimal point")
        try:
            if np.isfinite(value := float(f"{whole}.{fraction}" if fraction else whole)):
                return value
        except ValueError:
            pass
        raise InputError(f"{where} is {text!r}, not a number")


def only_possible_unit(places: list[tuple[float, float]], units: Iterable[str]) -> str | None:
    """The unit in which parts at these places could be a board, if there is just one."""
    points = np.unique(np.array(places) @ [1, 1j])
    some = points[:: 1 + len(points) // 200]
    gaps = np.abs(some[:, None] - points)
    pitch = np.percentile(np.where(gaps > 0, gaps, np.inf).min(1), 25) if len(points) > 1 else None
    extent, reach = np.ptp(places, axis=0).max(), np.abs(places).max()

    def is_possible(mm: float) -> bool:
        spaced = pitch is None or (pitch * mm >= MIN_PITCH_MM and (len(points) < 8 or pitch * mm <= MAX_PITCH_MM))
        return bool(spaced and extent * mm <= MAX_BOARD_MM and reach * mm <= MAX_REACH_MM)

    possible = [unit for unit in units if is_possible(MM_IN[unit])]
    return possible[0] if len(possible) == 1 else None


def _digits(text: str) -> str:
    number = _NUMBER.fullmatch(text)
    return re.sub(r"['\s]", "", re.sub("[−–]", "-", number[1])) if number else ""
