"""What the page shows. Nothing here changes anything."""

from datetime import datetime, timedelta

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ..result import ANOMALY, ASSEMBLED_LABELS, BARE_LABELS
from ..store import stations, tables, tallies
from ..store.record import Record, now
from ..store.tallies import Selection
from . import figures, listing, reports, spreadsheets
from .desk import desk
from .pictures import picture

SHIFT_HOURS = 8
_RECENT = 24
_FOR_GOOD = {"Cache-Control": "private, max-age=86400, immutable"}

routes = Blueprint("pages", __name__)


@routes.app_template_global()
def defect_picture(board_id: str, number: int, kind: str) -> str:
    return url_for("pages.evidence", board_id=board_id, number=number, kind=kind)


@routes.app_template_global()
def recipe_picture(recipe_id: str) -> str:
    return url_for("pages.golden", id=recipe_id) if recipe_id else ""


@routes.app_template_global()
def choices(column: str) -> list[str]:
    with desk().records.engine.connect() as connection:
        return list(filter(None, tallies.names(connection, column)))


@routes.get("/")
def live() -> str:
    records = desk().records
    notices = stations.notices(records.engine) | stations.notices(desk().own)
    names = sorted({*choices("station"), *notices})
    station = request.args.get("station") or next((r.station for r in records.latest(1)), next(iter(names), ""))
    latest = records.latest(_RECENT, station=station)
    return render_template(
        "live.html",
        station=station,
        notices={name: notices.get(name) for name in names},
        is_here=station in desk().running_stations(),
        latest=latest,
        pace=figures.pace(latest),
        summary=figures.summary(records, Selection(station=station, since=now() - timedelta(hours=SHIFT_HOURS))),
        hours=SHIFT_HOURS,
        folder=desk().folder,
    )


@routes.get("/review")
@routes.get("/review/<board_id>")
def review(board_id: str | None = None) -> str:
    records, selection = desk().records, _selection()
    queue = listing.in_review(records, "open", selection)
    board = listing.reviewed(records, [desk().board(board_id)])[0] if board_id else next(iter(queue), None)
    waiting = figures.summary(records, selection).reviews["open"]
    return render_template(
        "review.html", queue=queue, waiting=waiting, board=board, labels=board and labels_for(board.record)
    )


@routes.get("/improve")
def improve() -> str:
    return render_template("improve.html", boards=listing.with_false_calls(desk().records, 12))


@routes.get("/improve/<board_id>/<int:number>")
def draw(board_id: str, number: int) -> str:
    record = desk().board(board_id)
    if number >= len(record.defects):
        abort(404, "There is no such defect.")
    return render_template("draw.html", record=record, number=number)


@routes.get("/jobs/<job_id>")
def job(job_id: str) -> str:
    found = desk().jobs.get(job_id) or abort(404, "That result is no longer held. Start again.")
    return render_template("job.html", job=found, stations=desk().running_stations())


@routes.get("/trends")
def trends() -> str:
    return render_template("trends.html", trends=figures.trends(desk().records, _selection()))


@routes.get("/search")
def search() -> str:
    text = request.args.get("serial", "").strip().replace("\0", "\ufffd")
    return render_template("search.html", text=text, found=listing.search(desk().records, text) if text else [])


@routes.get("/report.html")
def report() -> ResponseReturnValue:
    if board_id := request.args.get("board"):
        text = reports.boards(desk().records, [tables.boards.c.id == desk().board(board_id).id])
    else:
        text = reports.shift(desk().records, _selection())
    return text, {"Content-Disposition": f"attachment; filename=report-{now().astimezone():%Y%m%d-%H%M%S}.html"}


@routes.get("/<any(boards, defects, parts):table>.csv")
def spreadsheet(table: str) -> Response:
    text = spreadsheets.csv_text(desk().records, _selection().of(tables.boards), table)
    return Response(text, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={table}.csv"})


@routes.get("/evidence/<board_id>/<int(max=9999):number>/<kind>")
def evidence(board_id: str, number: int, kind: str) -> Response:
    stored = desk().records.evidence(board_id, number)
    file, media_type = (stored and picture(stored, kind)) or abort(404, "There is no such picture.")
    return Response(file, mimetype=media_type, headers=_FOR_GOOD)


@routes.get("/golden")
def golden() -> Response:
    note = desk().records.recipe(id=request.args.get("id", "")) or abort(404, "There is no such recipe.")
    return Response(note.picture_jpeg, mimetype="image/jpeg", headers=_FOR_GOOD)


def labels_for(record: Record) -> list[str]:
    note = desk().records.recipe(id=record.recipe_id)
    usual = BARE_LABELS if note and note.settings["kind"] == "bare" else ASSEMBLED_LABELS
    return list(dict.fromkeys([*usual, ANOMALY, *(defect.label for defect in record.defects)]))


def _selection() -> Selection:
    given = {name: value for name, value in request.args.items() if value}
    try:
        since, until = (
            datetime.fromisoformat(given[name]).astimezone() if name in given else None for name in ("since", "until")
        )
        if "hours" in given and not since:
            since = (until or now()) - timedelta(hours=float(given["hours"]))
    except (ValueError, OverflowError):
        abort(400, "A time must be like 2027-03-01T06:00, and hours a number.")
    return Selection(given.get("recipe"), given.get("station"), since, until)
