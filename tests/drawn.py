"""Boards drawn as flat rectangles: a second generator that shares nothing with the simulator, or with training."""

from dataclasses import dataclass

import cv2
import numpy as np

from pcb_inspection import Capture

METAL = (190, 192, 195)


@dataclass
class Part:
    body: tuple
    color: tuple
    height_mm: float
    leads: list


class DrawnBoard:
    """A grid of chips and ICs. With `belt=False` the board fills the frame."""

    mm_per_px = 0.04

    def __init__(self, seed=0, size_wh=(960, 720), belt=True):
        rng = np.random.default_rng(seed)
        self.size_wh, self.rim = size_wh, 70 if belt else 0
        self.mask_color = [(40, 110, 30), (130, 60, 20), (35, 35, 150), (30, 140, 160)][seed % 4]
        self.tracks = [
            (*rng.integers(80, np.subtract(size_wh, 80)), *rng.integers(80, np.subtract(size_wh, 80)))
            for _ in range(14)
        ]
        self.chips, self.ics = [], []
        self.lead_tints = None  # a random generator, for coloured lamps
        for y in range(160, size_wh[1] - 140, 135):
            for x in range(160, size_wh[0] - 140, 160):
                cx, cy = (int(v) for v in np.add((x, y), rng.integers(-14, 15, 2)))
                if rng.random() < 0.4 or not self.ics:
                    leads = [
                        (cx + dx - 5, cy + dy, cx + dx + 5, cy + dy + 20)
                        for dy in (-42, 22)
                        for dx in (-36, -12, 12, 36)
                    ]
                    self.ics.append(Part((cx - 48, cy - 22, cx + 48, cy + 22), (35, 33, 34), 1.4, leads))
                else:
                    w, h = (int(v) for v in rng.integers((14, 9), (26, 15)))
                    leads = [(cx - w - 10, cy - h, cx - w, cy + h), (cx + w, cy - h, cx + w + 10, cy + h)]
                    color = (90, 140, 180) if rng.random() < 0.5 else (25, 25, 28)
                    self.chips.append(Part((cx - w, cy - h, cx + w, cy + h), color, 0.6, leads))

    def draw(self, defect=None, which=0):
        """Colour, height in mm, and the defect's box."""
        (width, height), rim = self.size_wh, self.rim
        color, heights = np.full((height, width, 3), 70, np.uint8), np.full((height, width), -1.6, np.float32)

        def fill(box, bgr, height_mm=None, shift=0):
            area = np.s_[box[1] + shift : box[3] + shift, box[0] + shift : box[2] + shift]
            color[area] = bgr
            if height_mm is not None:
                heights[area] = height_mm

        fill((rim, rim, width - rim, height - rim), self.mask_color, 0)
        for x1, y1, x2, y2 in self.tracks:
            cv2.polylines(
                color, [np.array([(x1, y1), (x2, y1), (x2, y2)])], False, [c + 35 for c in self.mask_color], 5
            )
        target = self.chips[which % len(self.chips)] if defect and defect.startswith("component") else None
        for number, part in enumerate(self.chips + self.ics):
            cv2.putText(
                color, f"R{number}", (part.body[0], part.leads[0][1] - 8), 0, 0.45, (235, 235, 235), 1, cv2.LINE_AA
            )
            for lead in part.leads:
                fill(lead, (150, 160, 165), 0.03)
            if part is not target or defect == "component_shift":
                shift = 13 if part is target else 0
                fill(part.body, part.color, part.height_mm, shift)
                for lead in part.leads:
                    tint = self.lead_tints.integers(-40, 41, 3) if self.lead_tints else 0
                    fill(lead, np.add(METAL, tint), 0.23 if part in self.ics else part.height_mm, shift)

        leads = self.ics[which % len(self.ics)].leads
        box = None
        if target:
            box = (*target.leads[0][:2], *np.add(target.leads[1][2:], 13 * (defect == "component_shift")))
        elif defect == "lifted_pin":
            box = leads[which % 8]
            fill(box, METAL, 0.48)
        elif defect == "solder_bridging":
            left, right = leads[which % 3], leads[which % 3 + 1]
            box = (left[2] - 3, left[1] + 4, right[0] + 3, left[3] - 4)
            fill(box, METAL, 0.25)
        elif defect == "dirt":
            x, y = 240 + 160 * (which % 3), 228
            box = (x - 11, y - 7, x + 12, y + 8)
            cv2.ellipse(color, (x, y), (11, 7), 0, 0, 360, (20, 35, 45), -1)
        return color, heights, box

    def capture(self, seed=0, defect=None, which=0, turn_deg=None):
        """A capture with its own pose, light and noise, and the defect's box in it."""
        rng = np.random.default_rng(seed)
        color, heights, box = self.draw(defect, which)
        reach = 1 if self.rim else 0.15
        turn_deg = reach * rng.uniform(-3, 3) if turn_deg is None else turn_deg
        pose = cv2.getRotationMatrix2D(np.divide(self.size_wh, 2), turn_deg, 1)
        pose[:, 2] += reach * rng.uniform(-15, 15, 2)
        color, heights = (
            cv2.warpAffine(a, pose, self.size_wh, borderMode=cv2.BORDER_REPLICATE) for a in (color, heights)
        )
        color = (color * rng.uniform(0.9, 1.1) + rng.normal(0, 2, color.shape)).clip(0, 255).astype(np.uint8)
        heights = cv2.resize(heights, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        tilt = np.linspace(0, rng.uniform(-0.3, 0.3), heights.shape[1])
        depth_m = 0.35 - (heights + tilt + rng.normal(0, 0.008, heights.shape)) / 1000
        if box is not None:
            corners = np.array([(x, y, 1) for x in box[::2] for y in box[1::2]]) @ pose.T
            box = (*corners.min(0), *corners.max(0))
        return Capture(color, depth_m.astype(np.float32)), box
