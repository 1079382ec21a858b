"""The kinds of board, and the names of their defects."""

from typing import Literal

Kind = Literal["bare", "assembled"]

BARE_LABELS = ("open", "short", "mouse_bite", "spur", "spurious_copper", "pin_hole", "missing_hole")
ASSEMBLED_LABELS = ("component_missing", "component_shift", "lifted_pin", "solder_bridging", "dirt")
SHIFT = "component_shift"
DIRT = "dirt"
ANOMALY = "anomaly"
MISSING = "component_missing"
LIFTED = "lifted_pin"
BRIDGE = "solder_bridging"
