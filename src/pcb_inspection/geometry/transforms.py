"""Points and transforms. A transform is 3×3 and acts on pixel centres, as in OpenCV."""

import cv2
import numpy as np


def scaling(x: float, y: float | None = None) -> np.ndarray:
    """The transform into an image resized by these factors."""
    y = x if y is None else y
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def resizing(source_shape: tuple[int, ...], target_shape: tuple[int, ...]) -> np.ndarray:
    """The transform between two images of the same field."""
    return scaling(target_shape[1] / source_shape[1], target_shape[0] / source_shape[0])


def translation(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def map_points(transform: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
    """Map points of any shape (..., 2)."""
    mapped = points_xy @ transform[:, :2].T + transform[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def as_xy(points: np.ndarray) -> np.ndarray:
    """Complex numbers as points (..., 2). `points_xy @ [1, 1j]` goes back."""
    return np.stack([points.real, points.imag], -1)


def turning(turn: complex) -> np.ndarray:
    """The transform that multiplies by this complex number."""
    return np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])


def sample(
    image: np.ndarray,
    image_from_output: np.ndarray,
    size_wh: tuple[int, int],
    interpolation: int = cv2.INTER_LINEAR,
    outside: float | None = None,
) -> np.ndarray:
    """Resample an image. Beyond its edge the value is `outside`, or the edge's own when that is None."""
    return cv2.warpPerspective(
        image,
        image_from_output,
        size_wh,
        flags=interpolation | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=outside or 0,
    )


def sample_at(image: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
    """The nearest pixel to each point (n, 2), or the edge's where it lies outside."""
    x, y = np.clip(np.rint(points_xy), 0, np.array(image.shape[1::-1]) - 1).astype(np.intp).T
    return image[y, x]


def inside(points_xy: np.ndarray, shape: tuple[int, ...], margin: float = 0) -> np.ndarray:
    """Which points (..., 2) lie on an image of this shape, at least `margin` from its edge."""
    return ((points_xy >= margin - 0.5) & (points_xy <= np.array(shape[1::-1]) - 0.5 - margin)).all(-1)


def within_polygon(points_xy: np.ndarray, corners_xy: np.ndarray) -> np.ndarray:
    """Which points (n, 2) lie in a convex polygon."""
    ends = corners_xy @ [1, 1j]
    sides = (((points_xy @ [1, 1j])[:, None] - ends) * (np.roll(ends, -1) - ends).conj()).imag
    return (sides >= 0).all(1) | (sides <= 0).all(1)


def square(radius: int) -> np.ndarray:
    """A structuring element."""
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
