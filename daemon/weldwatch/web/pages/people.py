"""For admins: who has access, and taking it away. Granting it is left to `weldwatch users`."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, status
from fastapi.responses import RedirectResponse

from weldwatch.errors import InputError
from weldwatch.records import users
from weldwatch.store.users import list_tokens, list_users
from weldwatch.web.access import Admin
from weldwatch.web.rendering import render
from weldwatch.web.site import RowId, ThisSite

router = APIRouter()


@router.get("/people")
def people(request: Request, site: ThisSite, _: Admin) -> Response:
    with site.database.connect() as connection:
        return render(request, "people.html", people=list_users(connection), tokens=list_tokens(connection))


@router.post("/people/{name}")
def set_enabled(site: ThisSite, admin: Admin, name: str, enabled: Annotated[bool, Form()]) -> Response:
    if users.canonical_name(name) == admin.name:
        raise InputError("you cannot disable yourself")
    with site.database.begin() as connection:
        users.set_enabled(connection, name, enabled)
    return RedirectResponse("/people", status.HTTP_303_SEE_OTHER)


@router.post("/tokens/{token_id}/revoke")
def revoke(site: ThisSite, _: Admin, token_id: RowId) -> Response:
    with site.database.begin() as connection:
        users.revoke_token(connection, token_id)
    return RedirectResponse("/people", status.HTTP_303_SEE_OTHER)
