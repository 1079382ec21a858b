"""What the page can change. Each takes JSON, and answers with a message or with where to go."""

from typing import Literal

from flask import Blueprint, abort, g, request, url_for
from pydantic import Field, ValidationError

from ..errors import InputError
from ..result import Box
from ..store import decisions
from ..store.record import now
from ..store.tallies import Selection
from ..support.schema import Strict, describe
from . import improving
from .desk import Job, desk
from .exporting import export_dataset
from .listing import reviewed
from .pages import labels_for

routes = Blueprint("actions", __name__)


class _Decision(Strict):
    seen: int = Field(ge=0, le=10**9)
    decision: Literal["confirmed", "false_call", "open"]
    label: str = ""


class _Revision(Strict):
    kind: Literal["variant", "ignore"]
    box_xyxy: Box


class _Teaching(Strict):
    recipe: str
    name: str = Field(pattern=r"^\w[\w .()+-]{0,59}$")  # it names a folder
    boards: int = Field(ge=improving.MIN_GOOD_BOARDS, le=50)


class _Export(Strict):
    recipe: str


class _Reset(Strict):
    station: str
    token: str
    board: Literal["retry", "skip", "clear", ""] = ""


class _Station(Strict):
    station: str


@routes.post("/review/<board_id>/<int:number>")
def decide(board_id: str, number: int) -> dict:
    body = _body(_Decision)
    if body.label and body.label not in labels_for(desk().board(board_id)):
        raise InputError(f"There is no label {body.label}.")
    word = decisions.decide(desk().records.engine, board_id, number, body.seen, body.decision, body.label, g.who)
    return {"version": word.version}


@routes.post("/improve/<board_id>/<int:number>")
def try_revision(board_id: str, number: int) -> dict:
    body, here, record = _body(_Revision), desk(), desk().board(board_id)
    if number >= len(record.defects) or reviewed(here.records, [record])[0].word_on(number)[0] != "false_call":
        raise InputError("Mark the defect as a false call first.")
    arguments = here.records, here.folder, record, body.kind, body.box_xyxy
    return _watch(here.start("trial", lambda job: improving.try_revision(*arguments, job.report)))


@routes.post("/jobs/<job_id>/accept")
def accept(job_id: str) -> dict:
    trial = _finished(job_id, "trial").outcome
    revision, folder = trial.accept(g.who), str(trial.base.folder)
    answers = [desk().order(station, "reload_recipe", folder, g.who) for station in desk().running_stations()]
    return {
        "message": " ".join([f"Saved as revision {revision}.", *(answers or ["The line will use it when it starts."])])
    }


@routes.post("/teach")
def teach() -> dict:
    body, here = _body(_Teaching), desk()
    boards = improving.good_boards(here.records, here.folder, body.recipe)[-body.boards :]
    return _watch(here.start("taught", lambda _: improving.teach_anew(here.records, boards, body.name.strip())))


@routes.post("/jobs/<job_id>/load")
def load(job_id: str) -> dict:
    folder = str(_finished(job_id, "taught").outcome.folder)
    return {"message": desk().order(_body(_Station).station, "load_recipe", folder, g.who)}


@routes.post("/export")
def export() -> dict:
    here, selection = desk(), Selection(_body(_Export).recipe)
    out = (here.folder / "exports" / f"{now().astimezone():%Y%m%d-%H%M%S}").resolve()
    return _watch(
        here.start("export", lambda job: (out, *export_dataset(here.records, here.folder, selection, out, job.report)))
    )


@routes.post("/reset")
def reset() -> dict:
    body = _body(_Reset)
    return {"message": desk().order(body.station, "reset", body.board, g.who, body.token)}


def _body[BodyT: Strict](kind: type[BodyT]) -> BodyT:
    try:
        return kind.model_validate(request.get_json())
    except ValidationError as error:
        raise InputError(describe(error)) from error


def _watch(job: Job) -> dict:
    return {"go": url_for("pages.job", job_id=job.id)}


def _finished(job_id: str, kind: str) -> Job:
    job = desk().jobs.get(job_id)
    return (
        job if job and job.kind == kind and job.outcome else abort(404, "That result is no longer held. Start again.")
    )
