import numpy as np
import pytest

from pcb_inspection import Capture
from pcb_inspection.store.captures import Captures, read_kept


@pytest.mark.parametrize("shape", [(64, 65), (97, 70, 3), (128, 64, 3)])
def test_a_kept_capture_reads_back_exactly(tmp_path, shape):
    rng = np.random.default_rng(0)
    padded = rng.integers(0, 256, (shape[0], shape[1] + 3, *shape[2:]), np.uint8)
    depth_m = rng.uniform(0.19, 0.2, shape[:2]).astype(np.float32)
    depth_m[5, 7] = np.nan
    captures = Captures(tmp_path, "Linie ü/1", 1e9)
    captures.keep("0a", [Capture(padded[:, :-3], depth_m)])
    captures.close()
    (kept,) = read_kept(tmp_path, "Linie ü/1", "0a")
    np.testing.assert_array_equal(kept.color, padded[:, :-3])
    np.testing.assert_array_equal(kept.depth_m, depth_m)
