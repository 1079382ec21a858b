"""`pcb-inspect reinspect`."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .common import PATH, counted, echo_json, json_option, records_options, source_options

if TYPE_CHECKING:
    from ..files import BoardSource


@click.command()
@click.argument("recipe_path", metavar="RECIPE", type=PATH)
@click.argument("paths", metavar="[BOARDS]...", nargs=-1, type=PATH)
@click.option("--model", help="Use this shipped model or model folder in place of the recipe's.")
@click.option("--against", metavar="RECIPE|REVISION", help="Compare with this recipe, or this revision of RECIPE.")
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Run on this Ray cluster, such as 10.0.0.5:6379.")
@click.option("-o", "--out", type=PATH, help="Write a JSON line for each board. The same command goes on from it.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
@records_options
@source_options
@json_option
def command(
    recipe_path: Path,
    paths: tuple[Path, ...],
    model: str | None,
    against: str | None,
    ray_address: str | None,
    out: Path | None,
    device: str,
    records: Path | None,
    database: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Run a recipe over earlier boards, and list the verdicts that change.

    BOARDS are image files, folders or bags, and are compared with --against, or with the recipe's own model. With no
    BOARDS, it takes the captures that the line has kept under the recipe's name, and compares with their records.

    \b
    pcb-inspect reinspect recipes/psu
    pcb-inspect reinspect recipes/psu monday.mcap --against 3
    pcb-inspect reinspect recipes/psu boards/ --model models/psu --ray 10.0.0.5:6379 -o changes.jsonl
    """
    from ..files import BoardFiles, by_board, open_sources
    from ..recipe import Recipe
    from ..reinspection import Kept, reinspect

    recipe = Recipe.load(recipe_path)
    recipes = [recipe.with_model(model) if model else recipe]
    if against:
        recipes.append(Recipe.load(against) if Path(against).is_dir() else Recipe.load(recipe_path, against))
    elif paths and model:
        recipes.append(recipe)
    elif paths:
        raise click.UsageError("files and bags have no verdicts to compare with: give --against or --model")
    sources: Iterable[BoardSource]
    if paths:
        sources = (BoardFiles(*board) for board in by_board(open_sources(paths, **reading), len(recipe.views)))
    else:
        sources = _kept(recipe.name, records, database)
    length = len(sources) if isinstance(sources, list) else None

    run = [each.id for each in recipes]
    lines = _done_before(out, run)
    keys: dict[int, str] = {}
    done = {line["key"] for line in lines}
    results = reinspect(recipes, _not_done(sources, done, keys), device, ray_address)
    with ExitStack() as stack:
        file = out and stack.enter_context(out.open("a", buffering=1))
        left = length and max(length - len(done), 0)
        for source, (result, *old) in stack.enter_context(
            click.progressbar(results, left, file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty())
        ):
            before = source.record if isinstance(source, Kept) and not old else old[0]
            line: dict[str, Any] = {
                "key": keys.pop(id(source)),
                "name": source.name,
                "recipes": run,
                "before": before.verdict.value,
            }
            line |= {"changed": result.verdict != before.verdict, **result.to_dict()}
            if file:
                file.write(json.dumps(line) + "\n")
            lines.append(line if as_json else _brief(line))
    _report(lines, as_json)


def _kept(name: str, records: Path | None, database: str | None) -> list["BoardSource"]:
    from ..reinspection import kept_boards
    from ..store.database import open_for_reading, records_folder
    from ..store.records import Records

    folder = records_folder(records)
    kept = kept_boards(Records(open_for_reading(folder, database)), folder, lambda record: record.recipe_name == name)
    if not kept:
        raise InputError(f"{folder} holds no capture of the recipe {name!r}")
    return list(kept)


def _not_done(sources: Iterable["BoardSource"], done: set[str], keys: dict[int, str]) -> Iterator["BoardSource"]:
    """Notes each one's key in `keys`. A bag may hold one name twice."""
    seen: Counter[str] = Counter()
    for source in sources:
        seen[name := f"{source.path.resolve()}:{source.name}"] += 1
        if (key := f"{name}:{seen[name]}") not in done:
            keys[id(source)] = key
            yield source


def _done_before(out: Path | None, run: list[str]) -> list[dict[str, Any]]:
    if not (out and out.exists()):
        return []
    whole, _, cut_short = out.read_bytes().rpartition(b"\n")
    try:
        lines = [json.loads(line) for line in whole.splitlines()]
        if any(line["recipes"] != run for line in lines) or not b'{"key": '.startswith(cut_short[:8]):
            raise ValueError
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{out} exists, and is not of a run with these recipes; name another file") from None
    with out.open("r+b") as file:
        file.truncate(len(whole) + bool(whole))
    return lines


def _brief(line: dict[str, Any]) -> dict[str, Any]:
    return {name: line[name] for name in ("name", "before", "verdict", "changed", "message")}


def _report(lines: list[dict[str, Any]], as_json: bool) -> None:
    changes = Counter(f"{line['before']} to {line['verdict']}" for line in lines if line["changed"])
    for line in lines:
        if as_json:
            echo_json(line)
        elif line["changed"]:
            click.echo(click.format_filename("{before:5} -> {verdict:5}  {name}  {message}".format(**line).rstrip()))
    if not as_json:
        tally = ", ".join(f"{count} from {change}" for change, count in changes.most_common())
        click.echo(f"{counted(len(lines), 'board')}: {tally or 'no verdict changes'}.")
