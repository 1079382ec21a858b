"""Read a board's serial from its QR, DataMatrix or 1D code."""

import numpy as np

from ..errors import CaptureError, InputError
from ..geometry import grow, sizes, translation
from ..register.golden import Golden, RegisteredBoard
from ..result import Box, Reason
from .evidence import Findings

MARGIN = 0.12  # of a code's size: for its quiet zone, and for a label that sits a little off
_READ_MARGIN = 0.25
_MOST_PX = 1200


class SerialCheck:
    stage = "measure"

    def __init__(self, code_xyxy: Box) -> None:
        self._code_xyxy = code_xyxy

    def __call__(self, board: RegisteredBoard, earlier: Findings) -> Findings:
        try:
            return Findings(serial=read_serial(board, self._code_xyxy))
        except CaptureError as error:
            return Findings(doubts=[error])


def find_code(golden: Golden) -> Box:
    """The box round the golden board's one code. Raises InputError."""
    codes = _read(golden.image)
    if len(codes) != 1:
        raise InputError(f"the first board shows {len(codes)} readable codes, not one; give the code's box instead")
    place = codes[0].position
    corners = np.array([(p.x, p.y) for p in (place.top_left, place.top_right, place.bottom_left, place.bottom_right)])
    box = np.concatenate([corners.min(0), corners.max(0) + 1])
    left, top, right, bottom = grow(box, MARGIN * sizes(box).max()).round().tolist()
    return left, top, right, bottom


def read_serial(board: RegisteredBoard, golden_box_xyxy: Box) -> str:
    """Raises CaptureError unless exactly one code can be read there."""
    box = np.array(golden_box_xyxy)
    box = grow(box, _READ_MARGIN * sizes(box).max()).round()
    step = max(1, sizes(box).max() / _MOST_PX)
    width, height = np.ceil(sizes(box) / step).astype(int).tolist()
    golden_from_crop = translation(*box[:2]) @ np.diag([step, step, 1])
    texts = {
        code.text for code in _read(board.pyramid.sample(board.image_from_golden @ golden_from_crop, (width, height)))
    }
    if len(texts) != 1:
        raise CaptureError(Reason.NO_SERIAL, f"{len(texts)} codes can be read where the recipe expects the serial")
    return str(texts.pop())


def _read(image: np.ndarray) -> list:
    import zxingcpp

    return list(zxingcpp.read_barcodes(image))
