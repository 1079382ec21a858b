"""The two conventions that cameras leave open: how many of 16 bits are used, and the unit of depth."""

import numpy as np

# No board is inspected from 10 m, nor from 10 mm.
FARTHEST_M = 10.0


def to_uint8(image: np.ndarray) -> np.ndarray:
    """8-bit levels from uint8 or uint16. Sensors of 8 to 14 bits are recognised by their brightest value."""
    if image.dtype == np.uint8:
        return image
    brightest = int((image[..., :3] if image.ndim == 3 else image).max())  # alpha may use all 16
    bits = next(bits for bits in (8, 10, 12, 14, 16) if brightest < 1 << bits)
    return np.right_shift(image, bits - 8, out=np.empty(image.shape, np.uint8), casting="unsafe")


def unit_m(depth: np.ndarray, scale_m: float = 0.0) -> float:
    """Metres in one unit of `depth`: `scale_m`, or if it is 0, mm for integers and for floats too far to be metres."""
    if scale_m:
        return scale_m
    if depth.dtype.kind != "f":
        return 0.001
    sample = depth.flat[:: max(1, depth.size // 10_000) | 1]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    return 0.001 if sample.size and np.median(sample) > FARTHEST_M else 1.0


def to_metres(depth: np.ndarray, scale_m: float = 0.0) -> np.ndarray:
    """float32 metres. Zero, negative and infinite values become NaN. See `unit_m` for `scale_m`."""
    with np.errstate(over="ignore", invalid="ignore"):
        depth_m = np.multiply(depth, unit_m(depth, scale_m), dtype=np.float32)
    depth_m[(depth_m <= 0) | (depth_m == np.inf)] = np.nan
    return depth_m
