"""COCO: one JSON file a part. It is often a single line, so problems are placed by list index."""

import json
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from ...errors import InputError
from .listing import Entry, LabelledBox, Listing, canonical, files_under, images_under, part_of, read_text


class _Item(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)  # ids may be numbers or text


class _Image(_Item):
    id: str
    file_name: str
    width: float = 0
    height: float = 0


class _Annotation(_Item):
    image_id: str
    category_id: str
    bbox: tuple[float, float, float, float]


class _Category(_Item):
    id: str
    name: str = Field(min_length=1)
    supercategory: str | None = None


class _Info(_Item):
    mm_per_px: PositiveFloat | None = None  # our addition


class _File(_Item):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]
    info: _Info | None = None


def read(root: Path, file: Path | None = None) -> Listing | None:
    """None if the folder has another layout."""
    files = [file] if file else [path for path in files_under(root, ".json") if _is_coco(path)]
    if not files:
        return None
    images = defaultdict(list)
    for image in images_under(root):
        images[image.name].append(image)
    classes: dict[str, None] = {}
    parts: dict[str, list[Entry]] = {}
    for path in files:
        content = _load(path)
        part = part_of(path, root)
        if part in parts:
            raise InputError(f"{root}: several COCO files label the same part; name one instead of the folder")
        names, mm_per_px = _class_names(content), content.info.mm_per_px if content.info else None
        classes |= dict.fromkeys(names.values())
        parts[part] = _entries(path, content, names, images, root)
    return Listing(tuple(classes), parts, mm_per_px)


def _is_coco(path: Path) -> bool:
    """The usual names count too, so that a broken file is reported and not passed over."""
    return (
        path.stem.lower().lstrip("_").startswith(("annotations", "instances")) or b'"categories"' in path.read_bytes()
    )


def _load(path: Path) -> _File:
    try:
        return _File.model_validate(json.loads(read_text(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        raise InputError(f"{path}: {place.lstrip('.') or 'the file'}: {first['msg']}") from error


def _class_names(content: _File) -> dict[str, str]:
    """By id. Some exports add the parent of all classes as a category that nothing uses; it is left out."""
    used = {annotation.category_id for annotation in content.annotations}
    parents = {category.supercategory for category in content.categories if category.supercategory != category.name}
    return {c.id: canonical(c.name) for c in content.categories if c.id in used or c.name not in parents}


def _entries(
    path: Path, content: _File, names: dict[str, str], images: dict[str, list[Path]], root: Path
) -> list[Entry]:
    by_id: dict[str, Entry] = {}
    for index, image in enumerate(content.images):
        where = f"{path}: images[{index}]"
        if image.id in by_id:
            raise InputError(f"{where}: the id {image.id} is used twice")
        file = _image_file(image.file_name, path, images, root)
        by_id[image.id] = Entry(where, file, stated_size_wh=(image.width, image.height))
    for index, annotation in enumerate(content.annotations):
        where = f"{path}: annotations[{index}]"
        entry = by_id.get(annotation.image_id)
        if entry is None:
            raise InputError(f"{where}: no image has the id {annotation.image_id}")
        x, y, width, height = annotation.bbox
        if annotation.category_id in names:
            entry.boxes.append(LabelledBox(where, names[annotation.category_id], (x, y, x + width, y + height)))
        else:
            entry.problems.append(f"{where}: unknown class {annotation.category_id}; no category has that id")
    return list(by_id.values())


def _image_file(file_name: str, path: Path, images: dict[str, list[Path]], root: Path) -> Path:
    """The image of that name whose folders agree best with `file_name`, and then with the JSON file's part."""
    stated = PureWindowsPath(file_name)  # which splits at either slash
    candidates = images.get(stated.name, [])
    candidates = [c for c in candidates if c.parts[-len(stated.parts) :] == stated.parts] or candidates
    candidates = [c for c in candidates if part_of(c.parent, root) == part_of(path, root)] or candidates
    if len(candidates) > 1:
        raise InputError(f"{path}: {file_name} could be {candidates[0]} or {candidates[1]}; give its folder too")
    return candidates[0] if candidates else root / stated.as_posix()
