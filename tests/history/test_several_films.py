"""A picture of several films becomes a record for each, and still counts as one file."""

from dataclasses import replace

from sqlalchemy import select

from support.weld_records import NOON, found, lettered
from weldwatch.domain import (
    Belt,
    BeltMark,
    Box,
    Disposition,
    FileState,
    Indication,
    Inspection,
    Kind,
    ModelStamp,
    Page,
    Status,
)
from weldwatch.history import HistoryFilter, iter_films
from weldwatch.reasons import Why
from weldwatch.records.assessing import record_inspection
from weldwatch.store import entering, ledger
from weldwatch.store.jobs import add_reinspections
from weldwatch.store.ledger_counts import files_by_state
from weldwatch.store.tables.ledger import films

CRACK = Indication(number=1, mm_per_px=0.05, **found(Kind.CRACK, 20, along=450) | {"box": Box(1000, 1200, 400, 10)})


def band(top, height):
    return (0, top), (8000, top), (8000, top + height), (0, top + height)


def picture(tops=(0, 1000), flaws=(CRACK,), **page):
    page = Page(
        width=8000,
        height=3000,
        status=Status.SUSPECT,
        strips=tuple(band(top, 600) for top in tops),
        inspected=tuple(band(top + 150, 300) for top in tops),
        seam_length_px=8000 * len(tops),
        strip_breaks_px=tuple(8000 * n for n in range(1, len(tops))),
        **page,
    )
    model = ModelStamp(name="stand-in", sha256="0" * 64, thresholds={})
    return Inspection(status=Status.of(flaws, ()), pages=(page,), indications=flaws, model=model)


def record(records, film_id, inspection):
    with records.database.begin() as connection:
        record_inspection(connection, film_id, "0" * 64, inspection, None, NOON)
    return sorted(iter_films(records.database, HistoryFilter()), key=lambda row: row.id)


def test_each_film_has_its_own_result_belt_joint_and_disposition(records):
    records.log("Joint", "J-1", "J-2")
    belt = Belt(marks=(BeltMark(number=30, at=(0, 1500)), BeltMark(number=35, at=(1000, 1500))), strip=2)
    blurred = replace(Why.BLURRED(), strip=3)
    inspection = picture((0, 1000, 2000), belts=(belt,), reasons=(blurred,))
    first, second, third = record(records, records.seen("IMG_1.jpg", state="inspected"), inspection)

    assert [(row.part, row.part_of) for row in (first, second, third)] == [(1, None), (2, first.id), (3, first.id)]
    assert [row.status for row in (first, second, third)] == ["clear", "suspect", "not_evaluable"]
    assert (first.belt_from, second.belt_from, second.belt_to, third.reason) == (None, 30, 70, Why.BLURRED().text)
    [crack] = records.indications(second.id)
    assert (crack.along_px, crack.belt_from, crack.belt_to) == (1000, 35, 37)

    for film, joint, disposition in ((first, "J-1", Disposition.ACCEPT), (second, "J-2", Disposition.REPAIR)):
        records.review(film.id, "set_joint", joint)
        records.review(film.id, "dispose", disposition, "as seen")
    rows = [records.row(film.id) for film in (first, second, third)]
    assert [(row.joint, row.disposition) for row in rows] == [("J-1", "accept"), ("J-2", "repair"), (None, None)]


def test_the_file_is_counted_renamed_and_inspected_again_as_one(records):
    first, second = record(records, records.seen("a.jpg", state="inspected"), picture())
    with records.database.begin() as connection:
        assert files_by_state(connection)[FileState.INSPECTED] == 1
        [entry] = ledger.entries_under(connection, "/share")
        renamed = ledger.Sighting(source="/share", path="/share/b.jpg", size=0, signature="", modified_at=NOON, at=NOON)
        entering.follow_file(connection, entry, renamed)
        connection.execute(films.update().values(sha256="0" * 64))
        add_reinspections(connection, [second.id])
        assert connection.scalars(select(films.c.id).where(films.c.due_at.is_not(None))).all() == [first.id]
    assert [records.row(film.id).path for film in (first, second)] == ["/share/b.jpg"] * 2


def test_a_film_keeps_its_record_when_a_later_inspection_finds_others(sqlite_records):
    records = sqlite_records
    first, second = record(records, records.seen("a.jpg", state="inspected"), picture())
    records.review(second.id, "confirm", 1)

    lost, kept, new = record(records, first.id, picture((1020, 2000), (replace(CRACK, along_px=1000),)))
    assert (lost.status, kept.id, kept.confirmed, new.part, new.status) == ("not_evaluable", second.id, 1, 3, "clear")
    assert [row.status for row in record(records, first.id, picture((0, 1000, 2000)))] == ["clear", "suspect", "clear"]


def test_a_later_log_gives_each_film_the_joint_of_its_own_letters(records):
    lettering = (lettered("J-14"), replace(lettered("J15"), strip=2, box=Box(900, 1020, 400, 90)))
    first, second = record(records, records.seen("J-14.jpg", state="inspected"), picture(lettering=lettering))
    records.log("Joint", "J-14", "J-15")
    rows = [records.row(film.id) for film in (first, second)]
    assert [(row.joint, row.lettering, row.identity_conflict) for row in rows] == [
        ("J-14", ("J-14",), None),
        ("J-15", ("J15",), None),
    ]


def test_a_picture_that_was_reviewed_whole_stays_whole(sqlite_records):
    film_id = sqlite_records.film("a.jpg")
    sqlite_records.review(film_id, "dispose", Disposition.RESHOOT, "fogged")
    [whole] = record(sqlite_records, film_id, picture())
    assert (whole.part, whole.indications, whole.disposition) == (None, 1, "reshoot")


def pages_lettered(*texts):
    one = picture((0,), ())
    pages = (replace(one.pages[0], number=n, lettering=(lettered(text),)) for n, text in enumerate(texts, 1))
    return replace(one, pages=tuple(pages))


def test_pages_become_films_of_their_own_only_if_they_spell_several_joints(sqlite_records):
    records = sqlite_records
    records.log("Joint", "J-14", "J-15")
    record(records, records.seen("J-14.pdf", state="inspected"), pages_lettered("J-14", "J-14"))
    rows = record(records, records.seen("J-15.pdf", state="inspected"), pages_lettered("J-14", "J-15", "6 FE JB"))
    assert [(row.part, row.joint) for row in rows] == [(None, "J-14"), (1, "J-14"), (2, "J-15"), (3, None)]
