"""Find colour files, and pair them with depth files by name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ..errors import InputError
from .captures import CaptureFiles
from .clouds import CLOUD_SUFFIXES
from .color import IMAGE_SUFFIXES
from .depth import DepthScale

# These are listed, and then refused when read: a board must not go without a verdict because of its format.
_OTHER_IMAGE_SUFFIXES = (".webp", ".gif", ".heic", ".avif", ".jp2", ".pgm", ".ppm", ".exr")
_SUFFIXES = IMAGE_SUFFIXES + CLOUD_SUFFIXES + _OTHER_IMAGE_SUFFIXES  # of two depth files, the earlier suffix wins
_TEXT_SUFFIXES = (".json", ".jsonl", ".txt", ".xml", ".yaml", ".yml", ".csv", ".md")  # which `boards/*` brings along
_COLOR_FOLDERS = ("color", "colour", "rgb", "images")


def _tag(words: str) -> re.Pattern[str]:
    """Matches the word in `NAME_word`, `word` and `word_0001`."""
    return re.compile(rf"(^|[-_. ])({words})$|^({words})[-_. ]?(?=\d)", re.IGNORECASE)


_COLOR_TAG, _DEPTH_TAG = _tag("color|colour|rgb"), _tag("depth|xyz|cloud|points")


def find_captures(
    paths: Iterable[str | Path], depth: str | Path | None = None, depth_scale: DepthScale = None
) -> list[CaptureFiles]:
    """The boards in these files and folders, in the order given, and in natural order within a folder.

    A folder without images of its own stands for its subfolders. NAME.png pairs with NAME_depth.tiff, or with a file
    in the `depth` folder; `depth` may also be the depth file of a single board. Raises InputError for a path that
    does not exist or holds no image.
    """
    files = list(dict.fromkeys(file for path in paths for file in _files_of(Path(path))))
    given_depth = None if depth is None else Path(depth)
    if given_depth is not None and not given_depth.exists():
        raise InputError(f"{given_depth}: no such file or folder")
    colors = [file for file in files if not is_depth(file) and file != given_depth]
    if given_depth is not None and not given_depth.is_dir():
        if len(colors) != 1:
            raise InputError(f"{given_depth}: one depth file cannot serve {len(colors)} images; give a folder")
        return [CaptureFiles(_name(colors[0]), colors[0], given_depth, depth_scale)]

    finder = DepthFinder(given_depth)
    paired = {(color.parent, board_key(color)) for color in colors}
    found = []
    for file in files:
        if not is_depth(file):
            found.append(CaptureFiles(_name(file), file, finder.depth_of(file), depth_scale))
        elif (file.parent, board_key(file)) not in paired:
            found.append(CaptureFiles(_name(file), None, file))
    return found


class DepthFinder:
    """Finds each colour file's depth: in `folder` if given, else beside it, or in `depth/` beside `color/`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._index = cache(_depth_by_key)

    def depth_of(self, color: Path) -> Path | None:
        key = board_key(color)
        if self._folder is not None and self._folder.resolve() != color.parent.resolve():
            return self._index(self._folder, False).get(key)
        beside = self._index(color.parent, True).get(key)
        depth_folder = _depth_folder_beside(color.absolute().parent)
        return beside or (self._index(depth_folder, False).get(key) if depth_folder else None)


def is_depth(file: Path) -> bool:
    return file.suffix.lower() in CLOUD_SUFFIXES or bool(_DEPTH_TAG.search(file.stem))


def board_key(file: Path) -> str:
    """What a board's colour and depth files have in common, whatever their letter case or Unicode form."""
    tag = _DEPTH_TAG if is_depth(file) else _COLOR_TAG
    return unicodedata.normalize("NFC", tag.sub("", file.stem)).casefold()


def images_in(folder: Path) -> list[Path]:
    """The folder's own images and clouds, in natural order."""
    return [file for file in entries(folder) if file.suffix.lower() in _SUFFIXES and not file.is_dir()]


def entries(folder: Path) -> list[Path]:
    """All but hidden entries, with board_2 before board_10."""

    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural)


def _files_of(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [] if path.suffix.lower() in _TEXT_SUFFIXES else [path]
    files = list(_walk(path))
    if not files:
        raise InputError(f"{path}: the folder holds no PNG, JPEG, BMP or TIFF image")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    own = images_in(folder)
    yield from own
    if not own:
        subfolders = [path for path in entries(folder) if path.is_dir()]
        depth_folders = {_depth_folder_beside(subfolder) for subfolder in subfolders}
        for subfolder in subfolders:
            if subfolder not in depth_folders:
                yield from _walk(subfolder)


def _depth_folder_beside(folder: Path) -> Path | None:
    if folder.name.casefold() not in _COLOR_FOLDERS:
        return None
    return next((path for path in folder.parent.iterdir() if path.name.casefold() == "depth" and path.is_dir()), None)


def _depth_by_key(folder: Path, tagged_only: bool) -> dict[str, Path]:
    files = [file for file in images_in(folder) if is_depth(file) or not tagged_only]
    files.sort(key=lambda file: _SUFFIXES.index(file.suffix.lower()), reverse=True)
    return {board_key(file): file for file in files}


def _name(file: Path) -> str:
    """The stem; for a plain `color.png`, its folder's name."""
    return file.stem if board_key(file) else file.absolute().parent.name
