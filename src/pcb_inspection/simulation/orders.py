"""Fill a caller's order for defects on a whole board."""

from collections.abc import Sequence

from ..errors import InputError
from ..result import ASSEMBLED_LABELS
from .defects import Flaw, Spoiler
from .dirt import speck

HARD_CASES = ("tiny_dirt", "edge_dirt", "neighbouring_pins", "missing_qfp")
MAX_DEFECTS = 100
_CHOOSIEST_FIRST = (  # or a missing part may take away the only leads there are
    "missing_qfp",
    "neighbouring_pins",
    "solder_bridging",
    "lifted_pin",
    "component_shift",
    "component_missing",
    "edge_dirt",
    "tiny_dirt",
    "dirt",
)
_TINY_PX = 6
_TRIES = 300


def spoil(spoiler: Spoiler, order: int | Sequence[str], board_size: complex) -> list[Flaw]:
    """Add a number of defects of random kinds, or those named, and return them in the order asked for.

    Raises InputError if they are unknown or do not fit.
    """
    count = len(order) if isinstance(order, Sequence) else order
    if not 0 <= count <= MAX_DEFECTS:
        raise InputError(f"a simulated board takes 0 to {MAX_DEFECTS} defects, not {count}")
    return _named(spoiler, order, board_size) if isinstance(order, Sequence) else _any(spoiler, count, board_size)


def _any(spoiler: Spoiler, count: int, board_size: complex) -> list[Flaw]:
    """Each kind comes in turn, until a crowded board has no place left for it."""
    kinds = spoiler.chance.sample(ASSEMBLED_LABELS, len(ASSEMBLED_LABELS))
    while len(spoiler.flaws) < count:
        if not kinds:
            raise InputError(f"this board has room for {len(spoiler.flaws)} defects, not {count}; use a larger camera")
        kind = kinds.pop(0)
        if _add(spoiler, kind, board_size):
            kinds.append(kind)
    return spoiler.flaws


def _named(spoiler: Spoiler, names: Sequence[str], board_size: complex) -> list[Flaw]:
    for name in names:
        if name not in _CHOOSIEST_FIRST:
            raise InputError(f"there is no defect {name!r}; there are {', '.join((*ASSEMBLED_LABELS, *HARD_CASES))}")
    added = {}
    for index, name in sorted(enumerate(names), key=lambda entry: _CHOOSIEST_FIRST.index(entry[1])):
        before = len(spoiler.flaws)
        if not _add(spoiler, name, board_size):
            raise InputError(f"this board has no room for another {name}; ask for fewer, or use a larger camera")
        added[index] = spoiler.flaws[before:]
    return [flaw for index in sorted(added) for flaw in added[index]]


def _add(spoiler: Spoiler, name: str, board_size: complex) -> bool:
    return any(_try_once(spoiler, name, board_size) for _ in range(_TRIES))


def _try_once(spoiler: Spoiler, name: str, board_size: complex) -> bool:
    chance, mounted = spoiler.chance, spoiler.assembly.mounted
    if not mounted:
        raise InputError("a simulated board without parts has no defects; give a placement file, or ask for none")
    item, point = chance.choice(mounted), chance.point(board_size - (3 + 3j))
    if name == "tiny_dirt":
        return spoiler.soil(speck(_TINY_PX * spoiler.mm_per_px), point)
    if name == "edge_dirt":
        diameter = chance.uniform(0.3, 0.6)
        edge = (board_size - complex(diameter, diameter)) / 2 * chance.choice([-1, 1])
        point = complex(point.real, edge.imag) if chance.happens(0.5) else complex(edge.real, point.imag)
        return spoiler.soil(speck(diameter), point)
    if name == "missing_qfp":
        return spoiler.remove(max(mounted, key=lambda other: len(other.pins)))
    if name == "neighbouring_pins":
        if not item.part.package.neighbours:
            return False
        index = chance.choice(item.part.package.neighbours)
        return spoiler.lift(item, index, index + 1)
    return spoiler.add(name, item, point)
