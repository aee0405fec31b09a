"""Who is asking, and whether they may. A route is closed to strangers unless it is listed here."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request, status
from fastapi.security.utils import get_authorization_scheme_param
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from weldwatch.records.users import csrf_token, holder_of
from weldwatch.store.database import DATABASE_OUTAGES, Database
from weldwatch.store.users import Purpose, Role, User
from weldwatch.web.refusals import refuse, refuse_outage, refuse_stranger
from weldwatch.web.static_files import STATIC

SESSION_COOKIE = "weldwatch_session"
CSRF_HEADER = "X-CSRF-Token"
# The two static files are those that the sign-in page shows.
_OPEN_PATHS = ("/sign-in", "/healthz", f"{STATIC}/site.css", f"{STATIC}/icon.svg")


@dataclass(frozen=True)
class Caller:
    user: User
    session: str | None
    """The cookie's secret. None for a token."""


class Gate:
    """Turns away whoever has not signed in.

    Runs before routing, so that a stranger learns nothing, not even which paths exist.
    """

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app = app
        self._database = database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._answerer(Request(scope)) if scope["type"] == "http" else self._app
        await answer(scope, receive, send)

    async def _answerer(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if path not in _OPEN_PATHS:
            try:
                caller = await run_in_threadpool(self._identify, request)
            except DATABASE_OUTAGES as error:
                return refuse_outage(request, error)
            if caller is None:
                return refuse_stranger(request)
            request.state.user = caller.user
            request.state.session = caller.session
        if "\0" in path or b"%00" in request.scope["query_string"]:
            return refuse(request, status.HTTP_400_BAD_REQUEST, "the address holds a null character")
        return self._app

    def _identify(self, request: Request) -> Caller | None:
        scheme, token = get_authorization_scheme_param(request.headers.get("Authorization"))
        is_token = scheme.lower() == "bearer"
        secret = token if is_token else request.cookies.get(SESSION_COOKIE)
        if not secret:
            return None
        with self._database.connect() as connection:
            user = holder_of(connection, secret, Purpose.TOKEN if is_token else Purpose.SESSION)
        return Caller(user, None if is_token else secret) if user else None


async def check_csrf(request: Request, secret: str | None) -> None:
    sent = request.headers.get(CSRF_HEADER) or (await request.form()).get("csrf_token")
    if not (secret and isinstance(sent, str) and sent.isascii() and hmac.compare_digest(csrf_token(secret), sent)):
        raise HTTPException(status.HTTP_403_FORBIDDEN, "this form has expired; reload the page and try again")


async def guard_changes(request: Request) -> None:
    """Refuses a change that comes with a cookie and without its token.

    A browser sends its cookie unasked, so a change made with one must prove where it came from.
    """
    session = getattr(request.state, "session", None)
    # An older tab holds an earlier session's token. It may act for nobody, but the browser's word lets it sign out.
    signs_out = request.url.path == "/sign-out" and request.headers.get("Sec-Fetch-Site") == "same-origin"
    if session and request.method not in ("GET", "HEAD") and not signs_out:
        await check_csrf(request, session)


@dataclass(frozen=True)
class _Holding:
    role: Role

    async def __call__(self, request: Request) -> User:
        user: User = request.state.user
        if not user.role.includes(self.role):
            raise HTTPException(status.HTTP_403_FORBIDDEN, f"this needs the {self.role} role, and yours is {user.role}")
        return user


Anyone = Annotated[User, Depends(_Holding(Role.VIEWER))]
Inspector = Annotated[User, Depends(_Holding(Role.INSPECTOR))]
Admin = Annotated[User, Depends(_Holding(Role.ADMIN))]
