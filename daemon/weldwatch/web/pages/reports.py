"""The list of reports, their files, and reports as the records stand now."""

from datetime import UTC, date, datetime
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response, status
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.staticfiles import StaticFiles

from weldwatch.errors import InputError
from weldwatch.reports.agenda import agenda_now, is_outdated, read_agenda
from weldwatch.reports.content import gather
from weldwatch.reports.rendering import Renderer, changed_since, superseded_by, with_notice
from weldwatch.reports.request import requested_subject
from weldwatch.reports.subject import Subject
from weldwatch.store.reports import ReportKind, latest_revision, list_reports, report_at
from weldwatch.web.rendering import link, render
from weldwatch.web.site import PAGE_SIZE, PageNumber, Site, ThisSite

router = APIRouter()

Typed = Annotated[str, Query(max_length=100)]
_NO_SUCH_REPORT = "there is no such report"


@router.get("/reports")
def reports(
    request: Request,
    site: ThisSite,
    kind: ReportKind | None = None,
    day: date | Literal[""] = "",
    page: PageNumber = 1,
    since: Typed = "",
    until: Typed = "",
    shift: Typed = "",
) -> Response:
    """Lists the reports up to `day`, or sends on a request for a period once it is understood."""
    asked, problem = {"since": since, "until": until, "shift": shift}, None
    if since:
        try:
            _subject(site, since, until, shift)
            return RedirectResponse(link("/reports/now", **asked), status.HTTP_303_SEE_OTHER)
        except InputError as error:
            problem = str(error)
    with site.database.connect() as connection:
        rows = list_reports(connection, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE, kind, until=day or None)
    shown = rows[:PAGE_SIZE]
    folder = site.settings.reports_folder
    answer = render(
        request,
        "reports.html",
        reports=shown,
        pdfs={row.id for row in shown if (folder / row.path).with_suffix(".pdf").is_file()},
        kind=kind,
        day=day,
        page=page,
        has_more=len(rows) > PAGE_SIZE,
        asked=asked,
        shifts=site.calendar.names,
        problem=problem,
    )
    answer.status_code = status.HTTP_400_BAD_REQUEST if problem else status.HTTP_200_OK
    return answer


@router.get("/reports/now")
def report_now(site: ThisSite, of: str = "", since: Typed = "", until: Typed = "", shift: Typed = "") -> Response:
    """A report on a period, or on the subject of the written report that `of` names. Nothing is saved."""
    with site.database.snapshot() as connection:
        if not of:
            agenda = read_agenda(connection, _subject(site, since, until, shift))
        elif (written := latest_revision(connection, of)) and written.kind is not ReportKind.BATCH:
            agenda = agenda_now(connection, written)
        else:
            raise HTTPException(status.HTTP_404_NOT_FOUND, _NO_SUCH_REPORT)
        report = gather(connection, site.settings, agenda, datetime.now(UTC))
    return HTMLResponse(Renderer(site.settings).report(report, saved=False))


@router.get("/reports/{path:path}")
async def report_file(request: Request, site: ThisSite, path: str) -> Response:
    if answer := await run_in_threadpool(_on_record, site, path):
        return answer
    if not path.endswith((".html", ".pdf")):
        raise HTTPException(status.HTTP_404_NOT_FOUND, _NO_SUCH_REPORT)
    # It keeps the path inside the folder.
    files = StaticFiles(directory=site.settings.reports_folder, check_dir=False)
    return await files.get_response(path, request.scope)


def _subject(site: Site, since: str, until: str, shift: str) -> Subject:
    now = datetime.now(UTC)
    if shift and until not in ("", since):
        raise InputError("a report on a shift takes one day")
    if shift or not until:
        return requested_subject(site.settings, now, day=since, shift=shift)
    return requested_subject(site.settings, now, since=since, until=until)


def _on_record(site: Site, path: str) -> Response | None:
    """A report's name leads to its newest revision. A revision that has been overtaken comes with a notice."""
    with site.database.snapshot() as connection:
        revision = report_at(connection, path)
        newest = latest_revision(connection, revision.name if revision else path)
        if newest is None:
            return None
        if revision is None:
            return RedirectResponse(f"/reports/{quote(newest.path)}", status.HTTP_303_SEE_OTHER)
        if revision != newest:
            notice = superseded_by(newest)
        elif is_outdated(connection, revision):
            notice = changed_since(link("/reports/now", of=revision.name))
        else:
            return None
    try:
        return HTMLResponse(with_notice((site.settings.reports_folder / revision.path).read_bytes(), notice))
    except FileNotFoundError:
        raise HTTPException(status.HTTP_404_NOT_FOUND, _NO_SUCH_REPORT) from None
