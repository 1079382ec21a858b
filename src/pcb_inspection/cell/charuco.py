"""A ChArUco sheet gives many exact points for a few that the robot touches."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import InputError
from .calibrating import checked_residual_mm, narrowest_spread

MIN_TOUCHED = 3
MIN_SEEN = 8
MAX_PRINT_ERROR = 0.05
_SQUARE_PX = 200
_MARKER_SHARE = 0.7


class Sheet:
    """Its inner corners are named by column and row, from 1 at the top left, as its margin prints them."""

    def __init__(self, squares: tuple[int, int], square_mm: float) -> None:
        self._squares, self.square_mm = squares, square_mm
        dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
        self._board = cv2.aruco.CharucoBoard(squares, 1, _MARKER_SHARE, dictionary)

    @property
    def dots_per_inch(self) -> float:
        return 25.4 * _SQUARE_PX / self.square_mm

    def picture(self) -> np.ndarray:
        squares = self._board.generateImage(tuple(count * _SQUARE_PX for count in self._squares))
        sheet = cv2.copyMakeBorder(squares, *[_SQUARE_PX] * 4, cv2.BORDER_CONSTANT, value=255)
        for axis, count in enumerate(self._squares):
            for number in range(1, count):
                along, across = (number + 1) * _SQUARE_PX, _SQUARE_PX // 2
                x, y = (across, along) if axis else (along, across)
                cv2.putText(sheet, str(number), (x - 20 * len(str(number)), y + 20), cv2.FONT_HERSHEY_SIMPLEX, 2, 0, 4)
        return sheet

    def find(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels (n, 2) of the corners in view, and their columns and rows. Raises InputError."""
        pixels, numbers, *_ = cv2.aruco.CharucoDetector(self._board).detectBoard(image)
        if numbers is None or len(numbers) < MIN_SEEN:
            raise InputError(
                f"the image shows {0 if numbers is None else len(numbers)} corners of a sheet of "
                f"{self._squares[0]}×{self._squares[1]} squares, and {MIN_SEEN} are needed"
            )
        rows, columns = np.divmod(numbers.ravel(), self._squares[0] - 1)
        return pixels.reshape(-1, 2).astype(float), np.column_stack([columns, rows]) + 1.0

    def locate_m(
        self, corners: np.ndarray, touched: np.ndarray, robot_m: np.ndarray, names: Sequence[str], most_mm: float
    ) -> tuple[np.ndarray, float]:
        """Where `corners` are in the robot's frame, given where the `touched` ones are; and that fit's residual."""
        if len(np.unique(touched, axis=0)) < MIN_TOUCHED or narrowest_spread(touched) < narrowest_spread(corners) / 2:
            raise InputError(f"touch {MIN_TOUCHED} corners or more, far apart and not on a line")
        sheet_m, all_m = (np.pad(points, ((0, 0), (0, 1))) * self.square_mm / 1000 for points in (touched, corners))
        # The best turn and scale, after Umeyama. A printer seldom keeps the scale exactly.
        centered = sheet_m - sheet_m.mean(0)
        left, strengths, right = np.linalg.svd((robot_m - robot_m.mean(0)).T @ centered)
        scale = strengths[:2].sum() / (centered**2).sum()
        fitted_m, located_m = (
            scale * (points - sheet_m.mean(0)) @ (left @ right).T + robot_m.mean(0) for points in (sheet_m, all_m)
        )
        residual_mm = checked_residual_mm(1000 * np.linalg.norm(fitted_m - robot_m, axis=1), 2, names, most_mm)
        if abs(scale - 1) > MAX_PRINT_ERROR:
            raise InputError(f"by the robot a square is {scale * self.square_mm:.4g} mm, not {self.square_mm:g}")
        return located_m, residual_mm
