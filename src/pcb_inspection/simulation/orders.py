"""Fill a caller's order for defects on a whole board."""

from collections.abc import Sequence

from ..errors import InputError
from ..labels import ASSEMBLED_LABELS
from .defects import Spoiler
from .dirt import speck

HARD_CASES = ("tiny_dirt", "edge_dirt", "neighbouring_pins", "missing_qfp")
MAX_DEFECTS = 100
_TINY_PX = 6
_TRIES = 300


def spoil(spoiler: Spoiler, order: int | Sequence[str], board_size: complex) -> None:
    """Add a number of defects of random kinds, or those named. Raises InputError if they are unknown or do not fit."""
    count = order if isinstance(order, int) else len(order)
    if not 0 <= count <= MAX_DEFECTS:
        raise InputError(f"a simulated board takes 0 to {MAX_DEFECTS} defects, not {count}")
    known = (*ASSEMBLED_LABELS, *HARD_CASES)
    if isinstance(order, int):
        # Each kind comes in turn, until a crowded board has no place left for it.
        kinds = spoiler.chance.sample(ASSEMBLED_LABELS, len(ASSEMBLED_LABELS))
        while kinds and len(spoiler.flaws) < count:
            kind = kinds.pop(0)
            if _add(spoiler, kind, board_size):
                kinds.append(kind)
        if not kinds:
            raise InputError(f"this board has room for {len(spoiler.flaws)} defects, not {count}; use a larger camera")
        return
    for name in order:
        if name not in known:
            raise InputError(f"there is no defect {name!r}; the defects are {', '.join(known)}")
    for name in sorted(order, key=lambda name: name != "missing_qfp"):  # it needs the whole part to itself
        if not _add(spoiler, name, board_size):
            raise InputError(f"this board has no room for another {name}; ask for fewer, or use a larger camera")


def _add(spoiler: Spoiler, name: str, board_size: complex) -> bool:
    return any(_try_once(spoiler, name, board_size) for _ in range(_TRIES))


def _try_once(spoiler: Spoiler, name: str, board_size: complex) -> bool:
    chance, mounted = spoiler.chance, spoiler.assembly.mounted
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
        return spoiler.lift(item, index) and spoiler.lift(item, index + 1, beside_last=True)
    return spoiler.add(name, item, point)
