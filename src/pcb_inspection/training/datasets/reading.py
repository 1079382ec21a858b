"""Read a labelled set in any layout, and check all of it before anything uses it."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files import DepthScale, image_size_wh, read_capture
from ...result import ASSEMBLED_LABELS, BARE_LABELS, Kind
from . import coco, deeppcb, voc, yolo
from .companions import DepthFiles, assign_goldens
from .listing import UNSPLIT, Entry, LabelledBox, Listing
from .pairs import Dataset, LabelledPair

SPLITS = ("train", "val", "trainval", "test", "all")

_VAL_EVERY = 10
_PROBLEMS_SHOWN = 20
_OVERHANG = 0.01  # of the image's size: labelling tools let a box slip that far over the edge


def read_dataset(
    path: str | Path,
    split: str | None = None,
    *,
    val_group: str | None = None,
    golden: str | Path | None = None,
    depth: str | Path | None = None,
    depth_scale: DepthScale = None,
    kind: Kind | None = None,
) -> Dataset:
    """One split of a set's folder, YOLO data file or COCO file. Only the images' headers are read.

    Without a `split`, it is the set's test part, else its own validation part, else all. A set with no validation
    part gives every tenth training board to `val`; `val_group` holds out one design instead. `golden` and `depth`
    replace the set's folders of those names. Raises InputError, listing each problem with its file and line.
    """
    root, listing = _read_listing(Path(path).resolve())
    assign_goldens([entry for part in listing.parts.values() for entry in part], root, _absolute(golden))
    split = split or next((part for part in ("test", "val") if part in listing.parts), "all")
    entries = _select(listing, split, val_group or listing.val_group)
    if not entries:
        sizes = ", ".join(f"{len(entries)} in {part}" for part, entries in listing.parts.items())
        raise InputError(f"{path}: the set has no boards in {split}; it has {sizes or 'none at all'}")

    pairs = _checked_pairs(entries, DepthFiles(root, _absolute(depth)), depth_scale)
    unlabelled = [entry.image.name for entry in entries if entry.unlabelled]
    if len(unlabelled) == len(entries):
        raise InputError(f"{path}: none of the {len(entries)} images has a label file")
    notes = [
        f"Images without a label file count as good boards: {len(unlabelled)}, such as {n}" for n in unlabelled[:1]
    ]
    classes = tuple(dict.fromkeys(listing.classes))
    return Dataset(classes, kind or _kind(classes, path), pairs, listing.mm_per_px, f"{root.name}, {split}", (*notes,))


def _absolute(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path).resolve()


def _read_listing(path: Path) -> tuple[Path, Listing]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    root, listing = path if path.is_dir() else path.parent, None
    if path.is_dir():
        listing = deeppcb.read(root) or voc.read(root) or coco.read(root) or yolo.read(root)
    elif path.suffix.lower() in yolo.YAML_SUFFIXES:
        listing = yolo.read(root, path)
    elif path.suffix.lower() == ".json":
        root = root.parent if root.name.lower() in ("annotations", "labels") else root
        listing = coco.read(root, path)
    if listing is None:
        raise InputError(f"{path}: found no DeepPCB lists, and no VOC, COCO or YOLO labels")
    return root, listing


def _select(listing: Listing, split: str, val_group: str | None) -> list[Entry]:
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}; choose one of {', '.join(SPLITS)}")
    train, val, test, unsplit = (listing.parts.get(part, []) for part in ("train", "val", "test", UNSPLIT))
    train = train + unsplit
    if val_group is not None:
        both = train + val
        train, val = [e for e in both if e.group != val_group], [e for e in both if e.group == val_group]
        if not val and split in ("train", "val") and not any(entry.problems for entry in both):
            groups = sorted({entry.group for entry in both})
            raise InputError(f"no training design is named {val_group!r}; there are: {', '.join(groups[:20])}")
    elif not val and len(train) > 1:
        every = min(_VAL_EVERY, len(train))
        train, val = [e for index, e in enumerate(train, 1) if index % every], train[every - 1 :: every]
    chosen = {"train": train, "val": val, "trainval": train + val, "test": test, "all": train + val + test}[split]
    # In the set's own order, and once each: data files often name one folder for two parts.
    ids = set(map(id, chosen))
    ordered = (entry for part in listing.parts.values() for entry in part if id(entry) in ids)
    return list({entry.image: entry for entry in ordered}.values())


def _checked_pairs(entries: list[Entry], depth_files: DepthFiles, depth_scale: DepthScale) -> list[LabelledPair]:
    size_of = cache(image_size_wh)
    problems, pairs = [], []
    depth_of: dict[Path, Path | None] = {}
    for entry in entries:
        problems += entry.problems
        if entry.problems:
            continue
        try:
            size_wh = _checked_size(entry, size_of)
        except InputError as error:
            problems.append(str(error) if entry.where in str(error) else f"{entry.where}: {error}")
            continue
        boxes_xyxy = [_pixel_box(box, entry.relative_boxes, size_wh, problems) for box in entry.boxes]
        depth_of[entry.image] = depth_files.of_image(entry.image)
        depth_of |= {golden: depth_files.of_golden(golden, entry.image) for golden in entry.goldens}
        capture, golden, *more = (
            partial(read_capture, f, depth_of[f], depth_scale) for f in (entry.image, *entry.goldens)
        )
        labels = tuple(box.label for box in entry.boxes)
        boxes = np.array(boxes_xyxy, np.float32).reshape(-1, 4)
        key = str(entry.goldens[0])
        pairs.append(
            LabelledPair(entry.image.stem, entry.group, key, boxes, labels, size_wh, capture, golden, (*more,))
        )
    if any(depth_of.values()):
        problems += [f"{image}: it has no depth file, though others do" for image in depth_of if not depth_of[image]]
    if problems:
        more_problems = [f"and {len(problems) - _PROBLEMS_SHOWN} more"] if len(problems) > _PROBLEMS_SHOWN else []
        raise InputError("\n  ".join(["the data set cannot be used:", *problems[:_PROBLEMS_SHOWN], *more_problems]))
    return pairs


def _checked_size(entry: Entry, size_of: Callable[[Path], tuple[int, int]]) -> tuple[int, int]:
    """The image's size. Its golden boards must be readable too."""
    size_wh, *_ = map(size_of, (entry.image, *entry.goldens))
    stated = entry.stated_size_wh
    if stated and all(stated) and stated != size_wh:
        raise InputError(
            f"the labels are for {stated[0]:g}×{stated[1]:g} px, but {entry.image} is {size_wh[0]}×{size_wh[1]} "
            "(after any EXIF rotation)"
        )
    return size_wh


def _pixel_box(box: LabelledBox, relative: bool, size_wh: tuple[int, int], problems: list[str]) -> np.ndarray:
    limits = np.tile(size_wh, 2)
    xyxy = np.array(box.xyxy) * (limits if relative else 1)
    clipped = xyxy.clip(0, limits)
    shown = " ".join(f"{value:g}" for value in xyxy)
    if (abs(xyxy - clipped) > np.maximum(1, _OVERHANG * limits)).any():
        problems.append(f"{box.where}: the box {shown} lies outside the {size_wh[0]}×{size_wh[1]} image")
    elif (clipped[2:] <= clipped[:2]).any():
        problems.append(f"{box.where}: the box {shown} has no area")
    return clipped


def _kind(classes: tuple[str, ...], path: str | Path) -> Kind:
    bare, assembled = (any(label in labels for label in classes) for labels in (BARE_LABELS, ASSEMBLED_LABELS))
    if bare == assembled:
        raise InputError(f"{path}: its classes do not tell whether the boards are bare or assembled; give --kind")
    return "bare" if bare else "assembled"
