"""Inspect on a Ray cluster. Recipes and captures travel with the tasks, so the workers need no shared disk."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2

from ..capture import Capture
from ..errors import InputError
from ..inspector import Inspector
from ..recipe import Recipe
from ..result import Result
from ..support.extras import require_extra
from .running import results_for

_IN_FLIGHT = 2  # boards for each of the cluster's cores
_MOST_IN_FLIGHT_BYTES = 4 * 10**9
_RETRIES = 5  # of a board whose worker was lost

_inspectors: dict[Any, list[Inspector]] = {}  # in a worker


def on_cluster[SourceT](
    recipes: Sequence[Recipe], boards: Iterable[tuple[SourceT, list[Capture] | Result]], device: str, address: str
) -> Iterator[tuple[SourceT, list[Result]]]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    require_extra("ray", "a cluster")
    import ray

    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"the Ray cluster at {address} cannot be joined: {error}") from error
    task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_inspect)
    shared = [ray.put(list(recipes))]  # in a list, so that a worker fetches them only once
    most = _IN_FLIGHT * max(ray.cluster_resources().get("CPU", 1), 1)
    waiting: deque[tuple[SourceT, Any]] = deque()
    try:
        for source, capture in boards:
            waiting.append((source, task.remote(shared, device, capture)))
            size = 1 if isinstance(capture, Result) else sum(view.nbytes for view in capture)
            while len(waiting) > min(most, _MOST_IN_FLIGHT_BYTES // size):
                yield waiting[0][0], ray.get(waiting.popleft()[1])
        for source, result in waiting:
            yield source, ray.get(result)
    except ray.exceptions.RayError as error:
        raise InputError(f"the cluster could not go on: {getattr(error, 'cause', error)}") from error
    finally:
        ray.shutdown()


def _inspect(shared: list[Any], device: str, capture: list[Capture] | Result) -> list[Result]:
    import ray

    if shared[0] not in _inspectors:
        cv2.setNumThreads(1)
        _inspectors[shared[0]] = [Inspector(recipe, device=device) for recipe in ray.get(shared[0])]
    return results_for(_inspectors[shared[0]], capture)
