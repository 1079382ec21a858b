"""The recipe as users hold it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import intersections
from ..golden import Golden
from ..labels import Kind
from ..result import Box
from ..screen.tolerances import Tolerances
from ..settings import Settings, checked_settings
from . import folder as folders
from .packing import Taught, pack, unpack


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """Made by `teach`, or loaded. It never changes: methods return a new recipe."""

    settings: Settings
    reference: Golden
    tolerances: Tolerances
    snapshots: tuple[np.ndarray, ...] = ()  # PNG bytes of each good board but the golden, to teach more boards with
    notes: tuple[str, ...] = ()  # what teaching has to tell the user

    def __repr__(self) -> str:
        return f"<Recipe {self.name!r}: {self.kind}, taught from {self.boards}>"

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
    def golden(self) -> np.ndarray:
        return self.reference.image

    @property
    def outline_xy(self) -> np.ndarray:
        """The board's corners (4, 2) in the golden image."""
        return self.reference.outline_xy

    @property
    def uses_depth(self) -> bool:
        return self.reference.heights is not None

    @property
    def boards(self) -> int:
        return self.tolerances.boards

    @cached_property
    def id(self) -> str:
        """Changes whenever anything that bears on a verdict does."""
        return folders.identity(self.settings, *self._packed())

    def ignoring(self, box_xyxy: Box) -> Recipe:
        """This recipe, with a box of the golden image left uninspected: a label, a date code, a trimmer."""
        settings = checked_settings(**{**vars(self.settings), "ignore_xyxy": (*self.settings.ignore_xyxy, box_xyxy)})
        if not intersections(np.array([box_xyxy], float), self.reference.box_xyxy[None]).any():
            raise InputError(f"the box {tuple(box_xyxy)} lies off the board, at {self.reference.box_xyxy.tolist()}")
        return replace(self, settings=settings)

    def save(self, folder: str | Path) -> None:
        """Write to a new or empty folder, or replace the recipe in one, all or nothing. Raises InputError."""
        folders.write(Path(folder), self.settings, self.notes, *self._packed(), self.reference)

    @staticmethod
    def load(folder: str | Path) -> Recipe:
        """Raises InputError when the recipe is missing, damaged, of a newer format, or has a wrong setting."""
        manifest, arrays = folders.read(Path(folder))
        return Recipe(manifest.settings, *unpack(manifest.taught, arrays), manifest.notes)

    def _packed(self) -> tuple[Taught, dict[str, np.ndarray]]:
        return pack(self.reference, self.tolerances, self.snapshots)
