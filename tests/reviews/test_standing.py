"""The queue, the reports and the rates give one answer on where a film stands and how serious it is."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from support.databases import on_sqlite
from support.report_records import DAY, Lab, at, flaw, section
from weldwatch.assessment import checks
from weldwatch.assessment.advice import Advice
from weldwatch.assessment.decisions import ReasonNeededError
from weldwatch.assessment.seriousness import Gravity, seriousness
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.history import films_by_id
from weldwatch.history.joints import repair_rates
from weldwatch.reasons import Why
from weldwatch.records.decisions import Review
from weldwatch.records.weld_logs import import_log
from weldwatch.store.figures import trend
from weldwatch.store.review_queue import lane_of, list_queue
from weldwatch.store.reviewed_films import reviewed_films

ACCEPT = Disposition.ACCEPT


@pytest.fixture
def lab(settings, database):
    lab = Lab(database, settings)
    lab.log(**{f"J{number}": "W-1" for number in range(1, 7)})
    return lab


def decide(lab, film, action, *arguments):
    with lab.database.begin() as connection:
        getattr(Review(connection, film, by="inspector1", at=at(9)), action)(*arguments)


def read(lab, query, *arguments, **options):
    with lab.database.connect() as connection:
        return query(connection, *arguments, **options)


def is_open(lab, film):
    """Of the only film. Fails unless all who tell of it agree."""
    calendar = lab.settings.calendar
    answers = {
        "queue": read(lab, lane_of, film, 0) is not None,
        "row": not read(lab, films_by_id, [film])[0].decided,
        "view": not read(lab, lambda connection: connection.scalar(text("SELECT decided FROM v_films"))),
        "rates": read(lab, repair_rates, calendar.working_days(DAY)).overall.open_joints == 1,
        "trend": read(lab, trend, calendar, DAY)[-1].flagged == 1,
        "report": "1 accepted" not in section(lab.morning(), "confirmed"),
        "examples": not read(lab, reviewed_films)[0].accepted,
    }
    assert len(set(answers.values())) == 1, answers
    return answers["queue"]


@on_sqlite
def test_dismissing_a_false_pore_does_not_make_a_blurred_page_acceptable(lab):
    film = lab.film("J-1.tif", at(7), flaw(Kind.PORE, 1), reason="page 2: blurred")
    decide(lab, film, "dismiss", 1)
    with pytest.raises(ReasonNeededError, match="could not be evaluated"):
        decide(lab, film, "dispose", ACCEPT)
    assert "Page 2: blurred" in section(lab.morning(), "reshoot")
    decide(lab, film, "dispose", ACCEPT, "read on the original film")
    assert "J-1" not in section(lab.morning(), "reshoot")


def test_a_crack_drawn_on_an_accepted_film_reopens_it_everywhere(lab):
    film = lab.film("J-1.jpg", at(7))
    decide(lab, film, "dispose", ACCEPT, "sound")
    assert not is_open(lab, film)
    decide(lab, film, "draw", Kind.CRACK, Box(500, 100, 80, 5))
    assert is_open(lab, film)
    assert "since reopened" in section(lab.morning(), "action")
    decide(lab, film, "dispose", ACCEPT, "crater crack, ground out", "NCR-7")
    assert not is_open(lab, film)


@on_sqlite
def test_an_acceptance_covers_the_flaws_that_exceeded_then_and_no_others(lab):
    def log(code):
        path = lab.settings.data / "log.csv"
        path.write_text(f"Joint,Thickness,Code\nJ-1,10,{code}")
        import_log(lab.database, path, lab.settings)
        return read(lab, films_by_id, [film])[0]

    slags, pores = (
        [flaw(Kind.SLAG, 8, at_mm) for at_mm in (10, 180)],
        [flaw(Kind.PORE, 2.5, at_mm) for at_mm in (70, 120)],
    )
    film = lab.film("J-1.jpg", at(7), *slags, *pores)
    before = log("ASME VIII")
    lab.review(film, at(8), ACCEPT, confirm=(1, 2, 3, 4))
    assert not is_open(lab, film)
    after = log("ISO 5817 B")
    assert [(row.exceeding, row.advice_kind) for row in (before, after)] == [(2, Kind.SLAG), (2, Kind.PORE)]
    assert is_open(lab, film)
    log("ASME VIII")
    assert not is_open(lab, film)


@on_sqlite
def test_the_queue_and_the_report_rank_films_alike(lab):
    disputed = flaw(Kind.PORE, 1) | {"first_kind": Kind.PORE, "second_kind": Kind.SLAG}
    flaws = [flaw(Kind.CRACK, 2), flaw(Kind.PORE, 3), flaw(Kind.OTHER, 2), disputed, flaw(Kind.SLAG, 3)]
    films = [lab.film(f"J-{n}.jpg", at(13 - n), each) for n, each in enumerate(flaws, 1)]
    assert [entry.film_id for entry in read(lab, list_queue, 0, limit=9)] == films
    page = lab.morning()
    cards = {int(film): need for need, film in re.findall(r'id="([a-z_]+)-(\d+)"', page)}
    assert (list(cards), cards[films[3]]) == (films, "look")


@on_sqlite
def test_a_new_check_reaches_the_queue_the_view_the_report_and_the_acceptance(lab, monkeypatch):
    def has_a_welder(evidence):
        return checks.CheckResult(() if evidence.welders else (Why.SENTENCE(sentence="no welder is logged"),))

    monkeypatch.setattr(checks, "CHECKS", (*checks.CHECKS, has_a_welder))
    passes, fails = lab.film("J-1.jpg", at(7)), lab.film("J-9.jpg", at(8))
    assert [(row.status, row.machine_status, row.reason) for row in read(lab, films_by_id, [passes, fails])] == [
        ("clear", "clear", None),
        ("not_evaluable", "clear", "no welder is logged"),
    ]
    in_view = text("SELECT reason FROM v_films ORDER BY film_id")
    assert read(lab, lambda connection: connection.scalars(in_view).all()) == [None, "no welder is logged"]
    assert read(lab, lane_of, fails, 0) == "not_evaluable"
    assert "No welder is logged" in section(lab.morning(), "reshoot")
    with pytest.raises(ReasonNeededError, match="although no welder is logged"):
        decide(lab, fails, "dispose", ACCEPT)

    decide(lab, fails, "dispose", ACCEPT, "the welder is known")
    assert read(lab, lane_of, fails, 0) is None
    monkeypatch.setattr(checks, "CHECKS", (*checks.CHECKS, lambda _: checks.CheckResult((Why.NO_WIRE_SEEN(),))))
    decide(lab, fails, "set_scale", 0.1)
    assert read(lab, lane_of, fails, 0) == "not_evaluable"


kinds = st.sampled_from(Kind)
flaws = st.builds(seriousness, kinds, st.none() | kinds, st.none() | st.sampled_from(Advice))


@given(flaws, flaws)
def test_a_graver_flaw_is_always_more_urgent(one, other):
    first, second = sorted([one, other])
    assert first.gravity >= second.gravity
    assert (first.urgency == 0) == (first.gravity is Gravity.CRACK)
