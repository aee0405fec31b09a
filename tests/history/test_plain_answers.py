"""A supervisor's questions get answers that cannot be taken for something else."""

from datetime import date

import pytest

from support.installations import command_line
from support.weld_records import found
from weldwatch.assessment.advice import Advice
from weldwatch.domain import Kind
from weldwatch.history import iter_films, parse_filter, search_caveats


@pytest.fixture
def weldwatch(sqlite_records, monkeypatch, capsys):
    return command_line(monkeypatch, capsys)


def typed(records, **texts):
    return parse_filter(texts, records.settings.calendar)


def caveats(records, **texts):
    with records.database.connect() as connection:
        return search_caveats(connection, typed(records, **texts))


def test_advice_stands_beside_the_class_that_it_is_about(sqlite_records, weldwatch):
    records = sqlite_records
    records.log("Joint,Thickness,Code", "J-1,10,ISO 5817 B")
    film = records.film("J-1.jpg", found(Kind.UNDERCUT, 5), found(Kind.PORE, 4, 200))
    row = records.row(film)
    assert (row.worst_kind, row.worst_kind_advice) == (Kind.UNDERCUT, Advice.NEEDS_PERSON)
    assert (row.advice_kind, row.advice) == (Kind.PORE, Advice.EXCEEDS)
    assert "undercut  needs a person; pore: exceeds  " in weldwatch("films")[1]
    records.review(film, "dismiss", 2)
    assert "undercut  needs a person  " in weldwatch("films")[1]


def test_a_dismissed_crack_does_not_count_against_its_welder(sqlite_records, weldwatch):
    records = sqlite_records
    records.log("Joint,Welder", "J-1,W-12", "J-2,W-12")
    records.film("J-1.jpg", found(Kind.CRACK, 5))
    records.review(records.film("J-2.jpg", found(Kind.CRACK, 5), found(Kind.SLAG, 5, 90)), "dismiss", 1)
    cracks = "--welder", "W-12", "--class", "crack", "--date", "2026-03"
    for command in (["films"], ["query"], ["query", "--group-by", "joint"]):
        table = weldwatch(*command, *cracks)[1]
        assert ("J-1" in table, "J-2" in table) == (True, False)

    def counts(*options):
        return [line.split()[:2] for line in weldwatch("query", "--group-by", *options)[1].splitlines()[1:]]

    assert counts("welder") == [["W-12", "2"]]
    assert counts("class") == [["crack", "1"], ["slag", "1"]]
    assert counts("welder", "--review", "dismissed") == [["W-12", "1"]]
    assert counts("review") == [["unreviewed", "2"], ["dismissed", "1"]]


def test_films_are_found_by_the_date_of_their_weld_or_repair(records):
    days = {"J-1": "2025-02-28", "J-2": "2025-03-01", "J-3": "2025-03-31", "J-4": "2025-04-01", "J-5": ""}
    days |= {"J-1R1": "2025-03-05", "J-2R1": "2025-04-02"}
    films = {name: records.film(f"{name}.jpg") for name in days}
    records.log("Joint,Weld date", *map(",".join, days.items()))

    def names(**texts):
        return sorted(row.relative_path[:-4] for row in iter_films(records.database, typed(records, **texts)))

    assert names(welded="march 2025") == ["J-1R1", "J-2", "J-3"]
    assert names(welded_since="2025-03-31", welded_until="2025-04-01") == ["J-3", "J-4"]
    assert names(date="march 2025") == []
    assert records.row(films["J-1R1"]).welded_on == date(2025, 3, 5)
    assert "no weld date" in caveats(records, welded="march 2025")[0]
    assert caveats(records, welded="march 2025", joint="J-2") == []


def test_a_name_that_is_not_known_is_told_from_a_clean_record(records):
    records.log(
        "Line,Joint,Welder", "North,J-014,W-07", "North,J-15,W-17", 'North,J-16,"Surname, A"', "North,J-15R1,W-20"
    )
    records.film("J-014.jpg")
    records.film("J-16.jpg")
    unknown = "No film and no weld log names the"
    assert caveats(records, welder="w07,W-7") == [f"{unknown} welder 'W-7'. Did you mean W-07?"]
    assert caveats(records, welder="X-99") == [f"{unknown} welder 'X-99'."]
    assert caveats(records, line="Nort", joint="J-14R1") == [
        f"{unknown} line 'Nort'. Did you mean North?",
        f"{unknown} joint 'J-14'. Did you mean J-014?",
    ]
    assert caveats(records, welder="W-20") == ["The welder 'W-20' is in the weld log, but has no film yet."]
    assert caveats(records, welder="Surname, A", joint="j014", line="north") == []


def test_the_terminal_tells_of_placeholders_and_unknown_names(weldwatch, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("Joint,Welder,Weld date,Repair\nJ-01,W-07,TBD,none\nJ-2,?,-,\nJ-3,W-07,TBD,")
    assert weldwatch("welds", "import", log)[2].splitlines() == [
        "Weld date is left empty where it says 'TBD': row 2, row 4",
        "Welder is left empty where it says '?': row 3",
    ]
    assert "Did you mean W-07?" in weldwatch("films", "--welder", "W-7", "--welded", "march")[2]
    assert "Did you mean J-01?" in weldwatch("welds", "show", "J-1")[2]
