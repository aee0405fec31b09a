import json

import pytest

from support.installations import command_line
from support.weld_records import found
from weldwatch.api import Advice, GroupBy, HistoryFilter, Kind, Shape, ShapeLimit
from weldwatch.domain import SHAPE_FEATURES, Verdict
from weldwatch.errors import InputError
from weldwatch.history import find_films, group_indications, iter_indications, parse_filter
from weldwatch.store.review_queue import list_queue

RENAMED = {"first_kind": Kind.LACK_OF_FUSION, "second_kind": Kind.SLAG}
LOG = "Joint,Welder,Thickness,Code", "J-1,W-1,20,ASME VIII UW-51"


def shaped(value):
    """Each feature has a value of its own."""
    return Shape(**{name: value + 10 * index for index, name in enumerate(SHAPE_FEATURES)})


def queued(records):
    with records.database.connect() as connection:
        return [entry.film_id for entry in list_queue(connection, 0, limit=10)]


def test_every_feature_filters_films_indications_and_counts(records):
    film = records.film("a.jpg", *(found(Kind.SLAG, 3, shape=shaped(value)) for value in (1, 2.5, 4)))
    records.film("b.jpg", found(Kind.SLAG, 3, shape=shaped(0)), found(Kind.SLAG, 3))

    def numbers(*limits):
        where = parse_filter({"shape": limits}, records.settings.calendar)
        return [row.number for row in iter_indications(records.database, where) if row.film.id == film]

    for index, name in enumerate(SHAPE_FEATURES):
        assert numbers(f"{name}>{2.5 + 10 * index}") == [3]
    assert numbers("Aspect ratio >= 2,5") == [2, 3]
    assert numbers("aspect_ratio=2.5") == numbers("aspect_ratio>1, area-over-box<14") == [2]
    assert numbers("aspect_ratio<=1", "box_ratio>21") == []
    where = HistoryFilter(shape=(ShapeLimit("aspect_ratio", ">", 0.5),))
    with records.database.connect() as connection:
        assert [row.id for row in find_films(connection, where).rows] == [film]
        assert [row.indications for row in group_indications(connection, where, GroupBy.CLASS)] == [3]


@pytest.mark.parametrize("text", ["aspect_ratio", "length>5", "roundness>nan", "roundness=>1", ">5"])
def test_a_wrong_limit_is_refused(text):
    with pytest.raises(InputError, match=r"^shape: "):
        ShapeLimit.read(text)


def test_the_stricter_name_decides_until_a_person_does(records):
    records.log(*LOG)
    plain = records.film("J-1_a.jpg", found(Kind.SLAG, 3))
    renamed = records.film("J-1_b.jpg", found(Kind.SLAG, 3, **RENAMED))
    assert (records.advice(plain), records.advice(renamed)) == ([Advice.WITHIN], [Advice.EXCEEDS])
    assert (records.row(renamed).worst_kind, records.row(renamed).disputed) == (Kind.LACK_OF_FUSION, 1)
    assert records.indications(renamed)[0].other_kind is Kind.LACK_OF_FUSION

    records.review(renamed, "judge", [1], Verdict.CONFIRMED, Kind.SLAG)
    (row,) = records.indications(renamed)
    assert (row.advice, row.other_kind, row.film.worst_kind, row.film.disputed) == (Advice.WITHIN, None, Kind.SLAG, 0)
    assert (row.disputed, row.first_kind) == (True, Kind.LACK_OF_FUSION)


def test_a_disputed_name_is_not_settled_along_with_others(sqlite_records):
    sqlite_records.log(*LOG)
    film = sqlite_records.film("J-1_a.jpg", found(Kind.SLAG, 3), found(Kind.SLAG, 3, along=90, **RENAMED))
    with pytest.raises(InputError, match="indication 2 is disputed"):
        sqlite_records.review(film, "judge", [1, 2], Verdict.CONFIRMED, None)
    assert (sqlite_records.row(film).unreviewed, sqlite_records.row(film).advice) == (2, Advice.EXCEEDS)


def test_disputes_that_pull_both_ways_do_not_break_up_a_sum(sqlite_records):
    sqlite_records.log(*LOG)
    opinions = [{"first_kind": Kind.SLAG, "second_kind": kind} for kind in (Kind.LACK_OF_PENETRATION, Kind.UNDERCUT)]
    slag = [found(Kind.SLAG, 5.8, along=10 * index, **more) for index, more in enumerate([*opinions, {}, {}])]
    assert sqlite_records.advice(sqlite_records.film("J-1_a.jpg", *slag)) == [Advice.EXCEEDS] * 4


def test_a_dispute_goes_before_its_equals_but_not_before_a_crack(sqlite_records):
    film = sqlite_records.film
    sqlite_records.log(*LOG)
    within = film("J-1_a.jpg", found(Kind.SLAG, 3))
    no_advice = film("a.jpg", found(Kind.PORE, 1))
    fusion = film("b.jpg", found(Kind.LACK_OF_FUSION, 3))
    disputed_within = film("J-1_b.jpg", found(Kind.SLAG, 1.5, first_kind=Kind.PORE, second_kind=Kind.SLAG))
    renamed = film("c.jpg", found(Kind.SLAG, 3, **RENAMED))
    crack = film("d.jpg", found(Kind.CRACK, 3))
    assert queued(sqlite_records) == [crack, renamed, fusion, disputed_within, no_advice, within]


def test_a_dismissal_lapses_when_a_new_opinion_is_graver(sqlite_records):
    film = sqlite_records.film("a.jpg", found(Kind.SLAG, 3))
    sqlite_records.review(film, "judge", [1], Verdict.DISMISSED, None)
    sqlite_records.inspect(film, found(Kind.SLAG, 3, **RENAMED))
    assert sqlite_records.row(film).unreviewed == 1


def test_query_finds_and_exports_both(sqlite_records, monkeypatch, capsys):
    sqlite_records.film("a.jpg", found(Kind.SLAG, 3, shape=shaped(6), **RENAMED), found(Kind.PORE, 1, shape=shaped(1)))
    weldwatch = command_line(monkeypatch, capsys)
    for option in (["--disputed"], ["--shape", "aspect_ratio>5"]):
        (row,) = json.loads(weldwatch("query", *option, "--format", "json")[1])
        assert row.items() >= (RENAMED | vars(shaped(6)) | {"disputed": True}).items()
    assert "lack of fusion or slag" in weldwatch("query")[1]
