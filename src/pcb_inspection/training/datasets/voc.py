"""Pascal VOC: one XML file an image. HRIPCB is such a set, with its golden boards in `PCB_USED`."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ...errors import InputError
from ...result import ASSEMBLED_LABELS, BARE_LABELS
from .listing import (
    Entry,
    LabelledBox,
    Listing,
    canonical,
    files_under,
    images_under,
    lines_of,
    listed_classes,
    numbers,
    part_of,
    subfolder,
)

# The defects of each HRIPCB design were drawn on one photograph, so only a split by design tests anything.
_HRIPCB_TEST_DESIGNS = ("09", "11", "12")
_HRIPCB_VAL_DESIGN = "10"


def read(root: Path) -> Listing | None:
    """None if the folder has another layout."""
    root = subfolder(root, "PCB_DATASET") or root
    files = files_under(subfolder(root, "Annotations") or root, ".xml")
    if not files:
        return None
    images = defaultdict(list)
    for image in images_under(subfolder(root, "JPEGImages", "images") or root):
        images[image.stem.casefold()].append(image)
    listed = listed_classes(root)
    known = listed or BARE_LABELS + ASSEMBLED_LABELS
    found = {file: _entry(file, images.get(file.stem.casefold(), []), known) for file in files}
    stems = {file.stem.casefold() for file in files}
    for stem in sorted(images.keys() - stems):  # labelling tools write no file for an image without boxes
        found |= {image.with_suffix(".xml"): Entry(str(image), image, unlabelled=True) for image in images[stem]}
    used = {box.label for entry in found.values() for box in entry.boxes}
    classes = listed or tuple(label for label in known if label in used)

    parts = defaultdict(list)
    if subfolder(root, "PCB_USED"):
        for file, entry in found.items():
            parts["test" if file.stem.split("_")[0] in _HRIPCB_TEST_DESIGNS else "train"].append(entry)
        has_val = any(file.stem.startswith(f"{_HRIPCB_VAL_DESIGN}_") for file in files)
        return Listing(classes, parts, val_group=_HRIPCB_VAL_DESIGN if has_val else None)
    for file, entry in found.items():
        parts[part_of(file.parent, root)].append(entry)
    return Listing(classes, _image_sets(root / "ImageSets" / "Main", found) or parts)


def _image_sets(folder: Path, found: dict[Path, Entry]) -> dict[str, list[Entry]]:
    lists = {part: folder / f"{part}.txt" for part in ("train", "val", "test")}
    if not lists["train"].is_file() and (folder / "trainval.txt").is_file():
        lists = {"train": folder / "trainval.txt", "test": lists["test"]}
    by_stem = {file.stem: entry for file, entry in found.items()}
    return {
        part: [
            by_stem.get(stem) or Entry(where, Path(stem), problems=[f"{where}: there is no {stem}.xml"])
            for where, stem in lines_of(file)
        ]
        for part, file in lists.items()
        if file.is_file()
    }


def _entry(file: Path, images: list[Path], known: tuple[str, ...]) -> Entry:
    """The image is found by the XML file's name: the `filename` inside is often left from before a renaming."""
    images = [image for image in images if image.parent.name == file.parent.name] or images
    entry = Entry(str(file), images[0] if images else file)
    if len(images) != 1:
        entry.problems.append(f"{file}: expected one image named {file.stem}, found {len(images)}")
    try:
        root, line_of = _parse(file)
        size = [root.findtext(f"size/{side}") or 0 for side in ("width", "height")]
        entry.stated_size_wh = numbers(size, f"{file}:{line_of.get(root.find('size'), 1)}")
    except InputError as error:
        entry.problems.append(str(error))
        return entry
    for element in root.findall("object"):
        try:
            entry.boxes.append(_box(element, file, line_of, known))
        except InputError as error:
            entry.problems.append(str(error))
    return entry


def _box(element: Element, file: Path, line_of: dict[Element | None, int], known: tuple[str, ...]) -> LabelledBox:
    def child(path: str) -> tuple[str, str]:
        found = element.find(path)
        if found is None:
            raise InputError(f"{file}:{line_of[element]}: this object has no {path}")
        return found.text or "", f"{file}:{line_of[found]}"

    name, name_where = child("name")
    if canonical(name) not in known:
        raise InputError(f"{name_where}: unknown class {name!r}; correct it, or list the set's classes in classes.txt")
    corners = [child(f"bndbox/{corner}") for corner in ("xmin", "ymin", "xmax", "ymax")]
    xyxy = tuple(numbers([text], where)[0] for text, where in corners)
    return LabelledBox(corners[0][1], canonical(name), xyxy)


def _parse(file: Path) -> tuple[Element, dict[Element | None, int]]:
    """The tree, and each element's line, which ElementTree's own parser does not keep."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    line_of: dict[Element | None, int] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        line_of[builder.start(tag, attributes)] = parser.CurrentLineNumber

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, builder.end, builder.data
    try:
        parser.Parse(file.read_bytes(), True)
    except expat.ExpatError as error:
        raise InputError(f"{file}:{error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{file}:1: save it as UTF-8 ({error})") from error
    root = builder.close()
    if root.tag != "annotation":
        raise InputError(f"{file}:{line_of[root]}: expected a VOC <annotation>, found <{root.tag}>")
    return root, line_of
