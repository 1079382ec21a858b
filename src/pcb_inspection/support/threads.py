"""The threads that one inspection shares its work between. OpenCV and NumPy release the interpreter for them."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2


def pool() -> ThreadPoolExecutor:
    """As many threads as OpenCV is set to use. Work in the pool must not wait for other work in it."""
    return _pool_of(os.getpid())


@cache
def _pool_of(process_id: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max(cv2.getNumThreads(), 1), thread_name_prefix="inspect")
