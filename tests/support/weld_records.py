"""Records films through the real store, for tests of joints, advice and the history."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import insert

from weldwatch.domain import (
    Box,
    FilmTags,
    Indication,
    Inspection,
    Lettering,
    ModelStamp,
    Page,
    Scale,
    ScaleSource,
    Status,
)
from weldwatch.history import HistoryFilter, films_by_id, iter_indications
from weldwatch.records.assessing import record_inspection
from weldwatch.records.decisions import Review
from weldwatch.records.weld_logs import import_log
from weldwatch.store.tables.ledger import films

NOON = datetime(2026, 3, 25, 12, tzinfo=UTC)
PIXEL = 0.05


def found(kind, length, along=10, *, confidence=0.9, relevant=True, **more):
    """Sizes in mm, at the usual scale."""
    length_px, x = length / PIXEL, round(along / PIXEL)
    width_px = length_px if kind == "pore" else 10
    return {
        "kind": kind,
        "iso_6520": kind.iso_6520,
        "confidence": confidence,
        "relevant": relevant,
        "box": Box(x, 200, round(length_px), round(width_px)),
        "outlines": (((x, 200), (x + 9, 200), (x, 209)),),
        "length_px": length_px,
        "width_px": width_px,
        "area_px": 0.7 * length_px * width_px,
        "along_px": x,
        "across_px": 0,
    } | more


def lettered(text):
    return Lettering(text=text, confidences=(0.99,) * len(text), box=Box(900, 20, 400, 90))


class Records:
    def __init__(self, database, settings):
        self.database = database
        self.settings = settings

    def log(self, *lines, name="log.csv", **settings):
        path = self.settings.data / name
        path.write_text("\n".join(lines), encoding="utf-8")
        return import_log(self.database, path, self.settings.model_copy(update=settings))

    def seen(self, path, hours=0, state="waiting", source="/share"):
        at = NOON + timedelta(hours=hours)
        row = {"source": source, "path": f"{source}/{path}", "relative_path": path, "state": state}
        with self.database.begin() as connection:
            return connection.scalar(
                insert(films).returning(films.c.id),
                row | dict.fromkeys(("digitized_at", "first_seen_at", "changed_at"), at),
            )

    def film(self, path, *flaws, hours=0, source="/share", **facts):
        film_id = self.seen(path, hours, "inspected", source)
        self.inspect(film_id, *flaws, **facts)
        return film_id

    def inspect(self, film_id, *flaws, pixel=PIXEL, tags=FilmTags(), **page):  # noqa: B008
        status = Status.SUSPECT if any(flaw["relevant"] for flaw in flaws) else Status.CLEAR
        scale = pixel and Scale(mm_per_px=pixel, source=ScaleSource.OPTION)
        inspection = Inspection(
            status=status,
            pages=(Page(width=8000, height=600, status=status, scale=scale, seam_length_px=8000, **page),),
            indications=tuple(Indication(number=n, **{"mm_per_px": pixel} | flaw) for n, flaw in enumerate(flaws, 1)),
            tags=tags,
            model=ModelStamp(name="stand-in", sha256="0" * 64, thresholds={}),
        )
        with self.database.begin() as connection:
            record_inspection(connection, film_id, "0" * 64, inspection, None, NOON)

    def review(self, film_id, action, *arguments):
        with self.database.begin() as connection:
            getattr(Review(connection, film_id, by="inspector1"), action)(*arguments)

    def row(self, film_id):
        with self.database.connect() as connection:
            return films_by_id(connection, [film_id])[0]

    def indications(self, film_id):
        return list(iter_indications(self.database, HistoryFilter(film_ids=(film_id,))))

    def advice(self, film_id):
        return [row.advice for row in self.indications(film_id)]
