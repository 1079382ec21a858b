"""What each format's reader returns, and the pieces that they share."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...files.finding import entries, images_in, is_depth
from ...result import ASSEMBLED_LABELS, BARE_LABELS

UNSPLIT = "all"
PART_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
GOLDEN_FOLDERS = ("golden", "goldens", "PCB_USED")
SIDE_FOLDERS = (*GOLDEN_FOLDERS, "depth", "golden_depth")

_LABELS = {name.replace("_", ""): name for name in BARE_LABELS + ASSEMBLED_LABELS} | {
    "opencircuit": "open",
    "shortcircuit": "short",
}


@dataclass(frozen=True)
class LabelledBox:
    where: str  # file and line
    label: str
    xyxy: tuple[float, ...]


@dataclass
class Entry:
    """One labelled image. Its problems only count if its part of the set is used."""

    where: str
    image: Path
    boxes: list[LabelledBox] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    relative_boxes: bool = False  # as shares of the image's size
    stated_size_wh: tuple[float, ...] | None = None
    unlabelled: bool = False
    goldens: tuple[Path, ...] = ()
    group: str = ""


@dataclass(frozen=True)
class Listing:
    classes: tuple[str, ...]
    parts: dict[str, list[Entry]]  # by train, val and test, or UNSPLIT alone
    mm_per_px: float | None = None
    val_group: str | None = None  # the design to validate on, unless the caller names another


def canonical(name: str) -> str:
    """Our spelling of a standard label, such as `Mouse-bite`. A user's own class stays as it is."""
    return _LABELS.get(re.sub(r"[\s_-]", "", name).casefold(), name.strip())


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that holds something, stripped, with its `file:line`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}:{number}", line.strip()


def numbers(values: list, where: str) -> tuple[float, ...]:
    """Raises InputError unless every value is a finite number."""
    result = []
    for value in values:
        try:
            result.append(float(value))
        except (TypeError, ValueError, OverflowError):
            result.append(math.nan)
        if not math.isfinite(result[-1]):
            raise InputError(f"{where}: {value!r} is not a number")
    return tuple(result)


def listed_classes(root: Path) -> tuple[str, ...]:
    """The names in the set's class list, one a line, if it has one."""
    for name in ("classes.txt", "labels/classes.txt", "obj.names", "labels.txt"):
        if (root / name).is_file():
            return tuple(canonical(line) for _, line in lines_of(root / name))
    return ()


def subfolder(root: Path, *names: str) -> Path | None:
    """The first of these that exists, in any letter case."""
    folders = {path.name.casefold(): path for path in root.iterdir() if path.is_dir()}
    return next((folders[name.casefold()] for name in names if name.casefold() in folders), None)


def folders_under(folder: Path) -> Iterator[Path]:
    """The folder and all below it, except those of golden boards and depth."""
    yield folder
    for path in entries(folder):
        if path.is_dir() and path.name.casefold() not in map(str.casefold, SIDE_FOLDERS):
            yield from folders_under(path)


def images_under(folder: Path) -> list[Path]:
    return [image for below in folders_under(folder) for image in images_in(below) if not is_depth(image)]


def files_under(folder: Path, suffix: str) -> list[Path]:
    return [path for below in folders_under(folder) for path in entries(below) if path.suffix.lower() == suffix]


def part_of(path: Path, root: Path) -> str:
    """The part that a path names, as in `images/val`, `train/` or `instances_test2017.json`."""
    words = re.findall("[a-z]+", path.relative_to(root).as_posix().lower())
    return next((PART_NAMES[word] for word in words if word in PART_NAMES), UNSPLIT)
