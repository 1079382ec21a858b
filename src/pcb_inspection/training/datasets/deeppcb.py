"""DeepPCB's layout: `trainval.txt` and `test.txt` name each pair and its label file."""

from pathlib import Path

from ...errors import InputError
from .listing import Entry, LabelledBox, Listing, lines_of, numbers

_CLASSES = {1: "open", 2: "short", 3: "mouse_bite", 4: "spur", 5: "spurious_copper", 6: "pin_hole"}
_LISTS = {"train": "trainval.txt", "test": "test.txt"}
_MM_PER_PX = 1 / 48


def read(root: Path) -> Listing | None:
    """None if the folder has another layout."""
    root = root / "PCBData" if (root / "PCBData").is_dir() else root
    lists = {part: list(lines_of(root / name)) for part, name in _LISTS.items() if (root / name).is_file()}
    if not any(line.endswith(".txt") for lines in lists.values() for _, line in lines):
        return None
    parts = {part: [_entry(root, where, line) for where, line in lines] for part, lines in lists.items()}
    return Listing(tuple(_CLASSES.values()), parts, _MM_PER_PX)


def _entry(root: Path, where: str, line: str) -> Entry:
    words = line.replace("\\", "/").split()
    if len(words) != 2:
        raise InputError(f"{where}: expected an image and its label file, found {line!r}")
    named, label_file = (root / word for word in words)
    entry = Entry(where, _side(named, "test"), goldens=(_side(named, "temp"),), group=named.parent.name)
    try:
        rows = list(lines_of(label_file))
    except InputError as error:
        entry.problems.append(f"{where}: {error}")
        return entry
    for row_where, row in rows:
        try:
            entry.boxes.append(_box(row_where, row))
        except InputError as error:
            entry.problems.append(str(error))
    return entry


def _side(named: Path, side: str) -> Path:
    """A list names X.jpg, and the files are X_test and X_temp, in any format."""
    candidates = [named.with_name(f"{named.stem}_{side}{suffix}") for suffix in (named.suffix, ".png", ".bmp", ".tif")]
    return next((path for path in candidates if path.exists()), candidates[0])


def _box(where: str, row: str) -> LabelledBox:
    words = row.replace(",", " ").split()  # DeepPCB's own description of the format has commas
    if len(words) != 5:
        raise InputError(f"{where}: expected `x1 y1 x2 y2 class`, found {row!r}")
    *xyxy, index = numbers(words, where)
    if index not in _CLASSES:
        raise InputError(f"{where}: unknown class {words[4]}; DeepPCB's classes are 1 to 6")
    return LabelledBox(where, _CLASSES[int(index)], tuple(xyxy))
