"""A recipe of several views. On disk: `views.json`, the board's picture, and a recipe folder for each view."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, ValidationError

from ..errors import CaptureError, InputError
from ..files import read_color
from ..models.atomic import drafted
from ..models.spec import describe
from ..recipe import Recipe
from ..settings import Settings, Strict

SURVEY_FILE = "views.json"
PICTURE_FILE = "board.jpg"
MAX_VIEWS = 100

_Row = tuple[float, float, float]


class Plan(Strict):
    format_version: Literal[1] = 1
    name: str
    mm_per_px: float = Field(gt=0)  # of the board's picture
    picture_from_goldens: tuple[tuple[_Row, _Row, _Row], ...] = Field(min_length=1, max_length=MAX_VIEWS)
    pick_mm: tuple[float, float] | None = None  # from the board's top left corner; by default its centre


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Its `golden` is the whole board, upright, pieced together at low resolution."""

    plan: Plan
    views: tuple[Recipe, ...]
    golden: np.ndarray
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def mm_per_px(self) -> float:
        return self.plan.mm_per_px

    @property
    def settings(self) -> Settings:
        """The first view's, at the picture's scale."""
        return self.views[0].settings.model_copy(update={"name": self.name, "mm_per_px": self.mm_per_px})

    @property
    def uses_depth(self) -> bool:
        return self.views[0].uses_depth

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"view {number}: {note}" for number, view in enumerate(self.views, 1) for note in view.notes)

    @property
    def pick_axis_xy(self) -> np.ndarray:
        middle_xy = np.divide(self.golden.shape[1::-1], 2)
        return (np.divide(self.plan.pick_mm, self.mm_per_px) if self.plan.pick_mm else middle_xy) + np.array(
            [[0, 0], [10, 0]]
        )

    @cached_property
    def id(self) -> str:
        facts = [self.plan.model_dump_json(exclude_none=True), *(view.id for view in self.views)]
        return f"{self.name}-{hashlib.sha256(' '.join(facts).encode()).hexdigest()[:12]}"

    @cached_property
    def picture_jpeg(self) -> bytes:
        return cv2.imencode(".jpg", self.golden, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()

    def save(self, folder: str | Path) -> None:
        """To a new or empty folder, all or nothing. Raises InputError."""
        with drafted(Path(folder)) as draft:
            for number, view in enumerate(self.views, 1):
                view.save(draft / f"view-{number:02d}")
            (draft / PICTURE_FILE).write_bytes(self.picture_jpeg)
            (draft / SURVEY_FILE).write_text(self.plan.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @staticmethod
    def load(folder: str | Path) -> "Survey":
        path = Path(folder, SURVEY_FILE)
        try:
            plan, picture = Plan.model_validate(json.loads(path.read_bytes())), read_color(Path(folder, PICTURE_FILE))
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}") from error
        except (OSError, ValueError, CaptureError) as error:
            raise InputError(f"the recipe in {folder} cannot be read: {error}") from error
        views = (
            Recipe.load(Path(folder, f"view-{number + 1:02d}")) for number in range(len(plan.picture_from_goldens))
        )
        return Survey(plan, tuple(views), picture, Path(folder).resolve())


def load_recipe(folder: str | Path) -> Recipe | Survey:
    """Of one view or of several. Raises InputError."""
    return Survey.load(folder) if Path(folder, SURVEY_FILE).is_file() else Recipe.load(folder)
