"""YOLO: one text file an image, under `labels/` where the image is under `images/`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ...errors import InputError
from .listing import (
    PART_NAMES,
    Entry,
    LabelledBox,
    Listing,
    canonical,
    files_under,
    folders_under,
    images_under,
    lines_of,
    listed_classes,
    numbers,
    part_of,
    read_text,
)

YAML_SUFFIXES = (".yaml", ".yml")
_LIST_NAMES = ("classes", "labels", "readme", *PART_NAMES)  # text files that label no image


def read(root: Path, data_file: Path | None = None) -> Listing | None:
    """None if the folder has another layout. Of the data file, only `names`, `path` and the parts are used."""
    data_file = data_file or _find_data_file(root)
    data = {} if data_file is None else _load(data_file)
    classes = listed_classes(root) if data_file is None else _names(data, data_file)
    if not classes:
        if any(folder.name == "labels" for folder in folders_under(root)):
            raise InputError(f"{root}: YOLO labels need their class names, in data.yaml or classes.txt")
        return None

    stated = {part: value for key, value in data.items() if (part := PART_NAMES.get(key)) and value}
    parts: dict[str, list[Entry]] = defaultdict(list)
    if data_file is not None and stated:
        for part, value in stated.items():
            for source in value if isinstance(value, list) else [value]:
                parts[part] += _stated_entries(f"{data_file}: {part}", _resolve(str(source), root, data), classes)
    else:
        for entry in _folder_entries(root, classes):
            parts[part_of(entry.image.parent, root)].append(entry)
    return Listing(tuple(classes), parts)


def _find_data_file(root: Path) -> Path | None:
    files = sorted(path for path in root.iterdir() if path.suffix.lower() in YAML_SUFFIXES)
    files = [path for path in files if path.stem.lower() in ("data", "dataset")] or files
    if len(files) > 1:
        raise InputError(f"{root}: name one of {', '.join(path.name for path in files)} instead of the folder")
    return files[0] if files else None


def _load(data_file: Path) -> dict[str, Any]:
    try:
        data = yaml.load(read_text(data_file), yaml.BaseLoader)  # every value stays text: a class may be named `no`
    except yaml.YAMLError as error:
        line = error.problem_mark.line + 1 if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else 1
        raise InputError(f"{data_file}:{line}: not valid YAML: {getattr(error, 'problem', error)}") from error
    if not isinstance(data, dict):
        raise InputError(f"{data_file}: expected `names:` and the folders of the parts")
    return {key: value for key, value in data.items() if value not in ("null", "~")}


def _names(data: dict[str, Any], data_file: Path) -> tuple[str, ...]:
    names = data.get("names")
    if isinstance(names, dict):
        names = [names.get(str(index)) for index in range(len(names))]
    if not isinstance(names, list) or not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"{data_file}: `names` must list the classes, or number them from 0")
    return tuple(map(canonical, names))


def _resolve(source: str, root: Path, data: dict[str, Any]) -> Path:
    """Data files are often moved with a stale `path`, and exports write `../train` for a folder beside them."""
    source = source.replace("\\", "/")
    candidates = [root / str(data.get("path", "")) / source, root / source, root / source.removeprefix("../")]
    return next((path for path in candidates if path.exists()), candidates[0])


def _stated_entries(where: str, source: Path, classes: tuple[str, ...]) -> Iterator[Entry]:
    if source.is_dir():
        yield from _folder_entries(source, classes)
    elif source.is_file():
        for line_where, line in lines_of(source):
            yield _entry(line_where, source.parent / line.replace("\\", "/"), classes)
    else:
        yield Entry(where, source, problems=[f"{where}: {source} does not exist"])


def _folder_entries(folder: Path, classes: tuple[str, ...]) -> Iterator[Entry]:
    images = images_under(folder)
    yield from (_entry(str(image), image, classes) for image in images)
    expected = set(map(_label_file, images))
    for label_folder in {_labels_folder(folder), *(path.parent for path in expected)}:
        for file in files_under(label_folder, ".txt") if label_folder.is_dir() else []:
            if file not in expected and file.stem.lower().split(".")[0] not in _LIST_NAMES:
                expected.add(file)
                yield Entry(str(file), file, problems=[f"{file}: its image is missing"])


def _labels_folder(folder: Path) -> Path:
    """The path with its last `images` as `labels`."""
    for parent in (folder, *folder.parents):
        if parent.name.lower() == "images" and parent.with_name("labels").is_dir():
            return parent.with_name("labels") / folder.relative_to(parent)
    return folder


def _label_file(image: Path) -> Path:
    return _labels_folder(image.parent) / f"{image.stem}.txt"


def _entry(where: str, image: Path, classes: tuple[str, ...]) -> Entry:
    file = _label_file(image)
    entry = Entry(where, image, relative_boxes=True, unlabelled=not file.is_file())
    for row_where, row in [] if entry.unlabelled else lines_of(file):
        try:
            entry.boxes.append(_box(row_where, row, classes))
        except InputError as error:
            entry.problems.append(str(error))
    return entry


def _box(where: str, row: str, classes: tuple[str, ...]) -> LabelledBox:
    words = row.split()
    if len(words) < 5 or len(words) % 2 == 0:
        raise InputError(f"{where}: expected `class x y width height`, or a class and a polygon, found {row!r}")
    index, *values = numbers(words, where)
    if index not in range(len(classes)):
        raise InputError(f"{where}: unknown class {words[0]}; the set names classes 0 to {len(classes) - 1}")
    if max(values) > 1.01:
        raise InputError(f"{where}: YOLO coordinates are shares of the image, from 0 to 1, found {max(values):g}")
    if len(values) == 4:
        x, y, width, height = values
        xyxy = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        xyxy = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    return LabelledBox(where, classes[int(index)], xyxy)
