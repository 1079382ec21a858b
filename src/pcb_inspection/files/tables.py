"""Tables as spreadsheets save them and people type them."""

import csv
import json
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError

MAX_BYTES = 20_000_000
SEPARATORS = ",;\t|"
_COMMENT = re.compile(r"#(?!N/A\b|NV\b|[A-Z/0]+[!?])")  # but not a spreadsheet's error, such as #REF!


@dataclass(frozen=True)
class Row:
    """Its cells by heading, in lower case with `_` between words: `X (mm)` is `x_mm`."""

    path: Path
    line: int
    cells: dict[str, str]

    def number(self, heading: str) -> float:
        text = self.cells.get(heading, "")
        try:
            if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
                return value
        except ValueError:
            pass
        raise InputError(f"{self.path}:{self.line}: {heading} is {text!r}, not a number")


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB")
    data = path.read_bytes()
    return re.split(r"\r\n|\r|\n", data.decode(json.detect_encoding(data), "replace").replace("\0", ""))


def as_heading(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def read_table(path: Path, headings: Collection[str]) -> list[Row]:
    """The rows below the first line that has these headings, but for empty ones and `#` comments."""
    lines = read_lines(path)
    for first, line in enumerate(lines):
        separator = max(SEPARATORS, key=line.count)
        names = list(map(as_heading, line.split(separator)))
        if set(headings) <= set(names):
            return _rows(path, names, lines[first + 1 :], first + 1, separator)
    raise InputError(f"{path} has no line with the headings {', '.join(headings)}")


def split_rows(path: Path, lines: list[str], lines_above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells, but for empty rows and `#` comments. A space separates by any white space."""
    lines = ["" if _COMMENT.match(line) else " ".join(line.split()) if separator == " " else line for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = lines_above
    try:
        for row in reader:
            first, line = line + 1, lines_above + reader.line_num
            if line > first and sum(text.count('"') for text in lines[first - lines_above - 1 : reader.line_num]) % 2:
                raise InputError(f"{path}:{first}: a quotation mark is not closed")  # it would swallow rows
            if any(cells := [cell.strip(" \t\xa0\x1a") for cell in row]) and not _COMMENT.match(cells[0]):
                yield line, cells
    except csv.Error as error:
        raise InputError(f"{path}:{lines_above + reader.line_num}: {error}") from error


def _rows(path: Path, names: list[str], lines: list[str], lines_above: int, separator: str) -> list[Row]:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{path}:{lines_above}: there are two columns {twice.pop()}")
    rows = []
    for line, cells in split_rows(path, lines, lines_above, separator):
        if any(cells[len(names) :]):
            raise InputError(f"{path}:{line}: there are more cells than headings. Is a comma a decimal point?")
        rows.append(Row(path, line, dict(zip(names, cells, strict=False))))
    return rows
