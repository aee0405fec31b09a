"""Errors as answers: JSON for programs, a page for people."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response, status
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from weldwatch.assessment.decisions import ConcessionNeededError, ConflictError, ReasonNeededError
from weldwatch.errors import InputError, UnreadableFilmError
from weldwatch.records.assigning import NotLoggedError, SeveralJointsError
from weldwatch.store.database import DATABASE_OUTAGES, outage_message
from weldwatch.web.rendering import render

_log = logging.getLogger(__name__)

_WANTS: dict[type[InputError], str] = {
    ReasonNeededError: "reason_needed",
    ConcessionNeededError: "concession_needed",
    NotLoggedError: "not_logged",
    SeveralJointsError: "several_joints",
}


def refuse(
    request: Request, code: int, message: str, *, name: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    phrase = HTTPStatus(code).phrase
    if _is_program(request):
        answer: Response = JSONResponse({"detail": message, "code": name or phrase.lower().replace(" ", "_")})
    else:
        answer = render(request, "refusal.html", title=phrase, message=message)
    answer.status_code = code
    answer.headers.update(headers or {})
    return answer


def refuse_stranger(request: Request) -> Response:
    if _is_program(request) or "Authorization" in request.headers:
        message = "sign in, or send a valid token as `Authorization: Bearer TOKEN`"
        return refuse(request, status.HTTP_401_UNAUTHORIZED, message, headers={"WWW-Authenticate": "Bearer"})
    wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
    query = f"?{urlencode({'next': wanted})}" if request.method == "GET" and wanted != "/" else ""
    return RedirectResponse(f"/sign-in{query}", status.HTTP_303_SEE_OTHER)


def refuse_outage(request: Request, error: Exception) -> Response:
    _log.warning("%s", outage_message(error))
    return refuse(request, status.HTTP_503_SERVICE_UNAVAILABLE, "the database does not answer; try again shortly")


def handle_errors(app: FastAPI) -> None:
    for outage in DATABASE_OUTAGES:
        app.add_exception_handler(outage, refuse_outage)

    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        return refuse(request, error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors())
        return refuse(request, status.HTTP_400_BAD_REQUEST, "; ".join(faults))

    @app.exception_handler(InputError)
    def bad_input(request: Request, error: InputError) -> Response:
        code = status.HTTP_409_CONFLICT if isinstance(error, ConflictError) else status.HTTP_400_BAD_REQUEST
        return refuse(request, code, str(error), name=_WANTS.get(type(error)))

    @app.exception_handler(UnreadableFilmError)
    def unreadable(request: Request, error: UnreadableFilmError) -> Response:
        return refuse(request, status.HTTP_410_GONE, f"the archived original cannot be read: {error}")


def _is_program(request: Request) -> bool:
    path = request.url.path
    return path.startswith("/api/") or path == "/metrics" or request.headers.get("Accept") == "application/json"
