"""A small lab for the tests of reviewing: real records and archive, with results that each test chooses."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
from sqlalchemy import insert, select

from weldwatch.archive.films import Archive
from weldwatch.assessment.quality import Quality
from weldwatch.domain import (
    Box,
    Indication,
    Inspection,
    Kind,
    ModelStamp,
    Page,
    Pictures,
    Scale,
    ScaleSource,
    Shape,
    Status,
)
from weldwatch.history import films_by_id, indications_of
from weldwatch.imaging.arrays import encode_jpeg
from weldwatch.reasons import Why
from weldwatch.records.assessing import record_inspection
from weldwatch.records.decisions import Review
from weldwatch.records.users import add_user, find_user, issue_secret
from weldwatch.store.reviews import list_decisions
from weldwatch.store.tables.ledger import films
from weldwatch.store.users import Purpose, Role

WIDTH, HEIGHT = 1500, 700
MM_PER_PX = 0.1
PASSWORD = "a password for tests"
SHOWN = Quality(identification=True, position_marks=True, sensitivity=True)
_MODEL = ModelStamp(name="test", sha256="0" * 64, thresholds={})


def flag(kind, x=100, *, page=1, relevant=True):
    return {"kind": Kind(kind), "box": Box(x, 330, 80, 20), "page": page, "relevant": relevant}


def plain_film(seed=0):
    pixels = np.random.default_rng(seed).integers(80, 84, (HEIGHT, WIDTH), dtype=np.uint8)
    pixels[280:420] += 60
    return pixels


class Lab:
    def __init__(self, settings, database):
        self.settings = settings
        self.database = database
        self.archive = Archive(settings.archive_folder)
        self._count = itertools.count(1)
        self._start = datetime.now(UTC) - timedelta(seconds=30)

    def add_film(self, *flags, name=None, status=None, pixels=None, content=None, pages=1, **read):
        """Each film is digitized a little after the last. Without pixels or content, its original is no image."""
        count = next(self._count)
        name = name or f"film-{count}.png"
        content = content or (cv2.imencode(".png", pixels)[1].tobytes() if pixels is not None else b"film %d" % count)
        sha256 = self.archive.keep([content], len(content))
        at = self._start + timedelta(milliseconds=count)
        row = {"source": "/share", "path": f"/share/{name}", "relative_path": name, "sha256": sha256}
        with self.database.begin() as connection:
            film_id = connection.scalar(
                insert(films).returning(films.c.id),
                row | {"state": "inspected", "digitized_at": at, "first_seen_at": at, "changed_at": at},
            )
        self.inspect(film_id, *flags, status=status, pages=pages, **read)
        return film_id

    def inspect(self, film_id, *flags, status=None, pages=1, reasons=(), **read):
        """`read` are fields of each page, such as its belts."""
        status = status or (Status.SUSPECT if any(each["relevant"] for each in flags) else Status.CLEAR)
        reasons = (Why.BLURRED(),) if status is Status.NOT_EVALUABLE else reasons
        inspection = Inspection(
            status=status,
            reasons=reasons,
            pages=tuple(replace(_page(number, status, reasons), **read) for number in range(1, pages + 1)),
            indications=tuple(_indication(number, **each) for number, each in enumerate(flags, 1)),
            model=_MODEL,
        )
        small = encode_jpeg(np.full((20, 60), 128, np.uint8), 50)
        key = self.archive.save_pictures(
            Pictures(
                overlays={page.number: small for page in inspection.pages},
                crops={each.number: small for each in inspection.indications},
            )
        )
        with self.database.begin() as connection:
            sha256 = connection.scalar(select(films.c.sha256).where(films.c.id == film_id))
            record_inspection(connection, film_id, sha256, inspection, key, datetime.now(UTC))

    def decide(self, film_id, action, *arguments, by="inspector1", at=None, seen=None, **options):
        with self.database.begin() as connection:
            return getattr(Review(connection, film_id, by=by, at=at, seen=seen), action)(*arguments, **options)

    def read(self, query, *arguments, **options):
        with self.database.connect() as connection:
            return query(connection, *arguments, **options)

    def film(self, film_id):
        return self.read(films_by_id, [film_id])[0]

    def indications(self, film_id):
        return self.read(indications_of, [self.film(film_id)])

    def standing(self, film_id):
        return [(row.kind, row.review) for row in self.indications(film_id)]

    def trail(self, film_id):
        return self.read(list_decisions, film_id=film_id)[::-1]

    def secret(self, name, role, purpose=Purpose.TOKEN):
        with self.database.begin() as connection:
            if not find_user(connection, name):
                add_user(connection, name, Role(role), None)
            return issue_secret(connection, name, purpose, None)

    def add_user(self, name, role):
        with self.database.begin() as connection:
            add_user(connection, name, Role(role), PASSWORD)


def _page(number, status, reasons):
    return Page(
        number=number,
        width=WIDTH,
        height=HEIGHT,
        status=status,
        reasons=reasons,
        scale=Scale(mm_per_px=MM_PER_PX, source=ScaleSource.SETTINGS),
        inspected=(((20, 250), (1480, 250), (1480, 450), (20, 450)),),
        seam_length_px=1460,
    )


def _indication(number, kind, box, page, relevant, **more):
    x, y, width, height = box
    return Indication(
        number=number,
        page=page,
        kind=kind,
        iso_6520=kind.iso_6520,
        confidence=0.9,
        relevant=relevant,
        box=box,
        outlines=(((x, y), (x + width, y), (x + width, y + height)),),
        length_px=width,
        width_px=height,
        area_px=width * height / 2,
        along_px=x - 20,
        across_px=-10,
        mm_per_px=MM_PER_PX,
        shape=Shape(
            aspect_ratio=4,
            area_over_box=0.5,
            box_ratio=4,
            angle_deg=0,
            radius_ratio=3,
            roundness=0.37,
            fractal_dimension=1.1,
            mean_density=120,
        ),
        **more,
    )
