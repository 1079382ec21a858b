"""Put the page together, and serve it."""

import ipaddress
import os
from collections.abc import Callable
from pathlib import Path

from flask import Flask, render_template
from flask.typing import ResponseReturnValue
from waitress import create_server
from werkzeug.exceptions import HTTPException

from ..errors import InputError
from ..store.database import WRITE_ERRORS, cause, open_database, open_for_reading
from ..store.decisions import Overtaken
from ..store.records import Records
from . import actions, pages
from .desk import Desk
from .guard import guard, wants_page
from .templating import set_up
from .users import Users


def create_app(folder: Path, database: str | None = None, users: Users | None = None, host: str = "") -> Flask:
    """Raises InputError."""
    own = open_database(folder)
    app = Flask(__package__)
    app.extensions["desk"] = Desk(folder, Records(open_for_reading(folder, database) if database else own), own)
    set_up(app.jinja_env)
    guard(app, users, host)
    app.register_blueprint(pages.routes)
    app.register_blueprint(actions.routes)
    app.register_error_handler(HTTPException, lambda error: _refusal(error.description, error.code))
    app.register_error_handler(InputError, lambda error: _refusal(str(error), 400))
    app.register_error_handler(Overtaken, lambda error: _refusal(str(error), 409))
    for kind in WRITE_ERRORS:
        app.register_error_handler(kind, lambda error: _refusal(f"The records cannot be used: {cause(error)}", 503))
    return app


def serve(
    folder: Path, database: str | None, host: str, port: int, users: Users | None, say: Callable[[str], None]
) -> None:
    """Until Ctrl-C. Raises InputError."""
    host = "127.0.0.1" if host == "localhost" else host
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        raise InputError(f"--host must be an address of this machine, such as 0.0.0.0, not {host!r}") from None
    if not (users.hashes() if users else is_loopback):
        raise InputError(f"on {host} the page needs a login. Add a user: --users FILE --add-user NAME")
    os.nice(19)  # the line comes first
    app = create_app(folder, database, users, host)
    try:
        server = create_server(app, host=host, port=port, threads=8, max_request_body_size=2**16)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    say(f"The operator's page is at http://{f'[{host}]' if ':' in host else host}:{server.effective_port}/")
    server.run()


def _refusal(message: str, code: int) -> ResponseReturnValue:
    if wants_page():
        return render_template("refusal.html", message=message), code
    return {"message": message}, code
