"""Builds the records that reports are written from."""

import html
import re
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import insert

from weldwatch.archive.films import Archive
from weldwatch.domain import Box, Indication, Inspection, Kind, ModelStamp, Page, Scale, ScaleSource, Status
from weldwatch.reasons import Why
from weldwatch.records.assessing import assess_film
from weldwatch.records.decisions import Review
from weldwatch.records.simulated import add_simulated_film
from weldwatch.records.weld_logs import import_log
from weldwatch.reports.due import write_due_reports
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.subject import Subject
from weldwatch.store.reports import list_reports
from weldwatch.store.tables.ledger import films

DAY = date(2026, 6, 1)
MM_PER_PX = 0.1


def at(hour, days=0):
    """An hour of DAY, in UTC."""
    return datetime(DAY.year, DAY.month, DAY.day, tzinfo=UTC) + timedelta(days=days, hours=hour)


def flaw(kind, length_mm, along_mm=10):
    length = length_mm / MM_PER_PX
    width = length if kind is Kind.PORE else 5
    x = round(along_mm / MM_PER_PX)
    return {
        "kind": kind,
        "iso_6520": kind.iso_6520,
        "confidence": 0.9,
        "box": Box(x, 100, round(length), round(width)),
        "outlines": (((x, 100), (x + 5, 100), (x, 105)),),
        "length_px": length,
        "width_px": width,
        "area_px": length * width / 2,
        "largest_pore_px": length if kind is Kind.PORE else None,
        "along_px": x,
        "across_px": 0,
    }


def section(page, name):
    """The words of one section."""
    markup = re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)[0]
    spaced = re.sub(r"</?(td|th|dt|dd|span)\b[^>]*>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", spaced)).split())


class Lab:
    """Films have 200 mm of seam, and welds a wall of 10 mm under ISO 5817 B."""

    def __init__(self, database, settings, **options):
        self.database = database
        self.settings = settings.model_copy(update={"time_zone": "UTC"} | options)
        self.publisher = Publisher(database, self.settings)

    def log(self, length_mm=200, **welders):
        """`J1="W-01"` logs joint J-1."""
        path = self.settings.data / "log.csv"
        rows = [f'J-{joint[1:]},"{welder}",10,ISO 5817 B,{length_mm}' for joint, welder in welders.items()]
        path.write_text("\n".join(["Joint,Welder,Thickness,Code,Weld length", *rows]))
        import_log(self.database, path, self.settings)

    def film(self, name, when, *flaws, reason=None, scaled=True, pictures=None, read=None, **facts):
        status = Status.SUSPECT if flaws else Status.NOT_EVALUABLE if reason else Status.CLEAR
        scale = Scale(mm_per_px=MM_PER_PX, source=ScaleSource.SETTINGS) if scaled else None
        inspection = Inspection(
            status=status,
            reasons=(Why.UNREADABLE(cause=reason) if isinstance(reason, str) else reason,) if reason else (),
            pages=(Page(width=2000, height=500, status=status, scale=scale, seam_length_px=2000, **(read or {})),),
            indications=tuple(
                Indication(number=number, mm_per_px=MM_PER_PX if scaled else None, **each)
                for number, each in enumerate(flaws, start=1)
            ),
            model=ModelStamp(name="test-model", sha256="ab" * 32, thresholds={"crack": 0.5}),
        )
        if pictures:
            facts["pictures_key"] = Archive(self.settings.archive_folder).save_pictures(pictures)
        with self.database.begin() as connection:
            return add_simulated_film(connection, name, inspection, when, **facts)

    def file(self, name, when, state, **columns):
        """A file with no result."""
        times = {"digitized_at": when, "first_seen_at": when, "changed_at": when}
        row = {"source": "/share", "path": f"/share/{name}", "relative_path": name, "state": state}
        with self.database.begin() as connection:
            film_id = connection.scalar(insert(films).returning(films.c.id), row | times | columns)
            if state == "duplicate":
                assess_film(connection, film_id)
        return film_id

    def review(self, film_id, when, disposition=None, confirm=(), dismiss=()):
        with self.database.begin() as connection:
            review = Review(connection, film_id, by="inspector1", at=when)
            for number in confirm:
                review.confirm(number)
            for number in dismiss:
                review.dismiss(number)
            if disposition:
                review.dispose(disposition, "test", "NCR-1" if disposition == "accept" else "")

    def morning(self):
        """The page of DAY's shift from 06:00 to 14:00."""
        calendar = self.settings.calendar
        subject = Subject.shift(calendar.shift(DAY, "morning"), calendar)
        return self.publisher.publish_next(subject, at(15)).read_text()

    def turn(self, now, running_since=None):
        """One turn of the schedule. Returns the names of the files that it wrote."""
        written = write_due_reports(self.publisher, now, running_since or at(0, days=-9))
        return [report.path.rpartition("/")[2] for report in written]

    def page(self, name):
        return next(self.settings.reports_folder.rglob(name)).read_text()

    def reports(self):
        with self.database.connect() as connection:
            return list_reports(connection)
