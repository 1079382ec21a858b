from dataclasses import replace

import cv2
import numpy as np
import pytest
import zxingcpp

from pcb_inspection import Inspector, teach
from pcb_inspection.geometry import scaling, translation


def labelled(board, text, kind):
    """With a paper label of 8 mm in the board's middle."""
    code = np.array(zxingcpp.create_barcode(text, kind).to_image(scale=8, add_quiet_zones=False))
    label = np.pad(cv2.resize(code, (400, 400), interpolation=cv2.INTER_AREA), 40, constant_values=255) * 0.75 + 20
    image_from_label = board.image_from_board @ translation(-4, -4) @ scaling(8 / 480)
    color = board.capture.color.copy()
    label = cv2.blur(np.dstack([label] * 3).astype(np.uint8), (2, 2))
    cv2.warpPerspective(label, image_from_label, color.shape[1::-1], color, borderMode=cv2.BORDER_TRANSPARENT)
    return replace(board.capture, color=color)


@pytest.mark.parametrize("kind", [zxingcpp.QRCode, zxingcpp.DataMatrix, zxingcpp.Code128])
@pytest.mark.slow
def test_the_code_on_a_board_is_its_serial_and_no_defect(sim, kind):
    good = [labelled(sim.board(1000 + n), f"10{n}7", kind) for n in range(5)]
    inspector = Inspector(teach(good, "assembled", sim.mm_per_px, code=True))
    result = inspector.inspect(labelled(sim.board(1, rotation_deg=180), "4242", kind))
    assert (result.verdict, result.serial) == ("pass", "4242")
    result = inspector.inspect(sim.board(1).capture)
    assert (result.verdict != "pass", result.serial) == (True, "")
    assert "0 codes can be read" in result.message
