"""Learn an appearance from good boards."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ....errors import InputError
from ....models.backbone import Backbone, load_backbone
from .bank import Bank
from .features import FEATURES, describe, fit_whitening, grid_size_wh
from .limits import fit_tolerance
from .model import Appearance, check_image
from .vote import from_majority, outvoted

MIN_COVER = 0.3  # of a cell by the region: enough for a thin pin to be judged


def teach_appearance(
    boards: Sequence[np.ndarray], region: np.ndarray, backbone: Backbone | str | Path | None = None
) -> Appearance:
    """`boards` are two or more uint8 images, registered and light-matched; each is read once and not kept.

    Time and memory grow with their pixels, so pass them at the resolution that is wanted.

    `region` is a bool mask of their size: the places to judge. `backbone` is that of an earlier appearance, or a
    folder, or None for the default. Raises InputError for unusable boards, an empty region or a missing backbone.
    """
    if len(boards) < 2:
        raise InputError("learning how good boards vary takes at least two of them")
    columns, rows = grid_size_wh(region.shape)
    judged = cv2.resize((region > 0).astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) > MIN_COVER
    if not judged.any():
        raise InputError("the region to inspect is empty")
    if not isinstance(backbone, Backbone):
        backbone = load_backbone(backbone)

    features = np.empty((len(boards), rows, columns, FEATURES), np.float32)
    for index, board in enumerate(boards):
        check_image(board, region.shape)
        features[index] = describe(board, backbone)
    whitening = fit_whitening(features, judged)
    for board in features:
        board[:] = (board @ whitening).astype(np.float16)  # rounded as the recipe stores it, so saving changes nothing

    bank = Bank(np.moveaxis(features, 0, -1))
    distances = np.stack([bank.distances(board) for board in features])
    tolerance, scores = fit_tolerance(distances, judged)
    places = {}
    for number, cells in outvoted(distances, judged, tolerance, scores):
        apart = from_majority(distances[..., cells])
        features[number][cells] = features[apart.argmin(0), *np.nonzero(cells)]
        places[number] = tuple(np.argwhere(cells)[apart[number].argmax()].tolist())
    bank = Bank(np.moveaxis(features, 0, -1)) if places else bank
    return Appearance(region.shape, backbone, whitening, bank, tolerance, scores, places)
