"""Paint any view of a scene into albedo, gloss and height."""

import math
from collections.abc import Iterable, Mapping
from functools import cache

import cv2
import numpy as np

from .shapes import Finish, Group, Pose, Solid, Strokes

ALBEDO, GLOSS, HEIGHT = slice(0, 3), 3, 4  # the planes of a surface, which is float32 (5, H, W)
_LARGE_PATCH = 100_000  # values
_SUBPIXEL_BITS = 4
_OVERSAMPLE = 2  # OpenCV draws lines of whole widths only


def blank(finish: Finish, height_mm: float, width_px: int, height_px: int) -> np.ndarray:
    surface = np.empty((5, height_px, width_px), np.float32)
    surface[:] = np.array([*finish, height_mm], np.float32)[:, None, None]
    return surface


def paint(surface: np.ndarray, scene: Iterable[Group], view: Pose, palette: Mapping[str, Finish]) -> None:
    """Paint the scene over the surface, with anti-aliased edges. `view` maps mm to the surface's pixels."""
    rows, columns = surface.shape[1:]
    for group in scene:
        pose = view.after(group.pose)
        x, y, reach = pose.origin.real, pose.origin.imag, group.reach * abs(pose.turn) + 1
        if x < -reach or y < -reach or x > columns + reach or y > rows + reach:
            continue
        for shape in group.shapes:
            x1, y1, x2, y2 = shape.box(pose)
            if x2 < 0 or y2 < 0 or x1 > columns or y1 > rows:
                continue
            left, top = max(0, int(x1 - 1)), max(0, int(y1 - 1))
            patch = surface[:, top : int(y2 + 2), left : int(x2 + 2)]
            local = Pose(pose.origin - complex(left, top), pose.turn)
            finish = palette[shape.material] if isinstance(shape.material, str) else shape.material
            if isinstance(shape, Solid):
                _paint_solid(patch, shape, local, finish)
            elif isinstance(shape, Strokes):
                _paint_strokes(patch, shape, local, finish)
            elif patch.size:
                covers = [layer.render(local.matrix(), (patch.shape[2], patch.shape[1])) for layer in shape.layers]
                _blend(patch, np.min(covers, axis=0) * np.float32(1 / 255), finish, shape.opacity, shape.height)


@cache
def _pixel_centers(count: int) -> np.ndarray:
    return np.arange(count, dtype=np.float32) + 0.5


def _paint_solid(patch: np.ndarray, solid: Solid, pose: Pose, finish: Finish) -> None:
    scale = abs(pose.turn)
    center, axis = pose.apply(solid.center), pose.turn * solid.heading / scale
    if patch.size > _LARGE_PATCH and _fills(solid, pose, patch.shape):
        patch[:HEIGHT] = np.array(finish, np.float32)[:, None, None]
        np.maximum(patch[HEIGHT], solid.heights[0], out=patch[HEIGHT])
        return
    x = _pixel_centers(patch.shape[2]) - center.real
    y = (_pixel_centers(patch.shape[1]) - center.imag)[:, None]
    along = x * axis.real + y * axis.imag
    across = y * axis.real - x * axis.imag

    # Distance in pixels beyond the rectangle that is left when the corner radius is taken off all round.
    radius = solid.radius * scale
    past_end = np.abs(along) - (solid.length * scale / 2 - radius)
    past_side = np.abs(across) - (solid.width * scale / 2 - radius)
    beyond = np.maximum(past_end, past_side)
    if radius > 0.7:
        corner = np.minimum(past_end, past_side) > 0
        np.copyto(beyond, cv2.magnitude(past_end, past_side), where=corner)
    cover = (radius + 0.5) - beyond
    np.maximum(cover, 0, out=cover)

    height: np.ndarray | float = solid.heights[0]
    if len(solid.heights) > 1:
        knots = _knots(len(solid.heights)) * (solid.length * scale)
        height = np.interp(along, knots, solid.heights).astype(np.float32)
    if solid.bevel:
        rim = np.maximum(1 - cover / (solid.bevel * scale + 0.5), 0)
        height = height * (1 - solid.droop * rim * rim)
    np.minimum(cover, 1, out=cover)
    rise = height if solid.film else np.maximum(height - patch[HEIGHT], 0)
    _blend(patch, cover, finish, solid.opacity, rise)


def _fills(solid: Solid, pose: Pose, shape: tuple[int, ...]) -> bool:
    """Whether the whole patch lies on the level, opaque top of the solid, as most of a board does."""
    if solid.film or solid.opacity < 1 or len(solid.heights) > 1:
        return False
    _, rows, columns = shape
    solid_from_patch = pose.after(Pose(solid.center, solid.heading)).inverse()
    inset = solid.radius + solid.bevel + abs(solid_from_patch.turn)
    corners = (solid_from_patch.apply(corner) for corner in (0j, columns, 1j * rows, complex(columns, rows)))
    return all(abs(z.real) < solid.length / 2 - inset and abs(z.imag) < solid.width / 2 - inset for z in corners)


@cache
def _knots(count: int) -> np.ndarray:
    return np.linspace(-0.5, 0.5, count)


def _paint_strokes(patch: np.ndarray, strokes: Strokes, pose: Pose, finish: Finish) -> None:
    rows, columns = patch.shape[1:]
    width_px = strokes.width * abs(pose.turn)
    ends = pose.origin + pose.turn * strokes.segments
    reach = np.abs(ends[:, 0] - ends[:, 1]) + width_px
    offset = ends[:, 0] - complex(columns, rows) / 2
    ends = ends[(np.abs(offset.real) < columns / 2 + reach) & (np.abs(offset.imag) < rows / 2 + reach)]
    if not len(ends):
        return
    ends = (ends * _OVERSAMPLE - (0.5 + 0.5j)) * (1 << _SUBPIXEL_BITS)
    lines = np.rint(np.stack([ends.real, ends.imag], axis=-1)).astype(np.int32)
    mask = np.zeros((rows * _OVERSAMPLE, columns * _OVERSAMPLE), np.uint8)
    thickness = max(1, math.floor(width_px * _OVERSAMPLE - 1))  # anti-aliasing widens a line by a pixel or so
    cv2.polylines(mask, lines, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    cover = cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)
    _blend(patch, cover, finish, strokes.opacity, strokes.height)


def _blend(patch: np.ndarray, cover: np.ndarray, finish: Finish, opacity: float, rise: np.ndarray | float) -> None:
    patch[HEIGHT] += cover * rise
    looks = patch[:HEIGHT]
    change = np.array(finish, np.float32)[:, None, None] - looks
    change *= cover if opacity == 1 else cover * opacity
    looks += change
