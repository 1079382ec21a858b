"""Whole boards of one design, on a belt under a camera."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..capture import Capture
from ..errors import InputError
from ..result import Box
from .artwork import THICKNESS_MM, substrate
from .assembly import Assembly, Variation, assemble
from .chance import Chance
from .defects import Spoiler
from .designs import Design, seeded_design
from .orders import spoil
from .raster import GLOSS, HEIGHT, blank, paint
from .sensor import CAMERAS, Camera, DepthFaults, expose, scan
from .shading import OCCLUSION_MM, shade
from .shapes import Group, Pose, box_of
from .styles import ORDINARY_STYLES, STYLES

_TILE_PX = 520  # small enough to stay in the processor's cache
_ROTATION_DEG = 3.0
_OFFSET_MM = 1.0
_STOP_MM = 1.0  # how exactly a board of several views is stopped
_SLACK_MM = 2.5  # half the overlap of two views


@dataclass(frozen=True)
class TrueDefect:
    label: str
    box_xyxy: Box  # in the capture, along pixel edges


@dataclass(frozen=True, eq=False)
class Board:
    capture: Capture
    defects: list[TrueDefect]
    image_from_board: np.ndarray  # 3×3, from mm about the board's centre to pixel centres as in OpenCV


class Simulator:
    """Makes boards of one design. The same arguments always give the same board.

    `style` is a key of `STYLES`; by default the design's seed picks a mask colour. With `any_rotation`, boards lie at
    any angle, and are small enough to stay in view. `design` takes the place of a seeded one.
    """

    def __init__(
        self,
        design_seed: int,
        camera: Camera = CAMERAS["medium"],
        style: str | None = None,
        any_rotation: bool = False,
        design: Design | None = None,
    ) -> None:
        if style is not None and style not in STYLES:
            raise InputError(f"there is no style {style!r}; the styles are {', '.join(STYLES)}")
        self.design_seed, self.camera, self.any_rotation = design_seed, camera, any_rotation
        self.mm_per_px = camera.mm_per_px
        self.style = style or ORDINARY_STYLES[design_seed % len(ORDINARY_STYLES)]

        chance = Chance(f"design {design_seed}")
        # The long side fits the field's short one, so that a board turned by 90° is in view too.
        size = min(camera.field_mm) * complex(0.94, chance.uniform(0.82, 0.9)) * (0.75 if any_rotation else 1)
        self.design = design or seeded_design(size, chance)
        self._size = self.design.size

    @property
    def board_size_mm(self) -> tuple[float, float]:
        return self._size.real, self._size.imag

    @cached_property
    def view_centers_mm(self) -> list[tuple[float, float]]:
        """Where the camera stands to see the whole board, row by row. One place, if the board fits in its field."""
        if all(side < field - 0.6 for side, field in zip(self.board_size_mm, self.camera.field_mm, strict=True)):
            return [(0.0, 0.0)]
        stops = []
        for side, field in zip(self.board_size_mm, self.camera.field_mm, strict=True):
            travel = max(side + 2 * _SLACK_MM - field, 0)
            stops.append(np.linspace(-0.5, 0.5, 1 + math.ceil(travel / (field - 2 * _SLACK_MM))) * travel)
        return [(round(x, 2), round(y, 2)) for y in stops[1].tolist() for x in stops[0].tolist()]

    def board(
        self,
        seed: int,
        defects: int | Sequence[str] = 0,
        rotation_deg: float | None = None,
        offset_mm: tuple[float, float] | None = None,
        alter: Callable[[Assembly], object] | None = None,
    ) -> Board:
        """One board. `defects` is a count, or a list of labels and `HARD_CASES`.

        `rotation_deg` (anticlockwise in the image) and `offset_mm` replace the random pose, and may put the board out
        of view. Nothing but the defects depends on `defects`. `alter` may read or change the assembly before it is
        photographed. Raises InputError if the defects are unknown or do not fit.
        """
        assembly, truth, view, chance = self._build(seed, defects, rotation_deg, offset_mm)
        if alter:
            alter(assembly)
        color, height_mm, gloss = self._photograph(assembly.scene(), view, chance)
        return Board(Capture(color, self._depth_m(height_mm, gloss, chance), simulated=True), truth, view.matrix())

    def views(
        self, seed: int, defects: int | Sequence[str] = 0, alter: Callable[[Assembly], object] | None = None
    ) -> Iterator[Board]:
        """One board from each of `view_centers_mm`. Each lists all its defects, in view or not."""
        if len(self.view_centers_mm) == 1:
            yield self.board(seed, defects, alter=alter)
            return
        chance = Chance(f"stop {self.design_seed} {seed}")
        turn_deg, stop = (
            math.degrees(chance.uniform(-1, 1) * _STOP_MM / abs(self._size)),
            chance.point(_STOP_MM * (1 + 1j)),
        )
        for x, y in self.view_centers_mm:
            yield self.board(seed, defects, turn_deg, (stop.real - x, stop.imag - y), alter)

    def defects(self, seed: int, defects: int | Sequence[str]) -> list[TrueDefect]:
        """What `board(seed, defects).defects` holds, without the time that rendering takes."""
        return self._build(seed, defects, None, None)[1]

    def _build(
        self, seed: int, defects: int | Sequence[str], rotation_deg: float | None, offset_mm: tuple[float, float] | None
    ) -> tuple[Assembly, list[TrueDefect], Pose, Chance]:
        name = f"{self.design_seed} {seed}"
        chance = Chance(f"board {name}")
        assembly = assemble(self.design.bare, self.design.parts, Variation(), chance)
        spoiler = Spoiler(assembly, STYLES[self.style].palette, self.mm_per_px, Chance(f"defects {name}"))
        flaws = spoil(spoiler, defects, self._size)
        view = self._view(chance, rotation_deg, offset_mm)
        return assembly, [TrueDefect(flaw.label, box_of(flaw.extent, view)) for flaw in flaws], view, chance

    def _view(self, chance: Chance, rotation_deg: float | None, offset_mm: tuple[float, float] | None) -> Pose:
        drawn_deg = chance.uniform(-1, 1) * (180 if self.any_rotation else _ROTATION_DEG)
        turn = cmath.rect(1, -math.radians(drawn_deg if rotation_deg is None else rotation_deg))
        field = complex(*self.camera.field_mm)
        _, _, half_x, half_y = substrate(0j, self._size).box(Pose(0j, turn))
        slack_x, slack_y = (
            min(_OFFSET_MM, max(0, room - 0.3)) for room in (field.real / 2 - half_x, field.imag / 2 - half_y)
        )
        drawn = chance.point(2 * complex(slack_x, slack_y))
        offset = drawn if offset_mm is None else complex(*offset_mm)
        return Pose((field / 2 + offset) / self.mm_per_px, turn / self.mm_per_px)

    def _photograph(self, scene: list[Group], view: Pose, chance: Chance) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The colour image, and the true height and gloss at the depth sensor's resolution."""
        style, (columns, rows) = STYLES[self.style], self.camera.color_size_px
        gain = chance.uniform(0.92, 1.08) * np.array([1 + chance.spread(0.012) for _ in range(3)], np.float32)
        gradient, bump_origin = chance.scatter(0.03), chance.point(20 + 20j)
        blur_px = chance.uniform(0.9, 1.1) * max(0.65, 0.01 / self.mm_per_px)
        noise_levels = chance.uniform(1.5, 2.5)

        color = np.empty((rows, columns, 3), np.uint8)
        height_mm, gloss = np.empty((2, rows, columns), np.float32)
        margin = round(OCCLUSION_MM / self.mm_per_px) + 6  # shading and blur look this far past a tile's edge
        for top in range(0, rows, _TILE_PX):
            for left in range(0, columns, _TILE_PX):
                tile = np.s_[top : top + _TILE_PX, left : left + _TILE_PX]
                tile_rows, tile_columns = gloss[tile].shape
                tile_view = Pose(view.origin - complex(left - margin, top - margin), view.turn)
                surface = blank(style.palette["belt"], -THICKNESS_MM, tile_columns + 2 * margin, tile_rows + 2 * margin)
                paint(surface, scene, tile_view, style.palette)
                light = shade(surface, style, tile_view, bump_origin)
                x = (np.arange(light.shape[2], dtype=np.float32) + left - margin) / columns - 0.5
                y = (np.arange(light.shape[1], dtype=np.float32) + top - margin) / rows - 0.5
                light *= (1 + gradient.real * x) + gradient.imag * y[:, None]
                light *= gain[:, None, None]
                inner = np.s_[margin:-margin, margin:-margin]
                color[tile] = expose(light, blur_px, noise_levels, chance)[inner]
                height_mm[tile], gloss[tile] = surface[HEIGHT][inner], surface[GLOSS][inner]
        size = self.camera.depth_size_px
        height_mm, gloss = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (height_mm, gloss))
        return color, height_mm, gloss

    def _depth_m(self, height_mm: np.ndarray, gloss: np.ndarray, chance: Chance) -> np.ndarray:
        rows, columns = height_mm.shape
        field_x, field_y = self.camera.field_mm
        faults = DepthFaults(chance.uniform(0.005, 0.015), 0.2, chance.uniform(0.03, 0.1))
        measured = scan(height_mm, gloss, field_x / columns, faults, chance)
        x = np.linspace(-0.5, 0.5, columns, dtype=np.float32) * field_x
        y = np.linspace(-0.5, 0.5, rows, dtype=np.float32)[:, None] * field_y
        tilt = chance.scatter(math.radians(0.2))
        bow_x, bow_y, twist = (chance.spread(0.004 / self._size.real) for _ in range(3))  # up to 0.2% of the length
        measured += (
            (chance.spread(0.1) + tilt.real * x + bow_x * x * x) + (tilt.imag * y + bow_y * y * y) + twist * x * y
        )
        return self.camera.distance_m - measured / 1000
