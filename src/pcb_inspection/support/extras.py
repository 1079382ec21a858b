"""The package's optional libraries, and the message for one that is needed and not installed."""

from importlib.util import find_spec

from ..errors import InputError

_TORCH = ("torch", "torchvision", "ultralytics")
_MODULES = {
    "gpu": _TORCH,
    "metrics": ("prometheus_client",),
    "postgres": ("psycopg",),
    "ray": ("ray",),
    "train": _TORCH,
}


def has_extra(extra: str) -> bool:
    """Imports nothing."""
    return all(map(find_spec, _MODULES[extra]))


def needs_extra(extra: str) -> str:
    """The end of a sentence, with the fix."""
    return f"needs the {extra} extra: in the project's folder, run pip install '.[{extra}]'"


def require_extra(extra: str, job: str) -> None:
    """Raises InputError where the extra is not installed."""
    if not has_extra(extra):
        raise InputError(f"{job} {needs_extra(extra)}")
