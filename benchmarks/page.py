"""Time the operator's page over a million records, and the line's inspections while the page is busy.

    python benchmarks/page.py FOLDER [--boards 1000000]

The records are made up: a year of two stations and three recipes, with 5% failed. FOLDER keeps them for the next run.
"""

import subprocess
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import click
import numpy as np

from pcb_inspection import Inspector, teach
from pcb_inspection.cell.describing import note_of
from pcb_inspection.cell.evidence import evidence_of
from pcb_inspection.result import ASSEMBLED_LABELS
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.store import tables, tallies
from pcb_inspection.store.database import open_database
from pcb_inspection.store.record import Record, RecordedDefect, now
from pcb_inspection.store.records import Records, rows_of

BATCH = 20_000


def fill(records, count, recipe):
    rng, start = np.random.default_rng(0), now() - timedelta(days=365)
    usual = Record(verdict="pass", recipe_id=recipe.id, golden_wh=recipe.golden.shape[1::-1], timings_ms={"total": 60})
    for first in range(0, count, BATCH):
        batch = []
        for number, draw in enumerate(rng.random(min(BATCH, count - first)), first):
            values = {
                "id": f"{number:032x}",
                "serial": f"SN{number:07d}",
                "time": start + timedelta(days=365 * number / count),
            }
            values |= {
                "station": ("east", "west")[number % 2],
                "recipe_name": ("psu", "fan", "psu", "hub")[number // 5000 % 4],
            }
            if draw < 0.05:
                places = rng.random((rng.integers(1, 4), 2)) * usual.golden_wh
                boxes = [(x, y, x + 20, y + 20) for x, y in places.tolist()]
                defects = [RecordedDefect(str(rng.choice(ASSEMBLED_LABELS)), 0.9, box, box) for box in boxes]
                values |= {"verdict": usual.verdict.FAIL, "defects": defects}
            batch.append(usual.model_copy(update=values))
        rows = [rows_of(record, True) for record in batch]
        with records.engine.begin() as connection:
            connection.execute(tables.boards.insert(), [board for board, _ in rows])
            connection.execute(tables.defects.insert(), [defect for _, defects in rows for defect in defects])
            tallies.add(connection, [(record, tallies.counts_of(record, True, {})) for record in batch])


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--boards", default=1_000_000)
def main(folder, boards):
    simulator, records = Simulator(9300, CAMERAS["medium"]), Records(open_database(folder))
    recipe = teach((simulator.board(seed).capture for seed in range(5)), "assembled", simulator.mm_per_px, name="psu")
    if not records.latest(1):
        records.add_recipe(note_of(recipe))
        fill(records, boards, recipe)
    inspector, capture = Inspector(recipe), simulator.board(9, 3).capture

    def judge():
        """As the line does: inspect, cut the evidence and store."""
        start = time.perf_counter()
        view, board = inspector.view(0).inspect(capture)
        result = inspector.conclude([view])
        defects = [RecordedDefect(**vars(defect)) for defect in result.defects]
        record = Record(
            verdict="fail",
            station="east",
            recipe_name="psu",
            recipe_id=recipe.id,
            defects=defects,
            golden_wh=recipe.golden.shape[1::-1],
        )
        records.add(record, evidence_of(result.defects, board))
        return 1000 * (time.perf_counter() - start), record.id

    command = [sys.executable, "-m", "pcb_inspection", "review", "--records", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        site, board = server.stdout.readline().split()[-1], judge()[1]
        since = (now() - timedelta(days=300, hours=7)).strftime("%Y-%m-%dT%H:%M")
        paths = ["", "review", "review?recipe=hub", f"review/{board}", f"evidence/{board}/0/difference", "improve"]
        paths += ["trends", "trends?recipe=psu", f"trends?recipe=psu&since={since}", "trends?recipe=psu&hours=8"]
        paths += ["search?serial=SN0500000", "search?serial=sn"]

        def fetch(path):
            start = time.perf_counter()
            build_opener(ProxyHandler({})).open(site + path).read()
            return 1000 * (time.perf_counter() - start)

        try:
            for path in paths:
                times_ms = [fetch(path) for _ in range(11)]
                print(
                    f"/{path[:50]:50} first {times_ms[0]:4.0f} ms, "
                    f"then p50 {np.median(times_ms[1:]):4.0f}, most {max(times_ms[1:]):4.0f}"
                )
            for browsers in (0, 4):
                stop = threading.Event()
                threads = [
                    threading.Thread(target=lambda s=stop: all(fetch(p) and not s.is_set() for p in paths * 999))
                    for _ in range(browsers)
                ]
                for thread in threads:
                    thread.start()
                times_ms = [time.sleep(0.05) or judge()[0] for _ in range(100)]
                stop.set()
                for thread in threads:
                    thread.join()
                print(
                    "the line beside {} browsers that never pause: p50 {:.1f} ms, p99 {:.1f} ms".format(
                        browsers, *np.percentile(times_ms, [50, 99])
                    )
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
