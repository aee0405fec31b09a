import random
import re
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import inspect, text

from support.weld_records import NOON, found
from weldwatch.assessment.advice import Advice
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, FileState, Kind, Shape, Status
from weldwatch.errors import InputError
from weldwatch.history import (
    GroupBy,
    HistoryFilter,
    ReviewState,
    Tally,
    find_films,
    find_indications,
    group_indications,
    iter_films,
    iter_indications,
    tally,
)
from weldwatch.history.export import export_chunks
from weldwatch.history.flat import INDICATION_COLUMNS, IndicationRecords
from weldwatch.store.search import columns, paging, totals
from weldwatch.store.search.rows import in_mm

# The clocks there change four days after NOON.
CALENDAR = load_settings(time_zone="Europe/Berlin").calendar
FILM_TESTS = {
    "since": (NOON + timedelta(hours=18), lambda film, at: film.digitized_at >= at),
    "until": (NOON + timedelta(hours=114), lambda film, at: film.digitized_at < at),
    "shifts": (("night", "morning"), lambda film, names: CALENDAR.shift_at(film.digitized_at).name in names),
    "name": ("j-1", lambda film, _: "J-1" in film.relative_path),
    "states": ((FileState.INSPECTED,), lambda film, states: film.state in states),
    "statuses": ((Status.SUSPECT,), lambda film, statuses: film.status in statuses),
    "dispositions": ((Disposition.REPAIR,), lambda film, chosen: film.disposition in chosen),
    "lines": (("l1",), lambda film, _: film.line == "L-1"),
    "joints": (("j1", "J-2"), lambda film, _: film.joint in ("J-1", "J-2")),
    "welders": (("w-1",), lambda film, _: "W-1" in film.welders),
    "unmatched": (True, lambda film, _: film.unmatched is not None),
}
FLAW_TESTS = {
    "kinds": ((Kind.CRACK, Kind.PORE), lambda row, kinds: row.kind in kinds),
    "advice": ((Advice.EXCEEDS,), lambda row, advice: row.advice in advice),
    "reviews": ((ReviewState.UNREVIEWED,), lambda row, reviews: row.review in reviews),
    "relevant": (True, lambda row, _: row.relevant),
    "min_confidence": (0.7, lambda row, least: row.confidence >= least),
    "max_confidence": (0.7, lambda row, most: row.confidence <= most),
    "min_length_mm": (3, lambda row, least: row.length_mm is not None and row.length_mm >= least),
    "max_length_mm": (3, lambda row, most: row.length_mm is not None and row.length_mm <= most),
}
GROUPS_OF = {
    GroupBy.WELDER: lambda row: row.film.welders or [None],
    GroupBy.CLASS: lambda row: [row.kind],
    GroupBy.LINE: lambda row: [row.film.line],
    GroupBy.JOINT: lambda row: [row.film.joint and f"{row.film.line} {row.film.joint}"],
    GroupBy.ADVICE: lambda row: [row.advice],
    GroupBy.REVIEW: lambda row: [row.review],
    GroupBy.DAY: lambda row: [str(CALENDAR.day_at(row.film.digitized_at))],
    GroupBy.WEEK: lambda row: [f"{CALENDAR.day_at(row.film.digitized_at):%G-W%V}"],
    GroupBy.MONTH: lambda row: [f"{CALENDAR.day_at(row.film.digitized_at):%Y-%m}"],
}


def fill(records, dice):
    joints = ("L-1,J-1,W-1/W-12", "L-1,J-2,W-12", "L-2,J-14,W-1")
    records.log("Line,Joint,Welder,Thickness,Code", *(f"{joint},10,ISO 5817 C" for joint in joints))
    # Some fall exactly on a change of shift, some share a moment, and one camera had no clock.
    hours = [1, 1, 1, 9, 17, 18, 40, 88, 104, 112, 114, 200, 900, -490_000]
    for index in range(30):
        flaws = [
            found(
                dice.choice(list(Kind)),
                dice.choice((0.5, 3, 12)),
                60 * n,
                confidence=dice.choice((0.5, 0.7, 0.9)),
                relevant=dice.random() < 0.7,
            )
            for n in range(dice.choice((0, 1, 3, 5)))
        ]
        name = f"{dice.choice(('J-1', 'J-2', 'J-14', 'IMG'))}_{index}.jpg"
        film = records.film(name, *flaws, hours=hours[index % len(hours)], pixel=dice.choice((0.05, 0.05, None)))
        if flaws and dice.random() < 0.4:
            records.review(film, dice.choice(("confirm", "dismiss")), 1)
            records.review(film, "dispose", Disposition.REPAIR, "arc strike")
    records.review(film, "draw", Kind.SLAG, Box(500, 100, 80, 5))
    records.seen("J-1_waits.jpg", 9)


def all_pages(find, connection, where, limit):
    rows, after = [], None
    while True:
        page = find(connection, where, limit=limit, after=after, calendar=CALENDAR)
        rows += page.rows
        if (after := page.next) is None:
            return rows
        assert len(page.rows) == limit


def test_sizes_in_mm_are_rounded_as_python_rounds_also_at_a_tie():
    pixels = [tenths / 10 for tenths in range(-2000, 2000)]
    for scale in 0.05, 0.025, 0.0412:
        assert in_mm(pixels, [scale] * len(pixels)) == [round(px * scale, 2) for px in pixels]
    assert in_mm([None, 3.0], [0.05, None]) == [None, None]


def as_csv(records):
    return b"".join(export_chunks("csv", INDICATION_COLUMNS, records)).splitlines()


def test_filters_pages_and_groups_agree_with_a_plain_reading(records, monkeypatch):
    monkeypatch.setattr(paging, "_FILMS_PER_BATCH", 7)
    monkeypatch.setattr(columns, "_FILMS_PER_BATCH", 7)
    dice, tests = random.Random(1), FILM_TESTS | FLAW_TESTS
    fill(records, dice)
    films = list(iter_films(records.database, HistoryFilter()))
    assert len(films) == 31
    assert films == sorted(films, key=lambda film: (film.digitized_at, film.id), reverse=True)
    rows = [row for film in films for row in records.indications(film.id)]
    assert list(iter_indications(records.database, HistoryFilter())) == rows

    def passes(thing, table, names):
        if table is FLAW_TESTS and "kinds" in names and thing.review == "dismissed":
            return False
        return all(test(thing, value) for name, (value, test) in table.items() if name in names)

    choices = [[name] for name in tests] + [dice.sample(list(tests), 3) for _ in range(6)] + [["shifts", "kinds"]]
    with records.database.connect() as connection:
        for index, names in enumerate(choices):
            where = HistoryFilter(**{name: tests[name][0] for name in names})
            wanted = [row for row in rows if passes(row.film, FILM_TESTS, names) and passes(row, FLAW_TESTS, names)]
            assert wanted or len(names) > 1
            assert all_pages(find_indications, connection, where, 11) == wanted, names
            exported = IndicationRecords(records.database, where, CALENDAR)
            assert as_csv(exported) == as_csv(list(exported)), names
            counted = tally(connection, where, of_films=False, page_size=11, after=None, calendar=CALENDAR)
            assert counted.total == len(wanted), names
            holders = [film for film in films if any(row.film == film for row in wanted)]
            passing = [film for film in films if passes(film, FILM_TESTS, names)]
            assert all_pages(find_films, connection, where, 8) == (holders if FLAW_TESTS.keys() & names else passing)

            for by in GROUPS_OF if names[0] == "shifts" else [list(GROUPS_OF)[index % len(GROUPS_OF)]]:
                counts_dismissed = "reviews" in names or by is GroupBy.REVIEW
                counted = [row for row in wanted if counts_dismissed or row.review != "dismissed"]
                members = [(group, row) for row in counted for group in GROUPS_OF[by](row)]
                film_counts = Counter(group for group, _ in {(group, row.film.id) for group, row in members})
                confirmed = Counter(group for group, row in members if row.review == "confirmed")
                exceeding = Counter(group for group, row in members if row.advice == "exceeds")
                assert {
                    each.group: (each.indications, each.films, each.confirmed, each.exceeding)
                    for each in group_indications(connection, where, by, CALENDAR)
                } == {
                    group: (count, film_counts[group], confirmed[group], exceeding[group])
                    for group, count in Counter(group for group, _ in members).items()
                }, (names, by)


@pytest.mark.parametrize("shifts", [(), ("night", "morning")])
def test_a_page_knows_the_rows_and_the_page_before_it_as_far_as_they_are_counted(records, monkeypatch, shifts):
    for index, hours in enumerate((1, 18, 18, 114, 906)):
        records.film(f"{index}.jpg", found(Kind.PORE, 1), found(Kind.SLAG, 3, 200), hours=hours)
    where = HistoryFilter(shifts=shifts)
    rows = list(iter_indications(records.database, where, CALENDAR))
    starts = [str(paging.Place(row.film.digitized_at, row.film.id, row.number)) for row in rows]
    assert len(starts) >= 6
    with records.database.connect() as connection:
        for most in len(starts), 4:
            monkeypatch.setattr(totals, "MOST_COUNTED", most)
            for skipped, after in enumerate(starts):
                assert tally(connection, where, of_films=False, page_size=3, after=after, calendar=CALENDAR) == Tally(
                    total=len(starts) if most == len(starts) else None,
                    skipped=skipped if skipped <= most else None,
                    previous=starts[skipped - 3] if 3 < skipped <= most else None,
                )


def test_a_length_is_sought_within_the_chosen_classes(records):
    records.film("a.jpg", found(Kind.PORE, 0.5), found(Kind.SLAG, 12, 200))
    records.film("b.jpg", found(Kind.PORE, 12), found(Kind.SLAG, 0.5, 200))

    def matching(*kinds, **lengths):
        return sorted(row.relative_path for row in iter_films(records.database, HistoryFilter(kinds=kinds, **lengths)))

    assert matching(Kind.PORE, max_length_mm=0.5) == matching(Kind.SLAG, min_length_mm=12) == ["a.jpg"]
    assert matching(Kind.SLAG, max_length_mm=0.5) == matching(Kind.PORE, min_length_mm=12) == ["b.jpg"]
    assert matching(Kind.SLAG, Kind.PORE, max_length_mm=0.5) == ["a.jpg", "b.jpg"]
    assert matching(min_length_mm=1, max_length_mm=11) == []


def test_names_stay_text_in_sql(records):
    long_name = "".join(random.Random(0).choices([chr(code) for code in range(0x4E00, 0x5E00)], k=800))
    names = ["100%_a.jpg", "100xya.jpg", "'; DROP TABLE films;--.jpg", "a\\b.jpg", "SU\u0308D.jpg", f"{long_name}.png"]
    records.log("Joint,Welder", "100,W'1")
    for name in names:
        records.film(name)

    def matching(**where):
        return sorted(names.index(row.relative_path) for row in iter_films(records.database, HistoryFilter(**where)))

    typed = ("%_", "';", "\\", "süd", "100??a", "1*.JPG", ".png")
    assert [matching(name=each) for each in typed] == [[0], [2], [3], [4], [0, 1], [0, 1], [5]]
    typed = ("sud", "SÚD jpg", "100 a", "100-xya", "10-0", "films drop")
    assert [matching(name=each) for each in typed] == [[4], [4], [0], [1], [], []]
    assert [matching(welders=(each,)) for each in ("W'1", "%", "' OR 1=1 --")] == [[0], [], []]
    assert matching(joints=("?",)) == matching(lines=("-",)) == []
    with records.database.connect() as connection, pytest.raises(InputError, match="first page"):
        find_films(connection, HistoryFilter(), after="1 OR 1=1")


def test_the_views_hold_what_the_manual_says(records):
    records.log("Joint,Welder,Thickness,Code", "J-1,W-07/W-12,10,ISO 5817 B", "J-2,W-07,10,")
    shape = Shape(**dict.fromkeys(Shape.__annotations__, 0.25))
    records.film("J-1_a.jpg", found(Kind.PORE, 3, shape=shape), found(Kind.CRACK, 9, 200))
    records.seen("J-1_b.jpg")
    manual = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
    with records.database.connect() as connection:

        def rows(sql):
            return connection.execute(text(sql)).all()

        assert rows("SELECT kind, advice, measured, allowed, roundness FROM v_indications ORDER BY number") == [
            ("pore", "exceeds", 3, 2, 0.25),
            ("crack", "exceeds", 9, 0, None),
        ]
        assert rows("SELECT state, joint FROM v_films ORDER BY film_id") == [("inspected", "J-1"), ("waiting", None)]
        assert rows("SELECT joint, films FROM v_welds ORDER BY joint") == [("J-1", 1), ("J-2", 0)]
        assert sorted(rows(re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1])) == [("W-07", 2), ("W-12", 2)]
        for view in inspect(connection).get_view_names():
            documented = re.findall(r"`(\w+)`", re.search(rf"^\| `{view}` (.*)", manual, re.MULTILINE)[1])
            assert documented == list(connection.execute(text(f"SELECT * FROM {view}")).keys())


def test_a_welders_cracks_are_those_that_stand_under_either_name(records):
    crew = "/".join(f"Welder with a long name {number}" for number in range(9))
    records.log("Joint,Welder", *(f"J-{n},W-07" for n in range(1, 6)), f"J-6,{crew}/Z-1")
    crack, slag = found(Kind.CRACK, 9), found(Kind.SLAG, 9)
    records.film("J-1.jpg", crack)
    records.review(records.film("J-2.jpg", crack), "dismiss", 1)
    records.review(records.film("J-3.jpg", crack), "confirm", 1, Kind.SLAG)
    records.review(records.film("J-4.jpg", slag), "confirm", 1, Kind.CRACK)
    disputed = records.film("J-5.jpg", slag | {"first_kind": Kind.PORE, "second_kind": Kind.SLAG})
    records.film("J-6.jpg", crack)

    def joints(welder, kind, **more):
        where = HistoryFilter(welders=(welder,), kinds=(kind,), min_length_mm=1, **more)
        with records.database.connect() as connection:
            return [row.group for row in group_indications(connection, where, GroupBy.JOINT)]

    assert joints("W-07", Kind.CRACK) == ["J-1", "J-4"]
    assert joints("W-07", Kind.CRACK, reviews=(ReviewState.DISMISSED,)) == ["J-2"]
    assert joints("Z-1", Kind.CRACK) == ["J-6"]
    assert (joints("W-07", Kind.PORE), joints("W-07", Kind.SLAG)) == (["J-5"], ["J-3", "J-5"])
    records.review(disputed, "confirm", 1)
    assert joints("W-07", Kind.PORE) == []
