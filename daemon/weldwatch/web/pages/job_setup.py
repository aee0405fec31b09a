"""The pages on which a job is set up: its weld log and its technique sheet."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile, status
from fastapi.responses import RedirectResponse
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from weldwatch.assessment.technique import IqiSide, IqiStandard, Technique, Walls
from weldwatch.assessment.wires import WIRES
from weldwatch.errors import InputError
from weldwatch.incidents import IncidentKind
from weldwatch.records.joints import enter_technique, take_back_technique
from weldwatch.records.log_uploads import Upload, hold_upload, import_upload
from weldwatch.records.weld_logs import forget_log
from weldwatch.store.incidents import open_incidents
from weldwatch.store.techniques import technique_entries
from weldwatch.store.welds import log_entries
from weldwatch.web.access import Admin, Inspector
from weldwatch.web.rendering import render
from weldwatch.web.site import Site, ThisSite
from weldwatch.web.weld_queries import AskedDays
from weldwatch.welds.dates import DateOrder
from weldwatch.welds.sheets import MAX_FILE_BYTES

router = APIRouter()

Order = Annotated[DateOrder | Literal[""], Form()]


@router.get("/weld-logs")
def weld_logs(request: Request, site: ThisSite, days: AskedDays) -> Response:
    return _logs_page(request, site, days=days)


@router.post("/weld-logs/preview")
def preview(request: Request, site: ThisSite, _: Inspector, file: UploadFile, date_order: Order = "") -> Response:
    upload = Upload(name=file.filename or "", date_order=date_order or None)
    try:
        upload, found = hold_upload(site.database, site.settings, upload, file.file.read(MAX_FILE_BYTES + 1))
    except InputError as error:
        return _logs_page(request, site, problem=str(error))
    return render(request, "weld_log_preview.html", days=None, upload=upload, preview=found)


@router.post("/weld-logs/load")
def load(
    request: Request,
    site: ThisSite,
    user: Inspector,
    name: Annotated[str, Form()],
    sha256: Annotated[str, Form()],
    date_order: Order = "",
) -> Response:
    upload = Upload(name=name, date_order=date_order or None, sha256=sha256)
    try:
        return _logs_page(request, site, changes=import_upload(site.database, site.settings, upload, user.name).changes)
    except InputError as error:
        return _logs_page(request, site, problem=str(error))


@router.post("/weld-logs/forget")
def forget(request: Request, site: ThisSite, user: Admin, path: Annotated[str, Form()]) -> Response:
    with site.database.connect() as connection:
        entry = log_entries(connection).get(path)
    if entry is None or (entry.named_as and not entry.retired):
        raise InputError("only a log that is in force, and that the daemon does not watch, can be forgotten")
    return _logs_page(request, site, changes=forget_log(site.database, Path(path), user.name))


@router.get("/techniques")
def techniques(
    request: Request, site: ThisSite, days: AskedDays, edit: int | None = None, project: str = "", line: str = ""
) -> Response:
    with site.database.connect() as connection:
        sheet = next((each.sheet for each in technique_entries(connection) if each.id == edit), None)
    entered = sheet.model_dump(mode="json", exclude_none=True) if sheet else {"project": project, "line": line}
    return _techniques_page(request, site, entered, days=days)


@router.post("/techniques")
async def save_technique(request: Request, site: ThisSite, user: Inspector) -> Response:
    form = await request.form()
    entered = {name: text for name in Technique.model_fields if (text := str(form.get(name, "")).strip())}
    try:
        sheet = Technique.model_validate(entered)
    except ValidationError as error:
        fault = error.errors()[0]
        problem = " ".join((*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ").lower()))
        return await run_in_threadpool(_techniques_page, request, site, entered, problem=problem.replace("_", " "))
    await run_in_threadpool(enter_technique, site.database, sheet, user.name)
    return RedirectResponse("/techniques", status.HTTP_303_SEE_OTHER)


@router.post("/techniques/withdraw")
def withdraw(site: ThisSite, user: Inspector, entry: Annotated[int, Form()]) -> Response:
    take_back_technique(site.database, entry, user.name)
    return RedirectResponse("/techniques", status.HTTP_303_SEE_OTHER)


def _logs_page(
    request: Request, site: Site, problem: str = "", days: object = None, changes: object = None
) -> Response:
    with site.database.snapshot() as connection:
        logs = log_entries(connection)
        refusals = {each.subject: each for each in open_incidents(connection) if each.kind is IncidentKind.WELD_LOG}
    answer = render(
        request, "weld_logs.html", logs=logs, refusals=refusals, problem=problem, days=days, changes=changes
    )
    answer.status_code = status.HTTP_400_BAD_REQUEST if problem else status.HTTP_200_OK
    return answer


def _techniques_page(
    request: Request, site: Site, entered: dict[str, str], problem: str = "", days: object = None
) -> Response:
    with site.database.connect() as connection:
        entries = technique_entries(connection)
    answer = render(
        request,
        "techniques.html",
        entries=entries,
        entered=entered,
        problem=problem,
        days=days,
        texts={name: field.title for name, field in Technique.model_fields.items() if field.title},
        wires=WIRES,
        choices={
            "walls": ("Walls", Walls),
            "iqi_standard": ("Required wire by", IqiStandard),
            "iqi_side": ("IQI on the", IqiSide),
        },
    )
    answer.status_code = status.HTTP_400_BAD_REQUEST if problem else status.HTTP_200_OK
    return answer
