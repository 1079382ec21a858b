"""Find each labelled image's golden boards and depth, by name."""

import re
from functools import cache
from pathlib import Path

from ...errors import InputError
from ...files.finding import DepthFinder, board_key, entries, images_in, is_depth
from ...files.sources import view_of
from .listing import GOLDEN_FOLDERS, PART_NAMES, Entry, subfolder

_SIDE_TAG = re.compile(r"[-_. ](test|temp|template|golden|ref|reference)$")


def assign_goldens(labelled: list[Entry], root: Path, golden: Path | None) -> None:
    """Give each entry the golden boards whose name starts its own, and that name as its group.

    A name may be a file, or a folder of good boards. If no name fits any image, all are good boards of one design.
    """
    if golden is not None and not golden.exists():
        raise InputError(f"{golden}: no such file or folder")
    index, folder_for = cache(_goldens_by_name), cache(lambda folder: _nearest(folder, root, *GOLDEN_FOLDERS))
    unmatched: dict[Path, list[Entry]] = {}
    matched = set()
    for entry in labelled:
        if entry.goldens or entry.problems:
            continue
        source = golden or folder_for(entry.image.parent)
        if source is None:
            raise InputError(f"{root}: no golden boards; put them in {root / 'golden'}, or name them with --golden")
        source = _mirrored(source, entry.image) if source.is_dir() else source
        name = next((start for start in _starts(_name(entry.image)) if start in index(source)), None)
        if name is None:
            unmatched.setdefault(source, []).append(entry)
        else:
            entry.goldens, entry.group = index(source)[name], name
            matched.add(source)
    for source, rest in unmatched.items():
        shared = () if source in matched else _good_boards(source)
        for entry in rest:
            same_view = tuple(board for board in shared if view_of(board.stem) == view_of(entry.image.stem))
            entry.goldens, entry.group = same_view, source.stem + view_of(entry.image.stem)
            if not same_view:
                entry.problems.append(f"{entry.where}: {source} has no golden board for {entry.image.name}")


class DepthFiles:
    """Depth lies beside its image as NAME_depth.*, or under the image's name in `depth/` or `golden_depth/`."""

    def __init__(self, root: Path, depth: Path | None) -> None:
        if depth is not None and not depth.is_dir():
            raise InputError(f"{depth}: no such folder")
        self._depth = depth
        self._finder = cache(DepthFinder)
        self._inside = cache(subfolder)
        self._nearest = cache(lambda folder, name: _nearest(folder, root, name))

    def of_image(self, image: Path) -> Path | None:
        return self._find(image, self._depth or self._nearest(image.parent, "depth"))

    def of_golden(self, golden: Path, image: Path) -> Path | None:
        own = self._find(golden, self._nearest(golden.parent, "golden_depth") or self._inside(golden.parent, "depth"))
        # Under the image's own name, the shared depth folder holds the image's depth.
        return own or (self.of_image(golden) if board_key(golden) != board_key(image) else None)

    def _find(self, image: Path, folder: Path | None) -> Path | None:
        in_folder = None if folder is None else self._finder(_mirrored(folder, image)).depth_of(image)
        return in_folder or self._finder(None).depth_of(image)


def _nearest(folder: Path, root: Path, *names: str) -> Path | None:
    """The closest folder of such a name, looking in `folder` and upwards as far as `root`."""
    inside = [parent for parent in (folder, *folder.parents) if parent.is_relative_to(root) and parent.is_dir()]
    return next((found for parent in (*inside, root) if (found := subfolder(parent, *names))), None)


def _mirrored(folder: Path, image: Path) -> Path:
    """`golden/train` for `images/train/x.png`, if there is one."""
    part = image.parent.name
    return folder / part if part.lower() in PART_NAMES and (folder / part).is_dir() else folder


def _goldens_by_name(source: Path) -> dict[str, tuple[Path, ...]]:
    if not source.is_dir():
        return {}
    folders = {path.name.casefold(): _good_boards(path) for path in entries(source) if path.is_dir()}
    files = {_name(image): (image,) for image in _good_boards(source)}
    return {name: boards for name, boards in (folders | files).items() if boards}


def _good_boards(source: Path) -> tuple[Path, ...]:
    return tuple(image for image in images_in(source) if not is_depth(image)) if source.is_dir() else (source,)


def _name(image: Path) -> str:
    return _SIDE_TAG.sub("", board_key(image))


def _starts(name: str) -> list[str]:
    """`01_short_08`, `01_short` and `01`."""
    return [name, *reversed([name[: separator.start()] for separator in re.finditer(r"[-_. ]", name)])]
