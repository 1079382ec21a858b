"""The recipe as users hold it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import corners, intersections, map_boxes
from ..models.spec import model_name
from ..result import Box, Kind
from . import plan as plans
from .plan import Plan
from .settings import Settings
from .view import View

_OF_ONE_VIEW = {"ignore_xyxy", "code_xyxy", "pick_xy", "pick_deg", "units", "mm_per_px", "name"}


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """Made by `teach`, or loaded. It never changes: methods return a new recipe.

    With a `plan`, places are in `picture`: the whole board, upright, pieced together at low resolution. Without one,
    they are in the only view's golden image.
    """

    views: tuple[View, ...]
    plan: Plan | None = None
    picture: np.ndarray | None = None
    folder: Path | None = None  # where it was loaded from

    def __repr__(self) -> str:
        return f"<Recipe {self.name!r}: {self.kind}, taught from {self.boards}>"

    @property
    def view(self) -> View:
        """For work in the pixels of one view. Raises InputError where there is a plan."""
        if self.plan:
            first = Path(self.folder or "", "view-01")
            raise InputError(f"this is a recipe of several views or of a panel; that takes one view, such as {first}")
        return self.views[0]

    @property
    def settings(self) -> Settings:
        """The first view's, with the name and the scale of the whole."""
        settings, plan = self.views[0].settings, self.plan
        return settings.model_copy(update={"name": plan.name, "mm_per_px": plan.mm_per_px}) if plan else settings

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def kind(self) -> Kind:
        return self.settings.kind

    @property
    def mm_per_px(self) -> float | None:
        return self.settings.mm_per_px

    @property
    def uses_depth(self) -> bool:
        return self.views[0].golden.heights is not None

    @property
    def boards(self) -> int:
        return self.views[0].tolerances.boards

    @property
    def notes(self) -> tuple[str, ...]:
        """What teaching has to tell the user."""
        if not self.plan:
            return self.view.notes
        return tuple(f"view {number}: {note}" for number, view in enumerate(self.views, 1) for note in view.notes)

    @property
    def golden(self) -> np.ndarray:
        return self.view.golden.image if self.picture is None else self.picture

    @property
    def outline_xy(self) -> np.ndarray:
        """The board's corners (4, 2) in `golden`."""
        return corners(np.array([0, 0, *self.golden.shape[1::-1]])) - 0.5 if self.plan else self.view.golden.outline_xy

    @property
    def pick_axis_xy(self) -> np.ndarray:
        """The pick point in `golden`, and a point 10 px from it along the gripper's x axis."""
        sides = np.roll(self.outline_xy, 1, 0) - self.outline_xy
        across, down = sides[(sides[:, 0] / np.linalg.norm(sides, axis=1)).argmax()]
        turn, pick_xy = np.arctan2(down, across) - np.radians(self.settings.pick_deg), self.settings.pick_xy
        if self.plan:
            turn, pick_xy = 0, self.plan.pick_mm and tuple(np.divide(self.plan.pick_mm, self.plan.mm_per_px))
        return np.array(pick_xy or self.outline_xy.mean(0) + 0.5) + np.outer([0, 10], [np.cos(turn), np.sin(turn)])

    @cached_property
    def id(self) -> str:
        """Changes whenever anything that bears on a verdict does."""
        return plans.identity(self.plan, self.views) if self.plan else self.view.id

    @cached_property
    def picture_jpeg(self) -> bytes:
        return plans.encoded(self.golden) if self.plan else self.view.picture_jpeg

    def in_views(self, box_xyxy: Box) -> list[Box | None]:
        """A box of `golden` in each view's own pixels, or None where that view does not inspect it.

        Raises InputError if it is empty, or lies off the board.
        """
        if not self.plan:
            return [self.view.with_settings(ignore_xyxy=[box_xyxy]).settings.ignore_xyxy[0]]
        if len(box_xyxy) != 4 or box_xyxy[2] <= box_xyxy[0] or box_xyxy[3] <= box_xyxy[1]:
            raise InputError(f"{box_xyxy} is not x1, y1, x2, y2 with x1 < x2 and y1 < y2")
        boxes = (map_boxes(each, np.array(box_xyxy, float)) for each in np.linalg.inv(self.plan.picture_from_goldens))
        found = [
            tuple(box.round(1).tolist()) if intersections(box[None], view.golden.box_xyxy[None]).any() else None
            for box, view in zip(boxes, self.views, strict=True)
        ]
        if not any(found):
            raise InputError(f"{tuple(box_xyxy)} lies off the board")
        return found

    def ignoring(self, box_xyxy: Box) -> Recipe:
        """This recipe, with a box of `golden` left uninspected: a label, a date code, a trimmer."""
        return self.with_views(
            view.with_settings(ignore_xyxy=(*view.settings.ignore_xyxy, box)) if box else view
            for view, box in zip(self.views, self.in_views(box_xyxy), strict=True)
        )

    def with_model(self, model: str | Path) -> Recipe:
        """A shipped model's name, or a model folder. Raises InputError."""
        return self.with_settings(model=model_name(model))

    def with_settings(self, **values: object) -> Recipe:
        """This recipe with other settings. Raises InputError for a wrong one, or a place that lies off the board."""
        views = [self.view] if values.keys() & _OF_ONE_VIEW else self.views
        return self.with_views(view.with_settings(**values) for view in views)

    def with_views(self, views: Iterable[View]) -> Recipe:
        return replace(self, views=tuple(views))

    def save(self, folder: str | Path, replacing: str | None = None) -> int:
        """Write to a new or empty folder, or as the next revision of the recipe in one. Each view is all or nothing.

        Returns the revision's number. Raises InputError, also if the recipe there no longer has the id `replacing`.
        """
        if self.plan:
            return plans.write(Path(folder), self.plan, self.golden, self.views, replacing)
        return self.view.save(Path(folder), replacing)

    @staticmethod
    def load(folder: str | Path, revision: int | str | None = None) -> Recipe:
        """The current recipe, or an earlier one by its revision's number or by its `id`.

        Raises InputError when the recipe is missing, damaged, of a newer format, or has a wrong setting.
        """
        folder = Path(folder)
        if (folder / plans.PLAN_FILE).is_file():
            return Recipe(*plans.read(folder, revision), folder.resolve())
        return Recipe((View.load(folder, revision),), folder=folder.resolve())
