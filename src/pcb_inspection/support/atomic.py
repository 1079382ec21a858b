"""Writes that a kill or a second writer cannot leave half done."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut could undo this write and keep a later one
        finally:
            os.close(folder)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A folder to fill, which takes this one's place once it is whole."""
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is in use; name a new or empty folder")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            yield draft
            draft.rename(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error}") from error
