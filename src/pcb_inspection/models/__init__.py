"""The detectors that name a defect in a window. Importing this loads neither torch, Ultralytics nor OpenVINO."""

import os

from .detector import Detector, load_detector
from .spec import SHIPPED_MODELS, Architecture, ModelSpec, load_spec
from .windows import WindowPairs

__all__ = ["SHIPPED_MODELS", "Architecture", "Detector", "ModelSpec", "WindowPairs", "load_detector", "load_spec"]

# Both libraries report usage by default, and Ultralytics installs packages. They read these when first imported,
# which is always after this module.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", OPENVINO_TELEMETRY_OPTOUT="1")
