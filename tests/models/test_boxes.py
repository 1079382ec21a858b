import numpy as np
import pytest

from pcb_inspection.models.boxes import BOX_PAD_PX, MAX_DETECTIONS, suppress

PAD = BOX_PAD_PX * np.array([-1, -1, 1, 1])


def window(*rows):
    """Rows of a true box and three scores, as a network would give them."""
    predictions = np.array(rows, np.float32)
    predictions[:, :4] += PAD
    return predictions[None]


def test_a_lone_box_comes_back_without_its_pad():
    (found,) = suppress(window([10, 20, 13, 50, 0.1, 0.9, 0.2]), 0.5)
    np.testing.assert_allclose(found, [[10, 20, 13, 50, 0.9, 1]])
    assert found.dtype == np.float32


def test_close_boxes_of_one_label_vote_and_another_label_stays():
    (found,) = suppress(window([10, 10, 50, 50, 0.25, 0, 0.3], [13, 10, 53, 50, 0, 0, 0.6]), 0.2)
    np.testing.assert_allclose(found, [[12, 10, 52, 50, 0.6, 2], [10, 10, 50, 50, 0.25, 0]], atol=1e-5)


def test_neighbouring_pins_stay_apart():
    (found,) = suppress(window([10, 10, 15, 40, 0.8, 0, 0], [20, 10, 25, 40, 0.9, 0, 0]), 0.2)
    assert found[:, 0].tolist() == pytest.approx([20, 10])


def test_nothing_above_the_threshold_gives_an_empty_array():
    assert suppress(window([10, 10, 50, 50, 0.1, 0.1, 0.1]), 0.2)[0].shape == (0, 6)


def test_scores_that_are_not_finite_never_read_as_a_clean_window():
    with pytest.raises(FloatingPointError):
        suppress(window([10, 10, 50, 50, 0.1, np.nan, 0.1]), 0.2)


@pytest.mark.parametrize("seed", range(5))
def test_any_predictions_give_sorted_proper_boxes(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 128, (2, 300, 2))
    predictions = np.dstack([corners, corners + rng.uniform(0, 30, (2, 300, 2)).round(-1), rng.random((2, 300, 3))])
    for found in suppress(predictions.astype(np.float32), 0.0):
        assert 0 < len(found) <= MAX_DETECTIONS
        assert (np.diff(found[:, 4]) <= 0).all()
        assert (found[:, 2:4] - found[:, :2] > 0.99).all()
