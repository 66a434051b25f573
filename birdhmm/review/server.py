"""The web app over a session. It answers only on loopback, to its own pages, under a secret first part of the path."""

import errno
import logging
import os
import re
import secrets
import socket
from collections.abc import Callable
from datetime import date
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Blueprint, Flask, Response, abort, jsonify, request
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from birdhmm.core.errors import InputError
from birdhmm.review.candidates import Candidates
from birdhmm.review.judging import Answer
from birdhmm.review.naming import Action, Naming
from birdhmm.review.queues import Query
from birdhmm.review.session import Session
from birdhmm.stages.verdict_scoring import precision_report

if TYPE_CHECKING:
    from birdhmm.review.clips import Clips

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")  # any port, since a tunnel may change it
_MAX_REQUEST_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
View = Callable[..., dict[str, Any]]


class _Answers(BaseModel):
    answers: list[Answer]
    queue: str = Field("", pattern="^[a-z]*$")
    only_open: bool = False


class _Paging(BaseModel):
    queue: str = "best"
    species: str = ""
    site: str = ""
    first_day: date | None = None
    last_day: date | None = None
    show: str = Field("open", pattern="^(open|all|yes|no|unsure)$")
    start: int = Field(0, ge=0, lt=2**40)


class _Target(BaseModel):
    precision: float = Field(gt=0, lt=1)


def create_app(session: Session, token: str) -> Flask:
    """The app. No request names a file: audio is reached only by a row's number in the results."""
    app = Flask(__name__, static_folder=Path(__file__).with_name("static"), static_url_path="/<token>/static")
    app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES

    @app.url_value_preprocessor
    def admit(_: str | None, values: dict[str, Any] | None) -> None:
        if not _OWN_HOST.fullmatch(request.host) or request.origin not in (None, f"http://{request.host}"):
            abort(403, "birdhmm review answers only its own pages, at localhost.")
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Open the whole address that birdhmm review printed. It is a new one each time.")
        (values or {}).pop("token", None)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def failed(error: Exception) -> Response:
        return Response(str(error), 409, mimetype="text/plain")

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Response:
        fault = error.errors()[0]
        return Response(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}", 400, mimetype="text/plain")

    app.add_url_rule("/<token>/", "index", lambda: app.send_static_file("index.html"))
    app.register_blueprint(_api(session), url_prefix="/<token>/api")
    return app


def _api(session: Session) -> Blueprint:
    api = Blueprint("api", __name__)

    def locked(view: View) -> Callable[..., Response]:
        """Run a view alone, on the files as they are now, and add the session's status to its answer."""

        @wraps(view)
        def run(**arguments: Any) -> Response:
            with session.lock:
                session.store.refresh()
                return jsonify(view(**arguments) | {"status": session.status()})

        return run

    def naming() -> Naming:
        return session.naming or abort(404, "these results have no types")

    @api.get("/overview")
    @locked
    def overview() -> dict[str, Any]:
        return session.overview()

    @api.get("/status")
    @locked
    def status() -> dict[str, Any]:
        return {}

    @api.get("/<table>/page")
    @locked
    def page(table: str) -> dict[str, Any]:
        asked = _Paging.model_validate({name: value for name, value in request.args.items() if value})
        query = Query(asked.queue, asked.species, asked.site, asked.first_day, asked.last_day)
        return session.judging_of(table).page(query, asked.show, asked.start)

    @api.get("/<table>/items")
    @locked
    def items(table: str) -> dict[str, Any]:
        judging, rows = session.judging_of(table), TypeAdapter(list[int]).validate_python(request.args.getlist("row"))
        return {"items": [judging.item(row) for row in rows if judging.table.holds(row)]}

    @api.post("/<table>/verdicts")
    @locked
    def verdicts(table: str) -> dict[str, Any]:
        judging, given = session.judging_of(table), _Answers.model_validate(request.json)
        undo = session.apply(judging.change(given.answers, given.queue, only_open=given.only_open), judging.weighed)
        return {"undo": undo, "items": [judging.item(answer.row) for answer in given.answers]}

    @api.post("/undo/<int:number>")
    @locked
    def undo(number: int) -> dict[str, Any]:
        session.undo(number)
        return {}

    @api.get("/<table>/precision")
    @locked
    def precision(table: str) -> dict[str, Any]:
        judging, target = session.judging_of(table), _Target.model_validate(request.args.to_dict())
        return precision_report(judging.verdicts, precision=target.precision, species=judging.table.labels)

    @api.get("/types")
    @locked
    def types() -> dict[str, Any]:
        return naming().page(_Paging.model_validate(request.args.to_dict()).start)

    @api.post("/types")
    @locked
    def act() -> dict[str, Any]:
        return {"undo": session.apply(naming().change(Action.model_validate(request.json)))}

    @api.post("/retrain")
    @locked
    def retrain() -> dict[str, Any]:
        session.retrain()
        return {}

    @api.post("/stop")
    def stop() -> Response:
        session.stop_retraining()
        return status()

    @api.get("/<table>/clip/<int:row>")
    def clip(table: str, row: int) -> dict[str, Any]:
        def made(clips: "Clips", rows: Candidates) -> dict[str, Any]:
            type_hz = rows.highest_hz(row) if rows.is_types else None
            return clips.candidate(rows[row], context="context" in request.args, type_hz=type_hz)

        return session.with_clips(table, row, made)

    @api.get("/<table>/comparison/<int:row>")
    def comparison(table: str, row: int) -> dict[str, Any]:
        return session.with_clips(table, row, lambda clips, rows: clips.comparison(rows[row], rows.example(row)))

    return api


def listen(session: Session, port: int | None) -> tuple[BaseWSGIServer, str]:
    """A server that is ready to `serve_forever`, and its address. With no port: the usual one, or any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            cause = os.strerror(error.errno or 0).lower()
            raise InputError(f"cannot listen on port {port or USUAL_PORT}: {cause}; choose another --port") from None
        listener = socket.create_server((LOOPBACK, 0))
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # it would print the token with every request
    token = secrets.token_urlsafe(16)
    with listener:
        port = listener.getsockname()[1]
        server = make_server(LOOPBACK, port, create_app(session, token), threaded=True, fd=listener.fileno())
    return server, f"http://{LOOPBACK}:{port}/{token}/"
