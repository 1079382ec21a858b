"""Boards from any mix of files, folders and bags."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Protocol

from ..cameras.settings import DEFAULTS, CameraSettings
from ..capture import Capture
from ..errors import InputError
from .bags import Bag, is_bag
from .depth import DepthScale
from .finding import find_captures
from .topics import Topics

# Decoding a frame takes several times as long as inspecting it, but each reader holds one in memory.
_READERS = min(3, os.cpu_count() or 1)


class Source(Protocol):
    """One capture to read."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def read(self) -> Capture:
        """Raises CaptureError."""


class BoardSource(Protocol):
    """One board with all its views."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def read(self) -> list[Capture]:
        """Raises CaptureError."""


@dataclass(frozen=True, eq=False)
class BoardFiles:
    """A `BoardSource` of what `by_board` gives."""

    name: str
    views: list[Source]

    @property
    def path(self) -> Path:
        return self.views[0].path

    def read(self) -> list[Capture]:
        return [view.read() for view in self.views]


def open_sources(
    paths: Iterable[str | Path],
    *,
    with_depth: bool = True,
    depth: str | Path | None = None,
    depth_scale: DepthScale = None,
    color_topic: str | None = None,
    depth_topic: str | None = None,
    camera: CameraSettings = DEFAULTS,
) -> Iterator[Source]:
    """Every board in these files, folders and bags, in order. A bag is read as the iterator advances.

    `depth` is as in `find_captures`. The topics and `camera` apply to bags. Raises InputError at once for a missing
    path, an empty folder, or a bag that cannot be opened or whose topics need choosing.
    """
    paths = list(paths)
    parts: list[Iterable[Source]] = []
    for are_bags, run in groupby(map(Path, paths), is_bag):
        if are_bags:
            if depth_scale == "intensity":
                raise InputError("the depth scale 'intensity' is for image files, not for bags")
            settings = camera.model_copy(update={"depth_scale_m": depth_scale or camera.depth_scale_m})
            parts += [Bag(path, Topics(color_topic, depth_topic, with_depth), settings) for path in run]
        elif found := find_captures(run, depth, depth_scale):
            parts.append([replace(files, depth=None) if files.color and not with_depth else files for files in found])
    if not parts:
        raise InputError(f"no images among {', '.join(map(str, paths)) or 'the arguments'}")
    return chain.from_iterable(parts)


def view_of(name: str) -> str:
    """The `_view3` that the name of one of a board's several views ends with, or nothing."""
    return "".join(re.findall(r"(?i)[-_ ]view[-_ ]?\d+$", name))


def board_name(source: Source) -> str:
    return source.name.removesuffix(view_of(source.name))


def by_board(sources: Iterable[Source], most_views: int) -> Iterator[tuple[str, list[Source]]]:
    """Each board's name with its views: sources in a row that have that name. With one view, each is a board."""
    if most_views == 1:
        return ((source.name, [source]) for source in sources)
    return ((name, list(views)) for name, views in groupby(sources, board_name))


def read_ahead[Item, Loaded](
    items: Iterable[Item], read: Callable[[Item], Loaded]
) -> Iterator[tuple[Item, Future[Loaded]]]:
    """Each item with the future of `read(item)`. The next few are read on threads while the caller uses this one."""
    # No `with`: an abandoned generator is closed by the garbage collector, perhaps on one of these very threads, and
    # waiting for them there never ends. They stop by themselves once the executors are let go.
    readers = ThreadPoolExecutor(_READERS, "reader")
    lister = ThreadPoolExecutor(1, "lister")  # advancing the items is what reads a bag
    started = ((item, readers.submit(read, item)) for item in items)
    waiting = deque(lister.submit(lambda: next(started, None)) for _ in range(_READERS))
    while entry := waiting.popleft().result():
        waiting.append(lister.submit(lambda: next(started, None)))
        yield entry
