from collections import Counter
from datetime import timedelta

import numpy as np

from pcb_inspection.store import tallies
from pcb_inspection.store.database import open_database
from pcb_inspection.store.record import Record
from pcb_inspection.store.records import Records, add_within


def test_the_counts_of_any_time_are_those_of_its_records(tmp_path):
    rng, records = np.random.default_rng(0), Records(open_database(tmp_path))
    quarters = 2_000_000 + (rng.integers(0, 300, 300) * rng.choice([1, 10, 300], 300))
    written = [
        Record(
            time=tallies.time_of(q) + timedelta(seconds=899),
            verdict=rng.choice(["pass", "error"]),
            recipe_name="ab"[q % 2],
        )
        for q in quarters.tolist()
    ]
    with records.engine.begin() as connection:
        for record in written:
            add_within(connection, record, ())
        for since, until in np.sort(rng.choice(quarters, (40, 2))).tolist():
            selection = tallies.Selection("a", None, tallies.time_of(since), tallies.time_of(until))
            inside = [r for r in written if selection.since <= r.time < selection.until and r.recipe_name == "a"]
            expected = Counter(record.verdict.value for record in inside)
            assert tallies.totals(connection, "verdict", selection) == expected
            assert (
                sum(tallies.series(connection, "verdict", selection, 2 * tallies.DAY).values(), Counter()) == expected
            )


def test_first_pass_yield_counts_each_serial_once_and_no_errors(tmp_path):
    records = Records(open_database(tmp_path))
    for serial, verdict in (("a", "error"), ("a", "fail"), ("a", "pass"), ("b", "pass"), ("", "pass"), ("", "pass")):
        records.add(last := Record(serial=serial, verdict=verdict))
    records.add(last.model_copy(update={"verdict": last.verdict.ERROR}))
    with records.engine.connect() as connection:
        assert tallies.totals(connection, "first", tallies.Selection()) == {"pass": 2, "fail": 1}
