"""Signing in and out, and changing one's password."""

import logging
import re
import secrets
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.errors import InputError
from weldwatch.records import users
from weldwatch.records.users import csrf_token
from weldwatch.store.users import Purpose, User, list_users
from weldwatch.web.access import SESSION_COOKIE, Anyone, check_csrf
from weldwatch.web.rendering import render
from weldwatch.web.site import Site, ThisSite

router = APIRouter()
_log = logging.getLogger(__name__)

# Ties the sign-in form to this browser, before there is a session to tie it to.
_VISITOR_COOKIE = "weldwatch_visitor"

Typed = Annotated[str, Form(max_length=users.MAX_PASSWORD_LENGTH, pattern=r"^[^\x00]*$")]
Destination = Annotated[str, Query(alias="next")]


async def _from_our_form(request: Request) -> None:
    await check_csrf(request, request.cookies.get(_VISITOR_COOKIE))


@router.get("/sign-in")
def sign_in_page(request: Request, site: ThisSite, link: str = "", destination: Destination = "/") -> Response:
    if not link:
        return _form(request, site, destination)
    with site.database.begin() as connection:
        name = users.spend_secret(connection, link, Purpose.LINK)
    if name is None:
        problem = "This link has been used or has expired. Ask an administrator for a new one."
        return _form(request, site, destination, problem, status.HTTP_401_UNAUTHORIZED)
    return _begin_session(request, site, name, destination)


@router.post("/sign-in", dependencies=[Depends(_from_our_form)])
def sign_in(
    request: Request, site: ThisSite, name: Typed = "", password: Typed = "", destination: Destination = "/"
) -> Response:
    try:
        user = _check_password(request, site, name, password)
    except HTTPException as throttled:
        form = _form(request, site, destination, throttled.detail, throttled.status_code, name)
        form.headers.update(throttled.headers or {})
        return form
    if user is None:
        return _form(request, site, destination, "Wrong name or password.", status.HTTP_401_UNAUTHORIZED, name)
    return _begin_session(request, site, user.name, destination)


@router.post("/sign-out")
def sign_out(request: Request, site: ThisSite) -> Response:
    with site.database.begin() as connection:
        users.spend_secret(connection, request.state.session or "", Purpose.SESSION)
    response = RedirectResponse("/sign-in", status.HTTP_303_SEE_OTHER)
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/account")
def account(request: Request, changed: bool = False) -> Response:
    return render(request, "account.html", changed=changed, problem=None, least=users.MIN_PASSWORD_LENGTH)


@router.post("/account")
def change_password(
    request: Request, site: ThisSite, user: Anyone, old: Typed = "", new: Typed = "", again: Typed = ""
) -> Response:
    try:
        if new != again:
            raise InputError("the two new passwords differ")
        if not _check_password(request, site, user.name, old):
            raise InputError("the present password is wrong")
        with site.database.begin() as connection:
            users.set_password(connection, user.name, new)
    except InputError as error:
        form = render(request, "account.html", changed=False, problem=str(error), least=users.MIN_PASSWORD_LENGTH)
        form.status_code = status.HTTP_400_BAD_REQUEST
        return form
    return _begin_session(request, site, user.name, "/account?changed=true")


def _check_password(request: Request, site: Site, name: str, password: str) -> User | None:
    def check() -> User | None:
        with site.database.connect() as connection:
            return users.check_password(connection, name, password)

    address = request.client.host if request.client else "unknown"
    user = site.throttle.attempt(name, address, check)
    if user is None:
        # Not the name, since people type their password there by mistake.
        _log.warning("wrong name or password from %s", address)
    return user


def _form(
    request: Request, site: Site, destination: str, problem: str = "", code: int = status.HTTP_200_OK, name: str = ""
) -> Response:
    visitor = request.cookies.get(_VISITOR_COOKIE) or secrets.token_urlsafe(32)
    with site.database.connect() as connection:
        has_users = bool(list_users(connection))
    response = render(
        request,
        "sign_in.html",
        csrf_token=csrf_token(visitor),
        destination=destination,
        problem=problem,
        name=name,
        has_users=has_users,
    )
    response.status_code = code
    _set_cookie(request, site, response, _VISITOR_COOKIE, visitor)
    return response


def _begin_session(request: Request, site: Site, name: str, destination: str) -> Response:
    with site.database.begin() as connection:
        lifetime = timedelta(hours=site.settings.web_session_hours)
        secret = users.issue_secret(connection, name, Purpose.SESSION, lifetime)
    is_ours = re.fullmatch(r"/\w[^\\\s]*", destination)
    response = RedirectResponse(destination if is_ours else "/", status.HTTP_303_SEE_OTHER)
    _set_cookie(request, site, response, SESSION_COOKIE, secret)
    return response


def _set_cookie(request: Request, site: Site, response: Response, name: str, value: str) -> None:
    is_encrypted = request.url.scheme == "https" or site.settings.base_url.startswith("https:")
    # Lax rather than strict, so that a link in a mailed report opens signed in.
    response.set_cookie(name, value, httponly=True, samesite="lax", secure=is_encrypted)
