"""Advice on one film takes account of the joint's other films."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, BrokenBarrierError

import pytest

from support.weld_records import Records, found
from weldwatch.assessment.advice import Advice
from weldwatch.config import load_settings
from weldwatch.domain import Kind
from weldwatch.records import assessing
from weldwatch.store.database import opened

LOG = "Line,Joint,Thickness,Weld length,Code", *(f"L-{n},J-1,10,1200,API 1104" for n in (1, 2)), "L-1,J-2,10,,API 1104"
FUSION = found(Kind.LACK_OF_FUSION, 15)
WITHIN, PERSON = [Advice.WITHIN], [Advice.NEEDS_PERSON]


def test_a_sum_that_may_run_into_the_next_film_needs_a_person(records):
    records.log(*LOG)
    first, other_line = records.film("L-1/J-1_a.jpg", FUSION), records.film("L-2/J-1_b.jpg", FUSION)
    records.film("L-1/J-1_RS_a.jpg", FUSION)
    assert records.advice(first) == WITHIN

    second = records.film("L-1/J-1_b.jpg", FUSION)
    assert [records.advice(film) for film in (first, second, other_line)] == [PERSON, PERSON, WITHIN]
    assert records.indications(first)[0].ruling.summary == (
        "Lack of fusion in any 300 mm: 15 mm, limit 25 mm (up to 30 mm with the joint's other films)"
    )
    records.review(second, "dismiss", 1)
    assert records.advice(first) == WITHIN
    records.review(second, "confirm", 1)
    assert records.advice(first) == PERSON
    records.review(second, "set_joint", "J-2")
    assert records.advice(first) == WITHIN


def test_a_late_log_and_the_pages_of_one_file_are_added_up_too(sqlite_records):
    records = sqlite_records
    films = [records.film(f"L-1/J-1_{segment}.jpg", FUSION) for segment in "ab"]
    paged = records.film("J-2.tif", FUSION, FUSION | {"page": 2})
    records.log(*LOG)
    assert [records.advice(film) for film in (*films, paged)] == [PERSON, PERSON, PERSON * 2]


def test_a_reshoot_that_names_no_segment_may_show_another_stretch(sqlite_records):
    sqlite_records.log(*LOG, name_patterns=("{joint}/*",))
    films = [sqlite_records.film(name, FUSION) for name in ("J-2/IMG_0001.jpg", "J-2RS/IMG_0007.jpg")]
    assert [sqlite_records.advice(film) for film in films] == [PERSON, PERSON]


def test_a_repair_replaces_only_its_own_segment(sqlite_records):
    film = sqlite_records.film
    sqlite_records.log(*LOG)
    film("L-1/J-1_a.jpg", FUSION)
    film("L-1/J-1_b.jpg", found(Kind.LACK_OF_FUSION, 60))
    repaired, rewelded = film("L-1/J-1R1_b.jpg", FUSION), film("L-1/J-1RW_b.jpg", FUSION)
    assert (sqlite_records.advice(repaired), sqlite_records.advice(rewelded)) == (PERSON, WITHIN)
    film("L-1/J-1R1_a.jpg")
    assert sqlite_records.advice(repaired) == WITHIN


@pytest.mark.parametrize(("weld_mm", "advice"), [(1200, WITHIN), (290, PERSON)])
def test_only_as_many_films_count_as_the_window_can_hold(sqlite_records, weld_mm, advice):
    sqlite_records.log(LOG[0], f"L-1,J-1,10,{weld_mm},API 1104")
    films = [sqlite_records.film(f"J-1_{segment}.jpg", found(Kind.LACK_OF_FUSION, 9)) for segment in "abc"]
    assert sqlite_records.advice(films[0]) == advice


def test_a_joint_with_too_many_films_is_not_cleared(sqlite_records, monkeypatch):
    monkeypatch.setattr(assessing, "MOST_FLAWED_FILMS", 2)
    sqlite_records.log(*LOG)
    films = [sqlite_records.film(f"J-2_{segment}.jpg", found(Kind.LACK_OF_FUSION, 1)) for segment in "abcd"]
    assert sqlite_records.indications(films[-1])[0].ruling.note == "the joint has too many films to add up"


def test_films_that_are_recorded_at_once_see_each_other(postgres_url, tmp_path, monkeypatch):
    both_have_read, read = Barrier(2), assessing.with_their_joints

    def read_and_linger(*arguments):
        evidence = read(*arguments)
        with contextlib.suppress(BrokenBarrierError):
            both_have_read.wait(0.5)
        return evidence

    settings = load_settings(data=tmp_path, database_url=postgres_url)
    with opened(settings) as database, ThreadPoolExecutor(2) as pool:
        records = Records(database, settings)
        records.log(*LOG)
        monkeypatch.setattr(assessing, "with_their_joints", read_and_linger)
        films = list(pool.map(lambda name: records.film(name, FUSION), ["J-2_a.jpg", "J-2_b.jpg"]))
        assert [records.advice(film) for film in films] == [PERSON, PERSON]


def test_a_flaw_that_runs_off_the_picture_is_not_called_within(sqlite_records):
    sqlite_records.log("Joint,Thickness,Code", "J-1,10,ISO 5817 B")
    slag = [found(Kind.SLAG, 5, along) for along in (0, 200, 395)]
    film = sqlite_records.film("J-1.jpg", *slag, found(Kind.PORE, 1, 0))
    assert sqlite_records.advice(film) == PERSON + WITHIN + PERSON + WITHIN


def test_nor_is_one_that_runs_off_one_of_several_strips(sqlite_records):
    sqlite_records.log("Joint,Thickness,Code", "J-1,10,ISO 5817 B")
    slag = [found(Kind.SLAG, 5, along) for along in (95, 200, 300)]
    film = sqlite_records.film("J-1.jpg", *slag, strip_breaks_px=(2000, 6000))
    assert sqlite_records.advice(film) == PERSON + WITHIN + PERSON


def test_a_pore_renamed_slag_may_still_belong_to_a_cluster(sqlite_records):
    sqlite_records.log("Joint,Thickness,Code", "J-1,10,ISO 5817 B")
    renamed = [found(Kind.SLAG, 1, along, first_kind=Kind.PORE, second_kind=Kind.SLAG) for along in (12, 200)]
    film = sqlite_records.film("J-1.jpg", *renamed, found(Kind.PORE, 1, 10))
    assert sqlite_records.advice(film) == PERSON + WITHIN + WITHIN
