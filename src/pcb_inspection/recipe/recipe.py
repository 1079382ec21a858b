"""The recipe as users hold it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..cad.layout import Layout
from ..cad.overlay import overlay
from ..errors import InputError
from ..gauging.gauge import Gauging
from ..geometry import grow, intersections
from ..golden import Golden
from ..labels import Kind
from ..models.spec import model_name
from ..result import Box
from ..screen.tolerances import Tolerances
from ..settings import Settings, checked_settings
from . import folder as folders
from .packing import Arrays, Taught, pack, unpack, unpack_gauging
from .preview import preview


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """Made by `teach`, or loaded. It never changes: methods return a new recipe."""

    settings: Settings
    reference: Golden
    tolerances: Tolerances
    snapshots: tuple[np.ndarray, ...] = ()  # PNG bytes of each good board but the golden, to teach more boards with
    notes: tuple[str, ...] = ()  # what teaching has to tell the user
    folder: Path | None = None  # where it was loaded from
    layouts: tuple[Layout, ...] = ()  # the design's parts; on a panel, for each unit
    gauging: Gauging | None = None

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
    def pick_axis_xy(self) -> np.ndarray:
        """The pick point in the golden image, and a point 10 px from it along the gripper's x axis."""
        sides = np.roll(self.outline_xy, 1, 0) - self.outline_xy
        across, down = sides[(sides[:, 0] / np.linalg.norm(sides, axis=1)).argmax()]
        turn = np.arctan2(down, across) - np.radians(self.settings.pick_deg)
        point_xy = np.array(self.settings.pick_xy or self.outline_xy.mean(0) + 0.5)
        return point_xy + np.array([[0, 0], [10 * np.cos(turn), 10 * np.sin(turn)]])

    @property
    def exempt_xyxy(self) -> list[Box]:
        """Where parts are measured but not held to the limits: what is ignored, and what has an accepted variant."""
        scale = 2**self.reference.level
        variants = (np.multiply(look.color.box, scale).tolist() for look in self.tolerances.variants)
        return [*self.settings.uninspected_xyxy, *variants]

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

    @cached_property
    def picture_jpeg(self) -> bytes:
        return preview(self.reference, self.settings)

    def ignoring(self, box_xyxy: Box) -> Recipe:
        """This recipe, with a box of the golden image left uninspected: a label, a date code, a trimmer."""
        return self.with_settings(ignore_xyxy=(*self.settings.ignore_xyxy, box_xyxy))

    def with_model(self, model: str | Path) -> Recipe:
        """A shipped model's name, or a model folder. Raises InputError."""
        return self.with_settings(model=model_name(model))

    def with_settings(self, **values: object) -> Recipe:
        """This recipe with other settings. Raises InputError for a wrong one, or a place that lies off the board."""
        settings = checked_settings(**vars(self.settings) | values)
        places = [*settings.uninspected_xyxy, *([settings.pick_xy] if settings.pick_xy else [])]
        for place in places:
            box = np.array([place], float) if len(place) == 4 else grow(np.array([place * 2], float), 0.5)
            if not intersections(box, self.reference.box_xyxy[None]).any():
                raise InputError(f"{tuple(place)} lies off the board, which is at {self.reference.box_xyxy.tolist()}")
        return replace(self, settings=settings)

    def save(self, folder: str | Path, replacing: str | None = None) -> int:
        """Write to a new or empty folder, or as the next revision of the recipe in one, all or nothing.

        Returns the revision's number. Raises InputError, also if the recipe there no longer has the id `replacing`.
        """
        pictures = {folders.PREVIEW_FILE: self.picture_jpeg}
        if self.layouts:
            pictures[folders.OVERLAY_FILE] = overlay(self.reference, self.layouts)
        return folders.write(Path(folder), self.settings, self.notes, *self._packed(), pictures, replacing)

    @staticmethod
    def load(folder: str | Path, revision: int | str | None = None) -> Recipe:
        """The current recipe, or an earlier one by its revision's number or by its `id`.

        Raises InputError when the recipe is missing, damaged, of a newer format, or has a wrong setting.
        """
        manifest, arrays = folders.read(Path(folder), revision)
        recipe = _unpacked(manifest.settings, manifest.taught, arrays, manifest.notes, Path(folder).resolve())
        vars(recipe)["id"] = manifest.id  # the arrays have just been hashed
        return recipe

    def __reduce__(self) -> tuple:
        """To another process, as what was taught alone."""
        return _unpacked, (self.settings, *self._packed(), self.notes, self.folder)

    def _packed(self) -> tuple[Taught, Arrays]:
        return pack(self.reference, self.tolerances, self.snapshots, self.layouts, self.gauging)


def _unpacked(
    settings: Settings, taught: Taught, arrays: Arrays, notes: tuple[str, ...], folder: Path | None
) -> Recipe:
    return Recipe(settings, *unpack(taught, arrays), notes, folder, taught.layouts or (), unpack_gauging(arrays))
