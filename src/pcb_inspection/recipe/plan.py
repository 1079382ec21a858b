"""Where a recipe's views lie on the whole board. On disk: `views.json`, a picture, and a folder for each view."""

import fcntl
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, ValidationError

from ..errors import InputError
from ..files import read_color
from ..support.atomic import drafted, write_atomically
from ..support.schema import Strict, describe
from . import folder as folders
from .view import View

PLAN_FILE = "views.json"
PICTURE_FILE = "board.jpg"
MAX_VIEWS = 100

_Row = tuple[float, float, float]


class Plan(Strict):
    format_version: Literal[1] = 1
    name: str
    mm_per_px: float = Field(gt=0)  # of the board's picture
    picture_from_goldens: tuple[tuple[_Row, _Row, _Row], ...] = Field(min_length=1, max_length=MAX_VIEWS)
    pick_mm: tuple[float, float] | None = None  # from the board's top left corner; by default its centre


class _Revision(Strict):
    plan: Plan
    view_ids: tuple[str, ...]

    @property
    def id(self) -> str:
        facts = " ".join([self.plan.model_dump_json(exclude_none=True), *self.view_ids])
        return f"{self.plan.name}-{hashlib.sha256(facts.encode()).hexdigest()[:12]}"


def identity(plan: Plan, views: Sequence[View]) -> str:
    return _revision_of(plan, views).id


def encoded(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def write(folder: Path, plan: Plan, picture: np.ndarray, views: Sequence[View], replacing: str | None) -> int:
    """To a new folder, all or nothing; or as the next revision in the recipe's own, a view at a time."""
    if not (folder / PLAN_FILE).is_file():
        with drafted(folder) as draft:
            for number, view in enumerate(views, 1):
                view.save(_view_folder(draft, number))
            (draft / PICTURE_FILE).write_bytes(encoded(picture))
            write_atomically(draft / PLAN_FILE, _as_json(plan))
            return _add_revision(draft, _revision_of(plan, views))
    try:
        with (folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            current = _current(folder)
            if current.plan.picture_from_goldens != plan.picture_from_goldens:
                raise InputError(f"{folder} holds a recipe with other views; name a new or empty folder")
            if replacing and current.id != replacing:
                raise InputError(f"the recipe in {folder} has been changed meanwhile; start again from that revision")
            _add_revision(folder, current)  # a view may have been changed by itself
            for number, (view, current_id) in enumerate(zip(views, current.view_ids, strict=True), 1):
                if view.id != current_id:
                    view.save(_view_folder(folder, number), current_id)
            write_atomically(folder / PLAN_FILE, _as_json(plan))
            return _add_revision(folder, _revision_of(plan, views))
    except OSError as error:
        raise InputError(f"the recipe cannot be saved to {folder}: {error}") from error


def read(folder: Path, revision: int | str | None) -> tuple[tuple[View, ...], Plan, np.ndarray]:
    """Raises InputError."""
    wanted = _current(folder)
    if revision is not None and revision != wanted.id:
        saved = {number: _parsed(_Revision, path) for number, path in folders.revisions(folder).items()}
        found = [each for number, each in saved.items() if str(revision) in (str(number), each.id)]
        if not found:
            raise InputError(
                f"the recipe in {folder} has no revision {revision}; its last is {max(saved, default='none')}"
            )
        wanted = found[0]
    views = tuple(View.load(_view_folder(folder, number), id_) for number, id_ in enumerate(wanted.view_ids, 1))
    return views, wanted.plan, read_color(folder / PICTURE_FILE)


def _revision_of(plan: Plan, views: Sequence[View]) -> _Revision:
    return _Revision(plan=plan, view_ids=tuple(view.id for view in views))


def _current(folder: Path) -> _Revision:
    plan = _parsed(Plan, folder / PLAN_FILE)
    numbers = range(1, len(plan.picture_from_goldens) + 1)
    manifests = (folders.read_manifest(_view_folder(folder, number) / folders.MANIFEST_FILE) for number in numbers)
    return _Revision(plan=plan, view_ids=tuple(manifest.id for manifest in manifests))


def _add_revision(folder: Path, revision: _Revision) -> int:
    """Unless the last one is the same."""
    saved = folders.revisions(folder)
    last = max(saved, default=0)
    if saved and saved[last].read_bytes() == _as_json(revision):
        return last
    write_atomically(folder / folders.REVISIONS_FOLDER / f"{last + 1:04d}.json", _as_json(revision))
    return last + 1


def _as_json(values: Strict) -> bytes:
    return values.model_dump_json(indent=2).encode() + b"\n"


def _parsed[Model: Strict](model: type[Model], path: Path) -> Model:
    try:
        return model.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _view_folder(folder: Path, number: int) -> Path:
    return folder / f"view-{number:02d}"
