"""Read ahead, inspect here or on a cluster, and give the results in order."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace

from ..capture import Capture
from ..errors import CaptureError
from ..files import BoardSource, read_ahead
from ..inspector import Inspector
from ..recipe import Recipe
from ..result import Result, Verdict


def reinspect[SourceT: BoardSource](
    recipes: Sequence[Recipe], sources: Iterable[SourceT], device: str = "auto", ray_address: str | None = None
) -> Iterator[tuple[SourceT, list[Result]]]:
    """Each board with its result by each recipe. Raises InputError."""
    boards = ((source, _captured(reading)) for source, reading in read_ahead(sources, lambda source: source.read()))
    if ray_address:
        from .cluster import on_cluster

        yield from on_cluster(recipes, boards, device, ray_address)
    else:
        inspectors = [Inspector(recipe, device=device) for recipe in recipes]
        for source, capture in boards:
            yield source, results_for(inspectors, capture)


def results_for(inspectors: Sequence[Inspector], capture: list[Capture] | Result) -> list[Result]:
    """A board that could not be read comes as its error."""
    if isinstance(capture, Result):
        return [capture] * len(inspectors)
    return [replace(inspector.inspect(capture), heat_map=None) for inspector in inspectors]


def _captured(reading: "Future[list[Capture]]") -> list[Capture] | Result:
    try:
        return reading.result()
    except CaptureError as error:
        return Result(Verdict.ERROR, error.reason, str(error))
