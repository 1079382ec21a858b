"""Set the bins and the records against what was really on the belt."""

from collections import Counter

import numpy as np
from devices import moves_in

from pcb_inspection.store.database import open_database
from pcb_inspection.store.records import Records


def audit(plant, defective, faults):
    """`faults` are by their first board's number. Prints the counts, and returns whether all is well."""
    records = Records(open_database(plant.folder / "disk")).where()
    by_id, moves = {record.id: record for record in records}, moves_in(plant.folder)
    truth = {f"SN{number}": defective[index] for number, index in enumerate(plant.fed, 1)}
    per_board = Counter(record.serial for record in records)
    passed = [move for move in moves if move["bin"] == "pass"]
    wrongs = {
        "defective boards in the pass bin": [m for m in passed if truth.get(f"SN{m['board']}", True)],
        "uninspected boards in the pass bin": [
            m for m in passed if m["id"] not in by_id or by_id[m["id"]].verdict != "pass"
        ],
        "boards without exactly one record": [s for s in truth | per_board if per_board[s] != 1 or s not in truth],
        "verdicts given to the wrong board": [m for m in moves if m["serial"] != f"SN{m['board']}"]
        + [r.serial for r in records if r.verdict != "error" and (r.verdict == "fail") != truth.get(r.serial)],
        "moves made twice": [key for key, count in Counter(move["id"] for move in moves).items() if count > 1],
    }
    if plant.apart:
        others = Records(open_database(plant.folder / "neighbour")).where()
        wrongs["boards that the second station heard"] = [r.serial for r in others if not r.serial.startswith("SIM-")]
        print(f"the second station judged {len(others)} boards of its own")
    waits_s = [r.time.timestamp() - r.seen_ns / 1e9 for r in records if r.verdict != "error"]
    print(f"from a board's id to its record: {np.median(waits_s):.2f} s at the median")
    print(f"{len(truth)} simulated boards, {sum(truth.values())} defective; {plant.resets} resets by the operator")
    print("bins:", dict(Counter(move["bin"] for move in moves)))
    errors = {name: Counter() for name in sorted(faults.values())}
    for record in (record for record in records if record.verdict == "error" and record.serial in truth):
        latest = max((first for first in faults if first <= int(record.serial[2:])), default=min(faults))
        errors[faults[latest]][record.reason.value] += 1
    for name, reasons in errors.items():
        print(f"{list(faults.values()).count(name)} × {name}; errors after it: {dict(reasons)}")
    for name, samples in plant.memory_mb.items():
        first, second = (max(half) for half in np.array_split(samples, 2))
        print(f"peak, {name}: {first:.0f} MB in the first half, {second:.0f} MB in the second")
    for name, found in wrongs.items():
        print(f"{name}: {len(found)}", *found[:5])
    return not any(wrongs.values())
