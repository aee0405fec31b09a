"""Stored verdicts follow films, decisions and logs."""

import json

from sqlalchemy import text
from typer.testing import CliRunner

from support.databases import on_sqlite
from support.weld_records import NOON, found
from weldwatch.cli import build_app
from weldwatch.domain import Disposition, Kind
from weldwatch.history.joints import JointFilter, count_joints, find_joints, repair_rates
from weldwatch.reports.joints.examination import lot_subject, read_examination
from weldwatch.store.schema import upgrade_schema


def accept(records, *film_ids):
    for film_id in film_ids:
        records.review(film_id, "dispose", Disposition.ACCEPT, "sound")


def reject(records, name, kind=Kind.CRACK, **more):
    film = records.film(name, found(kind, 20), **more)
    records.review(film, "confirm", 1)
    records.review(film, "dispose", Disposition.REPAIR)
    return film


def verdicts(records, **where):
    with records.database.connect() as connection:
        return {row.label: row.verdict for row in find_joints(connection, JointFilter(**where))}


def test_a_verdict_follows_films_decisions_and_the_log(records):
    records.log("Line,Joint,Welder,Weld length", "L-1,J-10,W-1,400", "L-1,J-9,W-2,400")
    assert list(verdicts(records).items()) == [("L-1 J-9", "no_film"), ("L-1 J-10", "no_film")]
    film = records.film("J-9.jpg")
    assert verdicts(records, welder="w2") == {"L-1 J-9": "awaiting_review"}
    accept(records, film)
    assert verdicts(records, is_open=True) == {"L-1 J-10": "no_film"}
    records.log("Line,Joint,Welder,Weld length", "L-1,J-10,W-1,400", "L-1,J-9,W-2,800", "L-1,J-11,W-2,")
    assert verdicts(records) == {"L-1 J-9": "incomplete", "L-1 J-10": "no_film", "L-1 J-11": "no_film"}
    records.review(film, "set_joint", "J-10")
    records.log("Line,Joint,Welder,Weld length", "L-1,J-10,W-1,400", "L-1,J-9,W-2,800")
    with records.database.connect() as connection:
        view = connection.execute(text("SELECT joint, verdict, owed FROM v_joints ORDER BY joint")).all()
        counts = count_joints(connection, JointFilter())
    assert [(joint, owed) for joint, _, owed in view if joint == "J-9"] == [("J-9", "no film")]
    assert (counts.total, counts.by_owed["film"], len(view)) == (2, 1, 2)


def test_films_on_two_lines_are_two_joints_though_the_log_names_no_line(sqlite_records):
    records = sqlite_records
    records.log("Joint,Weld length", "J-1,400", name_patterns=("{line}/{joint}",))
    accept(records, records.film("L-1/J-1.jpg"))
    reject(records, "L-2/J-1.jpg")
    records.film("L-2/J-7.jpg")
    assert verdicts(records) == {"L-1 J-1": "accepted", "L-2 J-1": "repair", "L-2 J-7": "awaiting_review"}
    listed = json.loads(CliRunner().invoke(build_app(), ["welds", "list", "--format", "json"]).stdout)
    assert [(row["joint"], row["verdict"]) for row in listed] == [("J-1", "repair")]


def test_the_rates_charge_a_root_flaw_to_the_root_welder_alone(records):
    records.log("Joint,Root welder,Cap welder", "J-1,W-1,W-2", "J-2,W-1,W-2")
    reject(records, "J-1.jpg", Kind.LACK_OF_PENETRATION)
    records.film("J-2.jpg")
    with records.database.connect() as connection:
        rates = repair_rates(connection, records.settings.calendar.working_days(NOON.date()))
    assert {name: (rate.by_joint, rate.by_length) for name, rate in rates.by_welder.items()} == {
        "W-1": (50, 2.5),
        "W-2": (0, 0),
    }


@on_sqlite
def test_a_reshoot_does_not_clear_a_confirmed_crack(records):
    records.log("Joint,Weld length", "J-1,400")
    cracked = records.film("J-1.jpg", found(Kind.CRACK, 99))
    records.review(cracked, "confirm", 1)
    records.review(cracked, "dispose", Disposition.RESHOOT)
    accept(records, records.film("J-1RS.jpg", hours=1))
    assert verdicts(records, owes=("flaw",)) == {"J-1": "awaiting_review"}
    records.review(cracked, "dismiss", 1, "a crimp mark, which the reshoot does not show")
    assert verdicts(records) == {"J-1": "accepted"}


@on_sqlite
def test_joints_that_differ_in_a_plus_are_two_also_in_older_records(records):
    records.log("Joint,Weld length", "K31+001,400", "K31-001,400", "K32+001,400")
    accept(records, records.film("K31-001.jpg"))
    with records.database.begin() as connection:
        connection.execute(text("UPDATE welds SET joint_key = 'k-32-001' WHERE joint = 'K32+001'"))
        upgrade_schema(connection)
    accept(records, records.film("K32+001.jpg"))
    assert verdicts(records) == {"K31+001": "no_film", "K31-001": "accepted", "K32+001": "accepted"}


@on_sqlite
def test_a_lot_that_is_not_sampled_is_not_called_accepted_while_joints_have_no_film(records):
    records.log("Joint,Weld length,Lot", *(f"J-{number},400,Lot 4" for number in (1, 2, 3)))
    accept(records, records.film("J-1.jpg"))
    with records.database.connect() as connection:
        lot = read_examination(connection, lot_subject(connection, "Lot 4", None))
    assert (lot.title, lot.summary) == ("Lot 4", "1 accepted, 2 no film")
