"""Joints' verdicts, repair rates, samples and examination reports."""

from collections.abc import Iterator
from dataclasses import asdict, fields

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from weldwatch.history import flat
from weldwatch.history.flat import Record
from weldwatch.history.joints import JointFilter, JointRow, SampleRow, find_joints, find_samples, repair_rates
from weldwatch.store.examinations import IssuedReport, list_reports
from weldwatch.web.api.exports import Format, download
from weldwatch.web.api.shapes import Limit, Listing, Position, listing
from weldwatch.web.site import Site, ThisSite
from weldwatch.web.weld_queries import AskedJoints, ShownDays

router = APIRouter(tags=["joints"])

_EXPORTED_AT_ONCE = 5000


@router.get("/verdicts")
def verdicts(site: ThisSite, where: AskedJoints, limit: Limit = 100, after: Position = None) -> Listing[JointRow]:
    """Every joint that is logged or that a film names, with its verdict and what is owed, by line and name."""
    with site.database.connect() as connection:
        return listing(find_joints(connection, where, limit=limit + 1, offset=after or 0), limit, after or 0)


@router.get("/examination-reports")
def examination_reports(site: ThisSite, limit: Limit = 100, after: Position = None) -> Listing[IssuedReport]:
    """Every revision that was issued, newest first. Its file is at `/documents/NUMBER/REVISION.pdf`, or `.html`."""
    with site.database.connect() as connection:
        return listing(list_reports(connection, limit=limit + 1, offset=after or 0), limit, after or 0)


@router.get("/exports/joints.{format}", response_class=StreamingResponse)
def export_joints(site: ThisSite, format: Format, where: AskedJoints) -> StreamingResponse:
    """All that `/verdicts` lists."""
    return download("joints", format, [field.name for field in fields(JointRow)], _joints(site, where))


@router.get("/exports/rates.{format}", response_class=StreamingResponse)
def export_rates(site: ThisSite, format: Format, days: ShownDays) -> StreamingResponse:
    """The repair rates of a period: the lab's, with no `welder`, and then each welder's."""
    with site.database.snapshot() as connection:
        rates = repair_rates(connection, days.period(site))
    rows = [
        {"since": days.first, "until": days.last, "welder": welder}
        | asdict(rate)
        | {"percent_by_joint": rate.by_joint, "percent_by_length": rate.by_length}
        for welder, rate in [(None, rates.overall), *rates.by_welder.items()]
    ]
    return download(f"rates-{days.first}-{days.last}", format, list(rows[0]), rows)


@router.get("/exports/samples.{format}", response_class=StreamingResponse)
def export_samples(site: ThisSite, format: Format) -> StreamingResponse:
    """Each welder's sample in each lot."""
    with site.database.connect() as connection:
        rows = find_samples(connection)
    columns = dict.fromkeys(("title", "welder", *(field.name for field in fields(SampleRow))))
    return download("samples", format, list(columns), map(asdict, rows))


def _joints(site: Site, where: JointFilter) -> Iterator[Record]:
    offset = 0
    with site.database.snapshot() as connection:
        while rows := find_joints(connection, where, limit=_EXPORTED_AT_ONCE, offset=offset):
            offset += len(rows)
            yield from (flat.joint_record(row, site.calendar.zone) for row in rows)
