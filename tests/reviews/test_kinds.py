"""Every kind of flaw, from the record to the search, the report and the advice."""

import pytest

from support.databases import on_sqlite
from support.report_records import Lab as ReportLab
from support.report_records import at, flaw, section
from support.review_lab import flag
from weldwatch.assessment.decisions import ReasonNeededError
from weldwatch.domain import PORE_CLUSTER, Box, Disposition, Kind, Status
from weldwatch.history import HistoryFilter, find_films
from weldwatch.store.review_queue import list_queue


def test_each_kind_is_found_by_its_name_and_queued_by_its_rank(lab):
    films = {kind: lab.add_film(flag(kind)) for kind in reversed(Kind)}
    for kind, film in films.items():
        assert [row.id for row in lab.read(find_films, HistoryFilter(kinds=(kind,))).rows] == [film]
    assert [entry.film_id for entry in lab.read(list_queue, 0, limit=50)] == [films[kind] for kind in Kind]


@on_sqlite
def test_a_report_names_each_kind(settings, database):
    lab = ReportLab(database, settings)
    lab.log(**{f"J{kind.rank}": "W-1" for kind in Kind})
    for kind in Kind:
        lab.film(f"J-{kind.rank}.jpg", at(7), flaw(kind, 5))
    told = section(lab.morning(), "action")
    for kind in Kind:
        assert f"1. {kind.label.capitalize()} machine flag, 90% · ISO 6520 no. {kind.iso_6520}" in told
    assert told.count("No name fits") == 1


@on_sqlite
def test_what_has_no_name_always_goes_to_a_person(lab):
    film = lab.add_film(flag("other", relevant=False))
    assert (lab.film(film).status, lab.film(film).unreviewed) == (Status.SUSPECT, 1)
    lab.decide(film, "confirm", 1)
    with pytest.raises(ReasonNeededError, match="other"):
        lab.decide(film, "dispose", Disposition.ACCEPT)


@on_sqlite
def test_small_tungsten_is_minor_until_a_scale_makes_it_large(lab):
    film = lab.add_film(flag("tungsten", relevant=False))
    lab.decide(film, "set_scale", 0.002)
    assert lab.film(film).status is Status.CLEAR
    lab.decide(film, "set_scale", 0.05)
    assert lab.film(film).status is Status.SUSPECT


@on_sqlite
def test_a_persons_cluster_outlasts_a_new_inspection_until_it_is_renamed(lab):
    film = lab.add_film(flag("slag"))
    lab.decide(film, "confirm", 1, PORE_CLUSTER)
    lab.decide(film, "draw", PORE_CLUSTER, Box(700, 300, 60, 50))
    lab.decide(film, "confirm", 2)
    lab.inspect(film, flag("slag"))
    assert [(row.kind, row.iso_6520) for row in lab.indications(film)] == [("pore", "2013")] * 2
    assert [each.summary for each in lab.trail(film)][:2] == [
        "Renamed 1 from slag to pore cluster",
        "Drew 2, pore cluster",
    ]
    lab.decide(film, "confirm", 2, Kind.PORE)
    assert [row.label for row in lab.indications(film)] == ["pore cluster", "pore"]
