"""Time `pcb-inspect reinspect` locally and on a Ray cluster of one and two workers, and kill a worker.

    python benchmarks/cluster.py [--camera paper] [--boards 60]

The cluster runs in a network namespace of its own. The boards are simulated, and stored as the line keeps them.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import hosts
import psutil

from pcb_inspection import Inspector, teach
from pcb_inspection.simulation import CAMERAS, Simulator
from pcb_inspection.store.captures import capture_folder, write_kept
from pcb_inspection.store.database import open_database
from pcb_inspection.store.record import Record
from pcb_inspection.store.records import Records

BIN = Path(sys.executable).parent
KINDS = 4


def reinspect(folder, name, *options, prefix=(), kill=False):
    """Each board's verdict and defects, and the milliseconds a board once under way."""
    out = folder / f"{name}.jsonl"
    command = [*prefix, BIN / "pcb-inspect", "reinspect", folder / "recipe", "--records", folder, "-o", out, *options]
    process, seen = subprocess.Popen(command, stdout=subprocess.DEVNULL), {}
    while process.poll() is None:
        seen.setdefault(out.read_bytes().count(b"\n") if out.exists() else 0, time.monotonic())
        if (
            kill
            and max(seen) >= 3
            and (busy := [p for p in psutil.process_iter(["name"]) if p.info["name"] == "ray::_inspect"])
        ):
            busy[0].kill()
            kill = False
        time.sleep(0.02)
    if process.returncode or kill:
        sys.exit(f"{name}: the run failed, or ended before a worker could be killed")
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    first, last = min(count for count in seen if count >= len(lines) // 5), max(seen)
    return [(line["verdict"], line["defects"]) for line in lines], 1000 * (seen[last] - seen[first]) / max(
        last - first, 1
    )


def start_cluster(workers):
    subprocess.run([BIN / "ray", "stop", "--force"], capture_output=True)
    options = f"--head --node-ip-address 10.9.0.1 --num-cpus {workers} --object-store-memory 2000000000"
    quiet = ["--disable-usage-stats", "--include-dashboard=false", "--temp-dir=/run/ray"]
    subprocess.run([BIN / "ray", "start", *options.split(), *quiet], check=True, stdout=subprocess.DEVNULL)
    return "--ray", "10.9.0.1:6379"


def write_records(folder, camera, boards):
    simulator = Simulator(9200, CAMERAS[camera])
    recipe = teach(
        (simulator.board(100 + seed).capture for seed in range(5)), "assembled", simulator.mm_per_px, name="psu"
    )
    recipe.save(folder / "recipe")
    records, verdicts = Records(open_database(folder)), []
    for kind in range(KINDS):
        (folder / str(kind)).mkdir()
        write_kept([capture := simulator.board(kind, kind).capture], folder / str(kind))
        verdicts.append(Inspector(recipe).inspect(capture).verdict)
    capture_folder(folder, "").mkdir(parents=True)
    for number in range(boards):
        records.add(record := Record(verdict=verdicts[number % KINDS], recipe_name="psu"))
        capture_folder(folder, "", record.id).symlink_to(folder / str(number % KINDS))


@click.command(help=__doc__)
@click.option("--camera", default="paper", type=click.Choice(list(CAMERAS)))
@click.option("--boards", default=60)
@click.option("--only-loss", is_flag=True, help="Leave the timings out.")
def main(camera, boards, only_loss):
    hosts.enclose()
    hosts.build()
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    write_records(folder := Path(tempfile.gettempdir()), camera, boards)
    expected, local_ms = reinspect(folder, "local")
    if not only_loss:
        print(f"local, all cores: {local_ms:.0f} ms a board")
        print(f"local, one core: {reinspect(folder, 'one', prefix=['taskset', '-c', '0'])[1]:.0f} ms a board")
    for workers in (2,) if only_loss else (1, 2):
        cluster = start_cluster(workers)
        if not only_loss:
            results, each_ms = reinspect(folder, f"ray{workers}", *cluster)
            print(f"Ray, {workers}: {each_ms:.0f} ms a board, {'the same' if results == expected else 'OTHER'} results")
    results, _ = reinspect(folder, "loss", *cluster, kill=True)
    print(f"a worker killed: {'the same' if results == expected else 'OTHER'} results")


if __name__ == "__main__":
    main()
