import cv2
import numpy as np
import pytest


@pytest.fixture
def bgr():
    """Smooth, so that JPEG keeps it, with three unlike channels and no symmetry."""
    coarse = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    return cv2.resize(coarse, (112, 80), interpolation=cv2.INTER_CUBIC)


@pytest.fixture
def depth_m():
    """Whole multiples of 10 µm, with a hole."""
    depth = np.random.default_rng(1).integers(30_000, 30_200, (40, 56)) * 1e-5
    depth[10:14, 20:26] = np.nan
    return depth.astype(np.float32)
