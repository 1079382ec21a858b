"""What the templates may call, on the page and in reports alike."""

from datetime import datetime

from jinja2 import Environment

from ..cell import advice, evidence
from ..store.tallies import GRID
from .figures import MOST_BARS
from .pictures import HEIGHT_RANGE_MM


def set_up(environment: Environment) -> Environment:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(local=_local, percent=_percent, words=_words, count_of="{:,}".format, signed=_signed)
    environment.filters["bars"] = lambda counts: [(_words(key), count) for key, count in counts.most_common(MOST_BARS)]
    environment.globals.update(GRID=GRID, HEIGHT_RANGE_MM=HEIGHT_RANGE_MM, advice=advice, evidence=evidence)
    return environment


def _local(time: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.astimezone().strftime(form)


def _percent(share: float | None) -> str:
    """A share short of all never rounds to 100%, nor one above none to 0%."""
    if share is None:
        return "–"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.0001), 0.9999):.2%}"


def _words(code: object) -> str:
    return str(code).replace("_", " ")


def _signed(value: float | None, digits: int) -> str:
    return "–" if value is None else f"{value:+.{digits}f}"
