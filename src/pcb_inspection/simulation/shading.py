"""Light a painted surface."""

from functools import cache

import cv2
import numpy as np

from .raster import ALBEDO, GLOSS, HEIGHT
from .shapes import Pose
from .styles import Style

OCCLUSION_MM = 0.25  # how far a part darkens the board beside it
_TEXTURE_PX = 512
_BUMP_MM = 0.04


def shade(surface: np.ndarray, style: Style, view: Pose, bump_origin: complex) -> np.ndarray:
    """Float32 (3, H, W) brightness, 1 being white. The lamp is fixed to the camera and the texture to the board.

    `bump_origin` picks this board's own roughness of metal.
    """
    albedo, gloss, height = surface[ALBEDO], surface[GLOSS], surface[HEIGHT]
    if style.texture_depth:
        grain = _sample(_texture(style.texture), view.after(Pose(0j, style.texture_mm)), height.shape)
        albedo = albedo * (1 + style.texture_depth * grain)
    if not style.relief:
        return albedo

    px_per_mm = abs(view.turn)
    bumps = _sample(_texture("grain"), view.after(Pose(bump_origin, _BUMP_MM)), height.shape)
    bumps *= gloss * gloss
    rough = height + bumps * (style.bumps * _BUMP_MM * 1.5)
    slope_x = cv2.Sobel(rough, cv2.CV_32F, 1, 0, scale=px_per_mm / 8)
    slope_y = cv2.Sobel(rough, cv2.CV_32F, 0, 1, scale=px_per_mm / 8)
    upright = 1 / np.sqrt(1 + slope_x * slope_x + slope_y * slope_y)  # the normal's vertical part
    if style.lighting == "tricolor":
        return _under_rings(albedo, gloss, upright)

    facing = np.maximum((1 - slope_x * style.lamp.real - slope_y * style.lamp.imag) * upright, 0)
    matt = style.ambient + (1 - style.ambient) * facing
    # Level metal reflects the light round the lens, and sloping metal the dark room and one streak of ring light.
    streak = 0.55 / (1 + 150 * np.square(upright - 0.72))
    mirror = 0.3 + 0.7 * np.square(upright * upright) + streak
    light = matt + gloss * (mirror - matt)
    side = 2 * round(OCCLUSION_MM * px_per_mm) + 1
    sunk = np.maximum(cv2.blur(height, (side, side)) - height, 0)
    light *= 1 - style.occlusion * sunk / (sunk + 0.25)

    # A glint where the surface faces half way between the camera and the lamp.
    miss = np.square(slope_x + style.lamp.real) + np.square(slope_y + style.lamp.imag)
    glint = gloss * (style.glint * style.relief) / np.square(1 + 9 * miss)
    lit = albedo * (1 + style.relief * (light - 1))
    lit += glint
    return lit


def _under_rings(albedo: np.ndarray, gloss: np.ndarray, upright: np.ndarray) -> np.ndarray:
    """Three coloured rings, as in many inspection machines: level metal is red, gentle slopes green, steep blue."""
    angle = np.arccos(np.minimum(upright, 1))
    rings = np.stack(
        [np.exp(-np.square((angle - peak) / width)) for peak, width in ((1, 0.45), (0.45, 0.25), (0, 0.3))]
    )
    return albedo * ((1 - gloss) * (0.75 + 0.25 * rings) + gloss * (0.2 + 1.1 * rings))


def _sample(texture: np.ndarray, image_from_texture: Pose, shape: tuple[int, ...]) -> np.ndarray:
    # Texture finer than a pixel would alias, where a lens would average it away.
    contrast = min(1.0, abs(image_from_texture.turn))
    # OpenCV is several times quicker inside a picture than round its border, so look at the middle repeat.
    middle = image_from_texture.inverse().apply(complex(shape[1], shape[0]) / 2) / _TEXTURE_PX
    repeat = _TEXTURE_PX * complex(middle.real // 1 - 1, middle.imag // 1 - 1)
    matrix = image_from_texture.after(Pose(repeat)).matrix()[:2]
    return cv2.warpAffine(texture, matrix, shape[::-1], borderMode=cv2.BORDER_WRAP) * contrast


@cache
def _texture(kind: str) -> np.ndarray:
    """3×3 repeats of a tile that wraps round, with unit deviation."""
    if kind == "weave":
        thread = np.sin(np.arange(_TEXTURE_PX) * (2 * np.pi / 16))
        tile = np.tanh(3 * np.outer(thread, thread)) + np.abs(thread) - np.abs(thread).mean()
    else:
        frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_TEXTURE_PX)] * 2))
        spectrum = np.exp(-np.square(frequency / 0.22)) / np.sqrt(frequency + 0.02)
        white = np.random.default_rng(1).standard_normal(frequency.shape)
        tile = np.fft.ifft2(np.fft.fft2(white) * spectrum).real
    return np.tile((tile / tile.std()).astype(np.float32), (3, 3))
