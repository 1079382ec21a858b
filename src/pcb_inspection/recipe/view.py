"""What has been taught of one view of a board."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..cad.layout import Layout
from ..checks.parts.gauge import Gauging
from ..checks.surface.tolerances import Tolerances
from ..errors import InputError
from ..geometry import grow, intersections
from ..register.golden import Golden
from ..result import Box
from . import folder as folders
from .overlay import overlay
from .packing import Arrays, Taught, pack, unpack, unpack_gauging
from .preview import preview
from .settings import Settings, checked_settings


@dataclass(frozen=True, eq=False, repr=False)
class View:
    settings: Settings
    golden: Golden
    tolerances: Tolerances
    snapshots: tuple[np.ndarray, ...] = ()  # PNG bytes of each good board but the golden, to teach more boards with
    notes: tuple[str, ...] = ()  # what teaching has to tell the user
    layouts: tuple[Layout, ...] = ()  # the design's parts; on a panel, for each unit
    gauging: Gauging | None = None

    @property
    def exempt_xyxy(self) -> list[Box]:
        """Where parts are measured but not held to the limits: what is ignored, and what has an accepted variant."""
        scale = 2**self.golden.level
        variants = (np.multiply(look.color.box, scale).tolist() for look in self.tolerances.variants)
        return [*self.settings.uninspected_xyxy, *variants]

    @cached_property
    def id(self) -> str:
        """Changes whenever anything that bears on a verdict does."""
        return folders.identity(self.settings, *self._packed())

    @cached_property
    def picture_jpeg(self) -> bytes:
        return preview(self.golden, self.settings)

    def with_settings(self, **values: object) -> View:
        """This view with other settings. Raises InputError for a wrong one, or a place that lies off the board."""
        settings = checked_settings(**vars(self.settings) | values)
        places = [*settings.uninspected_xyxy, *([settings.pick_xy] if settings.pick_xy else [])]
        for place in places:
            box = np.array([place], float) if len(place) == 4 else grow(np.array([place * 2], float), 0.5)
            if not intersections(box, self.golden.box_xyxy[None]).any():
                raise InputError(f"{tuple(place)} lies off the board, which is at {self.golden.box_xyxy.tolist()}")
        return replace(self, settings=settings)

    def save(self, folder: Path, replacing: str | None = None) -> int:
        pictures = {folders.PREVIEW_FILE: self.picture_jpeg}
        if self.layouts:
            pictures[folders.OVERLAY_FILE] = overlay(self.golden, self.layouts)
        return folders.write(folder, self.settings, self.notes, *self._packed(), pictures, replacing)

    @staticmethod
    def load(folder: Path, revision: int | str | None = None) -> View:
        manifest, arrays = folders.read(folder, revision)
        view = _unpacked(manifest.settings, manifest.taught, arrays, manifest.notes)
        vars(view)["id"] = manifest.id  # the arrays have just been hashed
        return view

    def __reduce__(self) -> tuple:
        """To another process, as what was taught alone."""
        return _unpacked, (self.settings, *self._packed(), self.notes)

    def _packed(self) -> tuple[Taught, Arrays]:
        return pack(self.golden, self.tolerances, self.snapshots, self.layouts, self.gauging)


def _unpacked(settings: Settings, taught: Taught, arrays: Arrays, notes: tuple[str, ...]) -> View:
    return View(settings, *unpack(taught, arrays), notes, taught.layouts or (), unpack_gauging(arrays))
