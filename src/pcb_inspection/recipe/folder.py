"""A recipe on disk: `recipe.json`, the arrays that it names, and a picture of what is inspected."""

import hashlib
import json
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ..errors import InputError
from ..golden import Golden
from ..models.atomic import write_atomically
from ..models.spec import describe
from ..settings import Settings, Strict
from .packing import Arrays, Taught
from .preview import preview

FORMAT_VERSION = 1
MANIFEST_FILE = "recipe.json"
PREVIEW_FILE = "preview.jpg"


class Manifest(Strict):
    format_version: int
    settings: Settings
    notes: tuple[str, ...]
    taught: Taught
    checksum: str = Field(pattern="^[0-9a-f]{16}$")  # of `taught` and the arrays

    @property
    def arrays_file(self) -> str:
        return f"taught-{self.checksum}.safetensors"


def identity(settings: Settings, taught: Taught, arrays: Arrays) -> str:
    digest = hashlib.sha256((settings.model_dump_json() + _checksum(taught, arrays)).encode()).hexdigest()[:12]
    return f"{settings.name}-{digest}" if settings.name else digest


def write(
    folder: Path, settings: Settings, notes: tuple[str, ...], taught: Taught, arrays: Arrays, golden: Golden
) -> None:
    """The manifest goes last and names its arrays, so a reader finds the old recipe or the new one, never a mix."""
    manifest = Manifest(
        format_version=FORMAT_VERSION, settings=settings, notes=notes, taught=taught, checksum=_checksum(taught, arrays)
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = list(folder.glob("taught-*.safetensors"))
        if not earlier and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder} holds other files; save the recipe to a new or empty folder")
        write_atomically(folder / manifest.arrays_file, save(arrays))
        write_atomically(folder / PREVIEW_FILE, cv2.imencode(".jpg", preview(golden, settings))[1].tobytes())
        write_atomically(folder / MANIFEST_FILE, manifest.model_dump_json(indent=2).encode() + b"\n")
        for path in earlier:
            if path.name != manifest.arrays_file:
                path.unlink()
    except (OSError, SafetensorError) as error:
        raise InputError(f"the recipe cannot be saved to {folder}: {error}") from error


def read(folder: Path) -> tuple[Manifest, Arrays]:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a recipe: it has no {MANIFEST_FILE}. `pcb-inspect teach` makes one")
    try:
        values = json.loads(path.read_bytes())
        version = values.get("format_version") if isinstance(values, dict) else None
        if version != FORMAT_VERSION:
            raise ValueError(f"its format_version is {version!r}, and this release reads {FORMAT_VERSION}")
        manifest = Manifest.model_validate(values)
        path = folder / manifest.arrays_file
        arrays = load_file(path)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    if _checksum(manifest.taught, arrays) != manifest.checksum:
        raise InputError(f"the recipe in {folder} is damaged: what was taught no longer matches its checksum")
    return manifest, arrays


def _checksum(taught: Taught, arrays: Arrays) -> str:
    digest = hashlib.sha256(taught.model_dump_json().encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]
