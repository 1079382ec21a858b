"""Read a placement file as KiCad, Altium, Eagle, EasyEDA or a spreadsheet wrote it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..errors import InputError
from ..files.tables import SEPARATORS, as_heading, read_lines, split_rows
from .layout import Side
from .lengths import MM_IN, Numbers, is_number, only_possible_unit, unit_in

MAX_PARTS = 100_000

# Headings without their unit and underscores, the most telling first.
_AXIS = "center{0} centre{0} mid{0} centroid{0} pos{0} {0}pos position{0} {0}position {0} location{0} {0}location"
_AXIS += " {0}loc coord{0} {0}coord {0}coordinate sym{0} ref{0}"
_HEADINGS = {
    "designator": "designator refdes ref reference referencedesignator refdesignator component part name",
    "x": _AXIS.format("x"),
    "y": _AXIS.format("y"),
    "rotation": "rotation rot angle orientation rotate symrotate theta",
    "side": "side layer tb boardside topbottom mirror symmirror",
    "package": "package footprint pattern",
}
_SIDES: dict[Side, str] = {
    "top": "top t toplayer topside front f fcu primary no false",
    "bottom": "bottom bot b bottomlayer bottomside back bcu secondary yes true m",
}
_EAGLE = {"designator": 0, "x": 1, "y": 2, "rotation": 3, "package": 5}
_WIDE = re.compile("[\uff01-\uff5e]")  # letters and digits as East Asian keyboards type them
_MOST_TITLE_LINES = 200


@dataclass(frozen=True)
class Placement:
    """In the file's own origin and signs."""

    designator: str
    x_mm: float
    y_mm: float
    rotation_deg: float
    side: Side
    package: str = ""


@dataclass(frozen=True)
class _Table:
    first: int  # the index of the first line of parts
    separator: str
    headings: list[str]  # none in Eagle's files
    columns: dict[str, int]


def read_placements(path: Path, unit: str | None = None) -> list[Placement]:
    """`unit` is mm, mil or inch, for a file that leaves it open. Raises InputError that names the line."""
    lines = [unicodedata.normalize("NFKC", line) if _WIDE.search(line) else line for line in read_lines(path)]
    table = _find_table(path, lines)
    title = "\n".join(lines[: table.first])
    rows = list(_rows(path, lines, table))
    if len(rows) > MAX_PARTS:
        raise InputError(f"{path} has over {MAX_PARTS:,} parts")
    numbers = Numbers(row.get(name, "") for _, row in rows for name in ("x", "y", "rotation"))
    values = [
        [numbers.read(row.get(n, "0"), f"{path}:{line}: {n}") for n in ("x", "y", "rotation")] for line, row in rows
    ]

    in_title = re.search(r"\bunits?(?: used)?\W+(\w+)", title, re.IGNORECASE)
    usual = {
        axis: (table.headings and unit_in(table.headings[table.columns[axis]])) or (in_title and unit_in(in_title[1]))
        for axis in "xy"
    }
    units = [[unit_in(row[axis]) or usual[axis] or usual["x"] or usual["y"] for axis in "xy"] for _, row in rows]
    stated = {each for pair in units for each in pair}
    if unit and None not in stated and stated - {unit}:
        raise InputError(f"{path} says that it is in {(stated - {unit}).pop()}, not in {unit}")
    if None in stated and not unit:
        unit = only_possible_unit([(x, y) for x, y, _ in values], _units_written(table, numbers))
        if unit != "mm" or stated - {None, "mm"}:
            raise InputError(
                f"{path} does not say which unit it is in, and its numbers do not prove millimetres. "
                "Give the unit: --unit mm, --unit mil or --unit inch"
            )
    return [
        Placement(
            row["designator"],
            round(x * MM_IN[x_unit or unit or ""], 6),
            round(y * MM_IN[y_unit or unit or ""], 6),
            rotation,
            _side(row["side"], f"{path}:{line}") if "side" in row else _files_side(path, title),
            row.get("package", ""),
        )
        for (line, row), (x, y, rotation), (x_unit, y_unit) in zip(rows, values, units, strict=True)
    ]


def _find_table(path: Path, lines: list[str]) -> _Table:
    splittings = [
        (index, separator, _cells(line, separator))
        for index, line in enumerate(lines[:_MOST_TITLE_LINES])
        for separator in (max(SEPARATORS, key=line.count), " ")
    ]
    for index, separator, cells in splittings:
        names = [
            re.sub(r"_(mm|mils?|in|inch|inches|um|cm|deg|degrees?)$", "", as_heading(c)).replace("_", "") for c in cells
        ]
        columns = {
            meaning: names.index(found)
            for meaning, known in _HEADINGS.items()
            if (found := next((name for name in known.split() if name in names), None))
        }
        if {"designator", "x", "y"} <= set(columns):
            below = _cells(lines[index + 1], separator) if index + 1 < len(lines) else []
            x_below = "".join(below[columns["x"] : columns["x"] + 1])
            if unit_in(x_below) and not is_number(x_below):  # a row of units
                cells = [
                    f"{cell} {unit}" if unit_in(unit) else cell
                    for cell, unit in zip_longest(cells, below, fillvalue="")
                ]
                index += 1
            return _Table(index + 1, separator, cells, columns)
    for index, separator, cells in splittings:
        may_be_eagles = path.suffix.lower() in (".mnt", ".mnb") or not index
        if may_be_eagles and len(cells) >= 4 and all(map(is_number, cells[1:4])) and not lines[index].startswith("#"):
            return _Table(index, separator, [], _EAGLE)
    raise InputError(f"{path} is no placement file: no line has headings for the designator, x and y")


def _cells(line: str, separator: str) -> list[str]:
    line = re.sub(r'^\W*?#+["\s]*', "", line)
    if separator != " ":
        return [cell.strip(' "\xa0') for cell in line.split(separator)]
    return re.sub(
        r"(?i)\b(mid|ref|pad|center|centre) ([xy])\b| (?=[(\[])", lambda m: m[0].replace(" ", "_"), line
    ).split()


def _rows(path: Path, lines: list[str], table: _Table) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in split_rows(path, lines[table.first :], table.first, table.separator):
        is_footer = sum(map(bool, cells)) == 1 and not re.fullmatch(r"[A-Za-z]+\d+", cells[0])
        if (
            is_footer
            or re.fullmatch(r"(?i)(grand |sub)?(total|sum|summe):?", cells[0])
            or cells[: len(table.headings) or None] == table.headings
        ):
            continue
        spare = len(cells) - len(table.headings) if table.headings else 0
        if table.separator != " " and any(cells[len(cells) - max(spare, 0) :]):
            raise InputError(f"{path}:{line}: there are more cells than headings. Is a comma a decimal point?")
        # Between spaces, a value may be empty or of several words. Then the numbers are counted from the line's end.
        ways = [_picked(cells, table.columns, shift) for shift in {0, spare if table.separator == " " else 0}]
        sound = [way for way in ways if _is_sound(way)]
        if len(sound) > 1:
            raise InputError(f"{path}:{line}: the cells can be matched to the headings in two ways; quote the text")
        row = (sound or ways)[0]
        if not row["designator"]:
            raise InputError(f"{path}:{line}: the designator is empty")
        yield line, row


def _picked(cells: list[str], columns: dict[str, int], shift: int) -> dict[str, str]:
    places = {name: index + shift * (name != "designator") for name, index in columns.items()}
    return {name: cells[index] if 0 <= index < len(cells) else "" for name, index in places.items()}


def _is_sound(row: dict[str, str]) -> bool:
    numbers = all(is_number(row.get(name, "0")) for name in ("x", "y", "rotation"))
    return numbers and _side_or_none(row.get("side", "top")) is not None


def _units_written(table: _Table, numbers: Numbers) -> tuple[str, ...]:
    """By the tool that this table is from."""
    heading = as_heading(table.headings[table.columns["x"]]) if table.headings else ""
    if not heading and numbers.has_fractions:
        return ("mm",)  # Eagle writes mils whole
    return {"posx": ("mm", "inch"), "mid_x": ("mm", "mil")}.get(heading, ("mm", "mil", "inch"))


def _side_or_none(text: str) -> Side | None:
    word = as_heading(text).replace("_", "")
    return next((side for side, words in _SIDES.items() if word in words.split()), None)


def _side(text: str, where: str) -> Side:
    if side := _side_or_none(text):
        return side
    raise InputError(f"{where}: the side is {text!r}, which is neither top nor bottom")


def _files_side(path: Path, title: str) -> Side:
    named = re.search(r"(?i)\.mnb$|(?<![a-z])(bottom|bot|back)(?![a-z])", path.name)
    return "bottom" if named or re.search(r"(?i)\bside\W+bottom", title) else "top"
