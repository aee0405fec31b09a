"""Puts the pages, the pictures and the API together."""

from fastapi import Depends, FastAPI
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from weldwatch import __version__
from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.store.database import Database
from weldwatch.web import api, pages
from weldwatch.web.access import Gate, guard_changes
from weldwatch.web.headers import SecurityHeaders
from weldwatch.web.open_films import OpenFilms
from weldwatch.web.pyramids import Pyramids
from weldwatch.web.refusals import handle_errors
from weldwatch.web.rendering import make_templates
from weldwatch.web.site import Site
from weldwatch.web.static_files import STATIC, LastingFiles
from weldwatch.web.throttle import Throttle
from weldwatch.welds.sheets import MAX_FILE_BYTES

MAX_REQUEST_BYTES = 64 * 1024
_UPLOADS = ("/weld-logs/preview", "/examinations/check")


def _limit_bodies(app: ASGIApp) -> ASGIApp:
    usual = RequestBodyLimitMiddleware(app, MAX_REQUEST_BYTES)
    upload = RequestBodyLimitMiddleware(app, MAX_REQUEST_BYTES + MAX_FILE_BYTES)

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        await (upload if scope.get("path") in _UPLOADS else usual)(scope, receive, send)

    return limited


def create_app(settings: Settings, database: Database) -> FastAPI:
    app = FastAPI(
        title="weldwatch",
        summary="Films, indications, decisions and reports. The machine screens; a person decides.",
        version=__version__,
        openapi_url=f"{api.PREFIX}/openapi.json",
        # These two would load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(guard_changes)],
        middleware=[
            Middleware(SecurityHeaders),
            Middleware(Gate, database=database),
            Middleware(_limit_bodies),
        ],
    )
    archive = Archive(settings.archive_folder)
    app.state.site = Site(
        settings=settings,
        database=database,
        calendar=settings.calendar,
        archive=archive,
        templates=make_templates(settings),
        pyramids=Pyramids(archive, settings.web_cache_mb * 2**20),
        open_films=OpenFilms(),
        throttle=Throttle(),
    )
    handle_errors(app)
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount(STATIC, LastingFiles())
    return app
