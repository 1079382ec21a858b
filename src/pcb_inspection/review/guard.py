"""Keep out other sites, and those who have not logged in."""

import getpass
import secrets
import threading
import time
from datetime import timedelta
from urllib.parse import unquote, urlsplit

from flask import Flask, Response, abort, g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from .users import Users

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_WRONG_PASSWORD_S = 1.0
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def wants_page() -> bool:
    """Or else it is the page's own script that asks."""
    return "text/html" in request.accept_mimetypes.values()


def guard(app: Flask, users: Users | None, host: str) -> None:
    """Sets `g.who` for each request that it lets through."""
    app.secret_key = secrets.token_bytes()
    app.config.update(
        SESSION_COOKIE_NAME="pcb_inspection",
        SESSION_COOKIE_SAMESITE="Strict",
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),
        MAX_CONTENT_LENGTH=2**16,
    )
    logging_in = threading.Lock()

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        # Without a login, another site could give its own name this address, and so become this origin.
        if not users and urlsplit(f"//{request.host}").hostname not in (*LOOPBACK_NAMES, host):
            abort(403, "Open this page as localhost.")
        if request.method not in ("GET", "HEAD") and urlsplit(request.origin or "").netloc != request.host:
            abort(403, "Only this page itself may change anything.")
        g.must_log_in = bool(users)
        if not users:
            g.who = unquote(request.cookies.get("operator", "")).strip()[:100] or getpass.getuser()
        elif "who" in session and users.salt_of(session["who"]) == session["salt"]:
            g.who = session["who"]
        elif request.endpoint not in ("static", "log_in"):
            is_page = request.method == "GET" and wants_page()
            return redirect("/login") if is_page else abort(401, "Log in again.")
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.route("/login", methods=["GET", "POST"])
    def log_in() -> ResponseReturnValue:
        if not users:
            return redirect("/")
        if request.method != "POST":
            return render_template("login.html")
        if not logging_in.acquire(blocking=False):  # one try a second in all, and no thread waits for its turn
            return render_template("login.html", fault="Try again in a moment."), 429
        try:
            name = request.form.get("name", "").strip()
            if not users.accepts(name, request.form.get("password", "")):
                time.sleep(_WRONG_PASSWORD_S)
                return render_template("login.html", fault="That name or password is wrong."), 401
        finally:
            logging_in.release()
        session.update(who=name, salt=users.salt_of(name))
        return redirect("/")

    @app.post("/logout")
    def log_out() -> ResponseReturnValue:
        session.clear()
        return redirect("/login")
