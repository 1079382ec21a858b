"""A recipe on disk: `recipe.json`, its earlier revisions, their arrays, and a picture of what is inspected."""

import fcntl
import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ..errors import InputError
from ..support.atomic import write_atomically
from ..support.schema import Strict, describe
from .packing import Arrays, Taught
from .settings import Settings

FORMAT_VERSION = 2  # format 1 lacks only fields that have a default
MANIFEST_FILE = "recipe.json"
PREVIEW_FILE = "preview.jpg"
OVERLAY_FILE = "cad_overlay.jpg"
REVISIONS_FOLDER = "revisions"
_SINCE_FORMAT_1 = {"warp_percent"}


class Manifest(Strict):
    format_version: int
    settings: Settings
    notes: tuple[str, ...]
    taught: Taught
    checksum: str = Field(pattern="^[0-9a-f]{16}$")  # of `taught` and the arrays

    @property
    def arrays_file(self) -> str:
        return f"taught-{self.checksum}.safetensors"

    @property
    def id(self) -> str:
        return _identity(self.settings, self.checksum)


def identity(settings: Settings, taught: Taught, arrays: Arrays) -> str:
    return _identity(settings, _checksum(taught, arrays))


def write(
    folder: Path,
    settings: Settings,
    notes: tuple[str, ...],
    taught: Taught,
    arrays: Arrays,
    pictures: dict[str, bytes],
    replacing: str | None,
) -> int:
    """The manifest goes last and names its arrays, so a reader finds the old recipe or the new one, never a mix."""
    manifest = Manifest(
        format_version=FORMAT_VERSION, settings=settings, notes=notes, taught=taught, checksum=_checksum(taught, arrays)
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.glob("taught-*.safetensors")) and any(folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files; save the recipe to a new or empty folder")
        with (folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if replacing and read_manifest(folder / MANIFEST_FILE).id != replacing:
                raise InputError(f"the recipe in {folder} has been changed meanwhile; start again from that revision")
            with suppress(InputError):  # what was edited by hand has judged boards too
                _add_revision(folder, read_manifest(folder / MANIFEST_FILE))
            write_atomically(folder / manifest.arrays_file, save(arrays))
            (folder / OVERLAY_FILE).unlink(missing_ok=True)
            for name, picture in pictures.items():
                write_atomically(folder / name, picture)
            number = _add_revision(folder, manifest)
            _write_manifest(folder / MANIFEST_FILE, manifest)
    except (OSError, SafetensorError) as error:
        raise InputError(f"the recipe cannot be saved to {folder}: {error}") from error
    return number


def read(folder: Path, revision: int | str | None = None) -> tuple[Manifest, Arrays]:
    if revision is None and not (folder / MANIFEST_FILE).is_file():
        raise InputError(f"{folder} is not a recipe: it has no {MANIFEST_FILE}. `pcb-inspect teach` makes one")
    manifest = read_manifest(folder / MANIFEST_FILE if revision is None else _revision_file(folder, revision))
    try:
        arrays = load_file(folder / manifest.arrays_file)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{folder / manifest.arrays_file} cannot be read: {error}") from error
    if _checksum(manifest.taught, arrays) != manifest.checksum:
        raise InputError(f"the recipe in {folder} is damaged: what was taught no longer matches its checksum")
    return manifest, arrays


def revisions(folder: Path) -> dict[int, Path]:
    """Each saved revision's manifest, by its number, from the oldest."""
    paths = (folder / REVISIONS_FOLDER).glob("*.json")
    return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdecimal()))


def _revision_file(folder: Path, revision: int | str) -> Path:
    saved = revisions(folder)
    if str(revision).isdecimal() and int(revision) in saved:
        return saved[int(revision)]
    for path in (folder / MANIFEST_FILE, *reversed(saved.values())):
        with suppress(InputError):
            if read_manifest(path).id == revision:
                return path
    raise InputError(f"the recipe in {folder} has no revision {revision}; its last is {max(saved, default='none')}")


def _add_revision(folder: Path, manifest: Manifest) -> int:
    """Unless the last one is the same."""
    saved = revisions(folder)
    last = max(saved, default=0)
    with suppress(InputError):
        if saved and read_manifest(saved[last]) == manifest:
            return last
    _write_manifest(folder / REVISIONS_FOLDER / f"{last + 1:04d}.json", manifest)
    return last + 1


def _write_manifest(path: Path, manifest: Manifest) -> None:
    write_atomically(path, manifest.model_dump_json(indent=2).encode() + b"\n")


def read_manifest(path: Path) -> Manifest:
    try:
        values = json.loads(path.read_bytes())
        version = values.get("format_version") if isinstance(values, dict) else None
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"its format_version is {version!r}, and this release reads up to {FORMAT_VERSION}")
        return Manifest.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _identity(settings: Settings, checksum: str) -> str:
    # Without the settings that are not in use, nor newer ones at their defaults, so that no release changes an id.
    in_use = settings.model_dump_json(
        exclude_none=True, exclude=_SINCE_FORMAT_1 - set(settings.model_dump(exclude_defaults=True))
    )
    digest = hashlib.sha256((in_use + checksum).encode()).hexdigest()[:12]
    return f"{settings.name}-{digest}" if settings.name else digest


def _checksum(taught: Taught, arrays: Arrays) -> str:
    digest = hashlib.sha256(taught.model_dump_json(exclude_defaults=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]
