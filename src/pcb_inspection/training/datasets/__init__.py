"""Labelled boards with their golden boards, from DeepPCB's layout, VOC, YOLO, COCO or the simulator."""

from .pairs import Dataset, LabelledPair
from .reading import SPLITS, read_dataset
from .reposing import reposed, reposed_pair
from .simulated import simulated_dataset

__all__ = ["SPLITS", "Dataset", "LabelledPair", "read_dataset", "reposed", "reposed_pair", "simulated_dataset"]
