"""A random camera and depth sensor, through which both sides of a training pair are seen."""

import math
from dataclasses import replace

import cv2
import numpy as np

from .chance import Chance
from .raster import GLOSS, HEIGHT
from .sensor import DepthFaults, expose, scan
from .shading import shade
from .shapes import Pose
from .styles import Style

_COARSEST = 5.0  # colour pixels to one depth pixel


class WindowSensor:
    """Each call draws its own noise. Depth stays fine enough to show a lead that is `pin_px` wide."""

    def __init__(self, style: Style, view: Pose, pin_px: float, chance: Chance) -> None:
        self.style, self.view, self.chance = style, view, chance
        self.blur_px = 0.0 if chance.happens(0.35) else chance.uniform(0.4, 1.0)
        self.noise_levels = 0.0 if chance.happens(0.15) else chance.log_uniform(0.7, 5)

        coarsest = min(_COARSEST, max(1.0, pin_px / 1.2))
        step = 1.0 if chance.happens(0.25) else chance.uniform(1, coarsest)
        self.depth_step_px = (step, min(coarsest, step * chance.choice([1, 1, chance.uniform(1, 1.6)])))
        self.shrinking = cv2.INTER_AREA if chance.happens(0.75) else cv2.INTER_NEAREST_EXACT
        self.enlarging = cv2.INTER_LINEAR if chance.happens(0.75) else cv2.INTER_NEAREST_EXACT
        self.faults = DepthFaults(
            noise_mm=0.0 if chance.happens(0.15) else chance.uniform(0.003, 0.02),
            shadow_per_height=0.0 if chance.happens(0.45) else chance.choice([-1, 1]) * chance.uniform(0.08, 0.35),
            dropout_share=0.0 if chance.happens(0.45) else chance.log_uniform(0.02, 0.3),
        )
        self.speckle_sigmas = chance.uniform(1.9, 3) if chance.happens(0.1) else math.inf

    def color(self, surface: np.ndarray, quarter_turns: int = 0, glare: bool = False) -> np.ndarray:
        """BGR uint8 of a board that lay turned by `quarter_turns` under the fixed lamp."""
        chance, style = self.chance, replace(self.style, lamp=self.style.lamp * 1j**quarter_turns)
        light = shade(surface, style, self.view, chance.point(20 + 20j))
        if glare:
            across = np.linspace(0, 1, surface.shape[1], dtype=np.float32)
            y, x = (np.exp(-np.square((across - chance.random()) / chance.uniform(0.3, 1))) for _ in range(2))
            light = light + np.outer(y, x) * (0.25 + surface[GLOSS]) * chance.uniform(0.1, 0.5)
        return expose(light, self.blur_px, self.noise_levels * chance.uniform(0.6, 1.2), chance)

    def height_mm(self, surface: np.ndarray, quarter_turns: int = 0) -> np.ndarray:
        """Levelled heights, measured on the sensor's own grid and brought back to the window's."""
        chance, size_px = self.chance, surface.shape[1]
        # Two boards never lie alike on the sensor's grid.
        left, top = (chance.randrange(math.ceil(step)) for step in self.depth_step_px)
        padded_size = (size_px + left, size_px + top)
        grid = [round(side / step) for side, step in zip(padded_size, self.depth_step_px, strict=True)]
        height, gloss = (
            cv2.resize(
                cv2.copyMakeBorder(plane, top, 0, left, 0, cv2.BORDER_REPLICATE), grid, None, 0, 0, self.shrinking
            )
            for plane in (np.rot90(surface[index], quarter_turns) for index in (HEIGHT, GLOSS))
        )
        measured = scan(height, gloss, self.depth_step_px[0] / abs(self.view.turn), self.faults, chance)
        if self.faults.noise_mm:  # what levelling leaves behind
            measured += np.linspace(chance.spread(0.007), chance.spread(0.007), grid[0], dtype=np.float32)
        measured[chance.noise(*measured.shape) > self.speckle_sigmas] = np.nan
        if chance.happens(0.06):
            center = [chance.randrange(side) for side in grid]
            axes = [round(side * chance.uniform(0.02, 0.15)) for side in grid]
            cv2.ellipse(measured, center, axes, chance.uniform(0, 180), 0, 360, math.nan, cv2.FILLED)
        enlarged = cv2.resize(measured, padded_size, interpolation=self.enlarging)[top:, left:]
        return np.rot90(enlarged, -quarter_turns).copy()
