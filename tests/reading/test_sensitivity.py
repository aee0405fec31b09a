"""The wire that a film shows, against the one that it must show."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from weldwatch.assessment.checks import the_required_wire_is_seen
from weldwatch.assessment.evidence import Evidence, FilmReview, RecordedFilm
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sensitivity import sensitivity
from weldwatch.assessment.technique import Technique
from weldwatch.config import load_settings
from weldwatch.domain import Box, FilmTags, Iqi, Page, Status, Wire
from weldwatch.errors import SettingsError
from weldwatch.records.rules import SHIPPED_TABLES, load_wire_tables, read_tables, rules_from
from weldwatch.welds.identity import Clues

RULES = rules_from(load_settings(), None)
CLASS_B = (SHIPPED_TABLES / "wires-iso-17636-b.toml").read_text()


def evidence(*wires, thickness_mm=10, code="ISO 5817 B", counted=None, rules=RULES, **technique):
    iqis = tuple(Iqi(wires=(Wire(ends=((0, 0), (0, 9)), name=name),), box=Box(0, 0, 1, 9)) for name in wires)
    film = RecordedFilm(
        id=1,
        source="share",
        relative_path="a.jpg",
        digitized_at=datetime(2026, 1, 1, tzinfo=UTC),
        pages=(Page(width=9, height=9, status=Status.CLEAR, iqis=iqis),),
        tags=FilmTags(thickness_mm=thickness_mm),
        review=FilmReview(answers=Quality(wire=counted)),
    )
    rules = rules.model_copy(update={"default_code": code})
    return Evidence.of(
        film,
        Clues(relative_path=film.relative_path, patterns=(), tags=film.tags),
        {},
        rules,
        [Technique(**technique)] if technique else [],
    )


@pytest.mark.parametrize(
    ("job", "required"),
    [
        ({"thickness_mm": 12}, "W14"),
        ({"thickness_mm": 12.1}, "W13"),
        ({"code": "ISO 5817 D"}, "W13"),
        ({"code": "ASME B31.3"}, "7"),
        ({"iqi_standard": "asme_v", "iqi_side": "film", "walls": "dwsi"}, "6"),
        ({"iqi_standard": "iso_17636_b", "walls": "dwdi"}, None),
        ({"client": "one who names no table"}, "W14"),
        ({"iqi_standard": "iso_17636_b", "walls": "dwdi", "wire": "W12"}, "W12"),
        ({"iqi_standard": "iso_17636_b", "wire": "W12"}, "W14"),
        ({"code": "API 1104"}, None),
        ({"thickness_mm": 130}, None),
        ({"thickness_mm": None}, None),
    ],
)
def test_the_required_wire_follows_the_thickness_and_the_technique_or_else_the_code(job, required):
    assert sensitivity(evidence(**job)).required == required


@pytest.mark.parametrize(
    ("film", "is_met"),
    [
        (evidence("W14"), True),
        (evidence("W13"), False),
        (evidence("W15", "W13"), False),
        (evidence("W15", None), True),
        (evidence(None), None),
        (evidence(), None),
        (evidence("W13", counted="W14"), True),
        (evidence("W16", counted="none"), False),
        (evidence("W11", code="ASME B31.3"), True),
        (evidence("W10", code="ASME B31.3"), False),
    ],
)
def test_the_worst_iqi_counts_unless_a_person_has_counted(film, is_met):
    assert sensitivity(film).is_met is is_met
    assert bool(the_required_wire_is_seen(film).reasons) == (is_met is False)


def test_every_page_needs_its_own_iqi():
    one = evidence("W16")
    pages = (*one.film.pages, Page(number=2, width=9, height=9, status=Status.CLEAR))
    assert sensitivity(replace(one, film=replace(one.film, pages=pages))).seen is None


def test_a_labs_signed_table_replaces_the_shipped_one(tmp_path):
    (tmp_path / "wires-ours.toml").write_text(CLASS_B.replace('by = ""', 'by = "level3"').replace("[12,", "[9,"))
    settings = load_settings(acceptance_tables=tmp_path)
    own = rules_from(settings, read_tables(settings))
    assert [the_required_wire_is_seen(evidence("W12", rules=each)).reasons[0].text for each in (RULES, own)] == [
        "the thinnest IQI wire seen is W12, but ISO 17636-1 class B (unverified table) asks for W14",
        "the thinnest IQI wire seen is W12, but ISO 17636-1 class B asks for W13",
    ]


def test_rules_that_were_stored_without_wire_tables_gain_them():
    earlier = RULES.model_copy(update={"wire_tables": ()})
    assert rules_from(load_settings(), None, earlier, given=()).wire_tables == load_wire_tables()


@pytest.mark.parametrize(("old", "new", "why"), [("W14", "W41", "there is no wire 'W41'"), ("[12,", "[2,", "thinnest")])
def test_a_faulty_table_is_refused_by_name(tmp_path, old, new, why):
    (tmp_path / "wires-ours.toml").write_text(CLASS_B.replace(old, new))
    with pytest.raises(SettingsError, match=f"wires-ours.toml.*{why}"):
        load_wire_tables(tmp_path)
