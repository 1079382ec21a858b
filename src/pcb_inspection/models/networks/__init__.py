"""The networks, as plain torch modules."""

import importlib
import os

import cv2
import torch

# Importing Ultralytics limits OpenMP and OpenCV to one thread each, which would slow down the rest of the process.
os.environ.setdefault("OMP_NUM_THREADS", str(torch.get_num_threads()))
os.environ.setdefault("YOLO_VERBOSE", "false")  # it also greets a new user on standard output
_opencv_threads = cv2.getNumThreads()
importlib.import_module("ultralytics")
cv2.setNumThreads(_opencv_threads)
