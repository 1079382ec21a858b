"""The boards that `teach` is given."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..capture import Capture
    from ..files import Source


class GoodBoards:
    """The captures, read one ahead. Teaching knows boards by number; as a context, this adds their names to errors."""

    def __init__(self, paths: tuple[Path, ...], with_depth: bool, reading: dict[str, Any]) -> None:
        from ..files import open_sources

        for path in paths:
            _check_good_boards(path)
        self._open = lambda: open_sources(paths, with_depth=with_depth, **reading)
        self._names: list[str] = []

    def __iter__(self) -> Iterator["Capture"]:
        return self._read(self._open())

    def view(self, index: int, count: int) -> Iterator["Capture"]:
        """One of each board's `count` views."""
        from ..files import by_board

        def chosen() -> Iterator["Source"]:
            for name, views in by_board(self._open(), count):
                if len(views) != count:
                    raise InputError(f"{name} has {len(views)} views, not {count}. Name them NAME_view1 and so on")
                yield views[index]

        return self._read(chosen())

    def whole(self, count: int) -> Iterator[list["Capture"]]:
        """Each board's `count` views."""
        return map(list, zip(*(self.view(index, count) for index in range(count)), strict=True))

    def _read(self, sources: Iterator["Source"]) -> Iterator["Capture"]:
        from ..files import read_ahead

        self._names = names = []
        for source, capture in read_ahead(sources, lambda source: source.read()):
            names.append(source.name)
            if sys.stderr.isatty():
                click.echo(f"board {len(names)}: {source.name}", err=True)
            yield capture.result()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            raise InputError(self.with_names(str(error))) from error

    def with_names(self, message: str) -> str:
        names = {str(number): name for number, name in enumerate(self._names, 1)}
        return re.sub(r"\b[Bb]oard (\d+)\b", lambda m: f"{m[0]} ({names[m[1]]})" if m[1] in names else m[0], message)


def _check_good_boards(path: Path) -> None:
    """A folder of `good/` and `defective/` must not be taught whole. A subfolder for each board is fine."""
    from ..files import find_captures, is_bag
    from ..recipe.folder import MANIFEST_FILE

    if (path / MANIFEST_FILE).is_file():
        raise InputError(f"{path} is a recipe, not a folder of boards; name it with --out")
    if path.is_dir() and not is_bag(path):
        folders = Counter(files.path.parent for files in find_captures([path]))
        if len(folders) > 1 and max(folders.values()) > 1:
            raise InputError(
                f"{path} has several folders of boards; name the good ones: {', '.join(map(str, folders))}"
            )
