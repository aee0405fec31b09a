"""The list of reports, and their files."""

from fastapi import APIRouter, HTTPException, Request, Response, status
from starlette.staticfiles import StaticFiles

from weldwatch.store.reports import ReportKind, list_reports
from weldwatch.web.rendering import render
from weldwatch.web.site import PAGE_SIZE, PageNumber, ThisSite

router = APIRouter()


@router.get("/reports")
def reports(request: Request, site: ThisSite, kind: ReportKind | None = None, page: PageNumber = 1) -> Response:
    with site.database.connect() as connection:
        rows = list_reports(connection, limit=PAGE_SIZE + 1, offset=(page - 1) * PAGE_SIZE, kind=kind)
    shown = rows[:PAGE_SIZE]
    folder = site.settings.reports_folder
    return render(
        request,
        "reports.html",
        reports=shown,
        pdfs={row.id for row in shown if (folder / row.path).with_suffix(".pdf").is_file()},
        kind=kind,
        page=page,
        has_more=len(rows) > PAGE_SIZE,
    )


@router.get("/reports/{path:path}")
async def report_file(request: Request, site: ThisSite, path: str) -> Response:
    if not path.endswith((".html", ".pdf")):
        raise HTTPException(status.HTTP_404_NOT_FOUND, "there is no such report")
    # It keeps the path inside the folder.
    files = StaticFiles(directory=site.settings.reports_folder, check_dir=False)
    return await files.get_response(path, request.scope)
