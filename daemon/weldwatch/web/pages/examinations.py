"""Signing, fetching and checking examination reports, and the repair notice and the dossier."""

import hashlib
import re
from itertools import chain
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Path, Request, Response, UploadFile, status
from fastapi.responses import RedirectResponse, StreamingResponse

from weldwatch.archive.files import safe_name
from weldwatch.errors import InputError, StoreError
from weldwatch.reports.joints import issuing
from weldwatch.reports.joints.dossier import Dossier
from weldwatch.reports.joints.examination import read_examination
from weldwatch.reports.joints.notice import render_notices
from weldwatch.reports.joints.templates import document_templates
from weldwatch.reports.rendering import to_pdf
from weldwatch.store.examinations import list_reports, report_numbered
from weldwatch.web.access import Anyone, Inspector
from weldwatch.web.rendering import link, render
from weldwatch.web.site import PAGE_SIZE, PageNumber, Site, ThisSite
from weldwatch.web.weld_queries import AskedDays, Name

router = APIRouter()

Ending = Literal["html", "pdf"]
Number = Annotated[int, Path(ge=0, le=10**9)]
Entry = Annotated[str, Form(max_length=200)]


@router.get("/examination")
def examination(request: Request, site: ThisSite, user: Anyone, of: Name) -> Response:
    """The page on which a joint's or a lot's report is signed. It offers what its user last signed with."""
    with site.database.snapshot() as connection:
        last = next(iter(list_reports(connection, by=user.name, limit=1)), None)
    entered = {"name": last.interpreter, "level": last.level, "certificate": last.certificate} if last else {}
    return _signing_page(request, site, of, entered)


@router.post("/examination")
def sign(
    request: Request,
    site: ThisSite,
    user: Inspector,
    of: Annotated[str, Form(max_length=300)],
    seen: Entry,
    name: Entry = "",
    level: Entry = "",
    certificate: Entry = "",
    reason: Entry = "",
) -> Response:
    try:
        signer = issuing.Signer(user=user.name, name=name.strip(), level=level, certificate=certificate.strip())
        issuing.issue_report(site.database, site.settings, of, signer, seen=seen, reason=reason)
    except InputError as error:
        entered = {"name": name, "level": level, "certificate": certificate, "reason": reason}
        answer = _signing_page(request, site, of, entered, str(error))
        answer.status_code = status.HTTP_400_BAD_REQUEST
        return answer
    return RedirectResponse(link("/examination", of=of), status.HTTP_303_SEE_OTHER)


@router.get("/examinations")
def examinations(
    request: Request, site: ThisSite, days: AskedDays, number: Name = "", page: PageNumber = 1
) -> Response:
    return _list_page(request, site, days=days, number=number, page=page)


@router.post("/examinations/check")
def check(request: Request, site: ThisSite, file: UploadFile) -> Response:
    sha256 = hashlib.sha256(file.file.read()).hexdigest()
    with site.database.snapshot() as connection:
        finding = issuing.check_file(connection, sha256)
    return _list_page(request, site, finding=finding)


@router.get("/documents/draft.{ending}")
def draft(site: ThisSite, ending: Ending, of: Name) -> Response:
    with site.database.snapshot() as connection:
        found = read_examination(connection, of)
    return _printed(issuing.render(document_templates(site.settings), found), f"{found.title} draft", ending)


@router.get("/documents/repair-notice.{ending}")
def repair_notice(site: ThisSite, ending: Ending, of: Name) -> Response:
    with site.database.snapshot() as connection:
        found = read_examination(connection, of)
        if found.is_lot:
            raise InputError("a repair notice is for one joint")
        html = render_notices(connection, site.settings, found.joints[0])
    return _printed(html, f"{found.title} repair notice", ending)


@router.get("/documents/{number}/{revision}.{ending}")
def issued(site: ThisSite, number: Number, revision: Number, ending: Ending) -> Response:
    with site.database.connect() as connection:
        report = report_numbered(connection, number, revision)
    if report is None:
        raise HTTPException(status.HTTP_404_NOT_FOUND, "there is no such report")
    try:
        return _document(issuing.issued_file(site.archive, report, ending), report.file_name(ending), ending)
    except StoreError as error:
        raise HTTPException(status.HTTP_410_GONE, str(error)) from None


@router.get("/dossier.zip")
def dossier(site: ThisSite, line: Name = "", project: Name = "") -> Response:
    packed = Dossier(site.database, site.settings, line=line, project=project)
    chunks = packed.chunks()
    headers = _saved_as("attachment", packed.file_name)
    return StreamingResponse(chain([next(chunks)], chunks), media_type="application/zip", headers=headers)


def _signing_page(request: Request, site: Site, of: str, entered: dict[str, str], problem: str = "") -> Response:
    with site.database.snapshot() as connection:
        found = read_examination(connection, of)
    values = {"entered": entered, "problem": problem, "levels": issuing.LEVELS}
    return render(request, "examination.html", examination=found, **values)


def _list_page(
    request: Request, site: Site, *, number: str = "", page: int = 1, days: object = None, finding: object = None
) -> Response:
    digits = re.search(r"\d{1,9}", number)
    with site.database.connect() as connection:
        asked = (int(digits[0]) if digits else 0) or -bool(number)
        rows = list_reports(connection, number=asked, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE)
    values = {"number": number, "page": page, "days": days, "finding": finding}
    return render(request, "examinations.html", reports=rows[:PAGE_SIZE], has_more=len(rows) > PAGE_SIZE, **values)


def _printed(html: str, name: str, ending: Ending) -> Response:
    if ending == "pdf" and not issuing.can_print():
        raise InputError("this installation cannot write PDF: open the HTML version, and print that")
    return _document(to_pdf(html) if ending == "pdf" else html.encode(), f"{safe_name(name)}.{ending}", ending)


def _document(content: bytes, name: str, ending: Ending) -> Response:
    media_type = "application/pdf" if ending == "pdf" else "text/html"
    return Response(content, media_type=media_type, headers=_saved_as("inline", name))


def _saved_as(how: str, name: str) -> dict[str, str]:
    return {"Content-Disposition": f"{how}; filename*=UTF-8''{quote(name)}"}
