"""A film's joint and advice follow the log, the tables, the scale and the reviews."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from support.weld_records import NOON, found
from weldwatch.assessment.advice import Advice
from weldwatch.config.daemon import Share
from weldwatch.domain import ISO_PORE_CLUSTER, Box, Disposition, FileState, FilmTags, Kind, Status
from weldwatch.errors import InputError, SettingsError
from weldwatch.history import logged_welds, welds_without_films
from weldwatch.history.joints import joint_history
from weldwatch.reasons import Why
from weldwatch.records.assessing import assess_film, pore_limit_mm
from weldwatch.records.rules import SHIPPED_TABLES
from weldwatch.records.watcher import LogAndTableWatcher
from weldwatch.records.weld_logs import forget_log
from weldwatch.store.entering import close_uncopied
from weldwatch.store.ledger_counts import latest_failures
from weldwatch.store.review_queue import lane_of
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.welds import assessments

HEAD = "Joint,Welder,Thickness,Code"
EXCEEDS, WITHIN = Advice.EXCEEDS, Advice.WITHIN


def read(records, query, *arguments, **options):
    with records.database.connect() as connection:
        return query(connection, *arguments, **options)


def watcher(records, **settings):
    return LogAndTableWatcher(records.database, records.settings.model_copy(update=settings))


def test_a_late_log_makes_a_small_pore_count(records):
    film = records.film("J-1_a.jpg", found(Kind.PORE, 0.75, relevant=False), found(Kind.PORE, 0.4, 200, relevant=False))
    assert (records.row(film).status, records.row(film).no_advice) == (Status.CLEAR, "no code, no thickness")
    assert read(records, pore_limit_mm, film) is None

    records.log(HEAD, "J-1,W-07,3,ISO 5817 B")
    large, small = records.indications(film)
    assert (large.ruling.summary, large.advice) == ("Pore diameter: 0.75 mm, limit 0.6 mm", EXCEEDS)
    assert (large.relevant, small.relevant, small.advice) == (True, False, WITHIN)
    assert (large.film.status, large.film.machine_status, large.film.unreviewed) == (Status.SUSPECT, Status.CLEAR, 1)
    assert read(records, pore_limit_mm, records.seen("J-1_b.jpg")) == 0.6

    records.log(HEAD, "J-1,W-08,10,ISO 5817 B")
    assert (records.row(film).status, records.row(film).welders) == (Status.CLEAR, ("W-08",))


def test_advice_follows_each_decision_and_a_new_inspection(records):
    records.log(HEAD, "J-1,W-07,10,ISO 5817 D", "J-2,W-08,10,ISO 5817 B")
    flaws = [found(Kind.LACK_OF_FUSION, 15), found(Kind.LACK_OF_FUSION, 15, 40)]
    film = records.film("J-1_a.jpg", *flaws, pixel=None)
    assert (records.advice(film), records.row(film).no_advice) == ([None, None], "no scale")
    records.review(film, "set_scale", 0.05)
    assert (records.advice(film), records.row(film).seam_length_mm) == ([EXCEEDS, EXCEEDS], 400)
    records.review(film, "dismiss", 2)
    assert records.advice(film) == [WITHIN, None]
    records.review(film, "set_joint", "J-2")
    assert (records.advice(film), records.row(film).welders) == ([EXCEEDS, None], ("W-08",))
    records.review(film, "confirm", 1, Kind.UNDERCUT)
    records.review(film, "draw", Kind.CRACK, Box(5000, 200, 200, 10))

    for _ in ("before", "after"):
        assert [
            (row.kind, row.machine_kind, row.iso_6520, row.review, row.advice) for row in records.indications(film)
        ] == [
            (Kind.UNDERCUT, Kind.LACK_OF_FUSION, "501", "confirmed", Advice.NEEDS_PERSON),
            (Kind.LACK_OF_FUSION, Kind.LACK_OF_FUSION, "401", "dismissed", None),
            (Kind.CRACK, None, "100", "confirmed", EXCEEDS),
        ]
        records.inspect(film, *flaws, pixel=None)


def test_logs_add_up_and_a_bad_one_changes_nothing(records):
    film = records.film("J-1-2_a.jpg")
    records.log(HEAD, "J-1,W-07,10,B31.1", "J-9,W-07,10,")
    assert (records.row(film).joint, records.row(film).no_advice) == ("J-1", "no table for B31.1")
    before = read(records, logged_welds)
    with pytest.raises(InputError, match=r"log\.csv was not imported: row 3"):
        records.log(HEAD, "J-5,W-01,8,", "J-6,W-01,eight,")
    assert read(records, logged_welds) == before

    changes = records.log("Joint,Welder", "J-1R1,W-20", "J-1-2,W-30", name="week2.csv").changes
    assert (changes.added, changes.changed, changes.removed) == (1, 1, 0)
    (history,) = read(records, joint_history, "j1")
    assert (history.weld.welders, history.weld.repairs, history.weld.thickness_mm) == (("W-07",), {"R1": ("W-20",)}, 10)
    assert records.row(film).unmatched == "it fits several joints: J-1, J-1-2"

    forget_log(records.database, records.settings.data / "week2.csv")
    assert read(records, logged_welds) == before
    assert [weld.joint for weld in read(records, welds_without_films)] == ["J-9"]


def test_why_a_film_is_unmatched_is_worded_from_its_code(records):
    film = records.film("IMG_1.jpg")
    with records.database.begin() as connection:
        connection.execute(assessments.update().values(unmatched="an earlier wording"))
    assert records.row(film).unmatched == "its name starts with no logged joint"


def test_why_a_file_has_no_result_is_worded_from_its_code(records):
    film = records.seen("a.jpg")
    with records.database.begin() as connection:
        close_uncopied(connection, film, FileState.FAILED, Why.SHORT_READ(count=3, size=9), NOON)
        connection.execute(films.update().values(reason="an earlier wording"))
    told = records.row(film).reason, read(records, latest_failures, 1)[0].reason
    assert told == ("the share gave 3 of its 9 bytes",) * 2


def test_films_that_arrive_during_an_import_are_joined(records):
    with ThreadPoolExecutor(2) as pool:
        arrivals = pool.submit(lambda: [records.film(f"J-{number}.jpg") for number in range(12)])
        pool.submit(records.log, HEAD, *(f"J-{number},W-07,10," for number in range(12))).result()
    assert {records.row(film).welders for film in arrivals.result()} == {("W-07",)}


def test_a_joint_s_films_come_in_the_order_of_its_repairs(sqlite_records):
    records = sqlite_records
    records.log("Line,Joint", "L-1,J-1", "L-2,J-1", "L-2,J-2")
    names = ["J-1_a", "J-1_b", "J-1_RS_a", "J-1R1_a", "J-1R1RS_a", "J-1R2_a", "J-1RW_a"]
    ids = [records.film(f"L-1/{name}.jpg", hours=hour) for name, hour in zip(names, (5, 6, 4, 3, 9, 1, 0), strict=True)]
    copy = records.seen("L-2/J-2.jpg", state="duplicate")
    with records.database.begin() as connection:
        assess_film(connection, copy)
    first, second = read(records, joint_history, "J-1")
    assert ([film.id for film in first.films], second.line, second.films) == (ids, "L-2", [])
    assert [film.is_repair for film in first.films] == [False] * 3 + [True] * 4
    assert [weld.label for weld in read(records, welds_without_films)] == ["L-2 J-1", "L-2 J-2"]


def test_tags_stand_in_for_a_log(sqlite_records):
    watcher(sqlite_records, acceptance_code="api 1104")
    tags = FilmTags(component_id="FW-3", welders=("W-07",), thickness_mm=8)
    film = sqlite_records.film("scan.dcm", found(Kind.PORE, 2.5), tags=tags)
    row = sqlite_records.row(film)
    assert (row.joint, row.welders, row.code, row.advice) == ("FW-3", ("W-07",), "API 1104", EXCEEDS)
    with pytest.raises(SettingsError, match=r"acceptance_code.*choose from"):
        watcher(sqlite_records, acceptance_code="ISO 5817")


def test_a_watched_log_is_read_again_once_it_holds_still(sqlite_records, tmp_path):
    records, log = sqlite_records, tmp_path / "share" / "welds.csv"
    log.parent.mkdir()
    film, other = records.film("J-1.jpg"), records.film("J-2.jpg")
    watching = watcher(records, weld_logs=(log,))
    assert "cannot be read" in watching.poll(None)[str(log)]
    changed = select(assessments.c.changed_at).where(assessments.c.film_id == other)
    untouched = read(records, lambda connection: connection.scalar(changed))

    log.write_text(f"{HEAD}\nJ-1,W-07,10,")
    watching.poll()
    assert records.row(film).welders == ()
    assert (watching.poll(), records.row(film).welders) == ({}, ("W-07",))

    away = log.parent.rename(tmp_path / "unmounted")
    assert "cannot be read" in watching.poll(None)[str(log)]
    away.rename(log.parent)
    assert watching.poll(None) == {}

    log.write_text(f"{HEAD}\nJ-1,W-08,ten,")
    assert "row 2" in watching.poll(None)[str(log)] == watching.poll()[str(log)]
    assert records.row(film).welders == ("W-07",)
    log.write_text(f"{HEAD}\nJ-1,W-08,10,")
    assert (watching.poll(None), records.row(film).welders) == ({}, ("W-08",))
    assert read(records, lambda connection: connection.scalar(changed)) == untouched


def test_edited_tables_and_patterns_reach_old_films(sqlite_records, tmp_path):
    records, tables = sqlite_records, tmp_path / "tables"
    tables.mkdir()
    film = records.film("x_J-1.jpg", found(Kind.PORE, 1.5))
    other = records.film("J-1/y.jpg", source="/scanner")
    scanner = Share(path="/scanner", name_patterns=("{joint}/*",))
    watching = watcher(records, acceptance_tables=tables, name_patterns=("x_{joint}",), shares=(scanner,))
    records.log(HEAD, "J-1,W-07,10,ISO 5817 B")
    assert (records.advice(film), records.row(film).code_verified, records.row(other).joint) == ([WITHIN], False, "J-1")

    table = (SHIPPED_TABLES / "iso-5817-b.toml").read_text().replace('by = ""', 'by = "level3"')
    (tables / "b.toml").write_text(table.replace("limit_t = 0.2", "limit_t = 0.1"))
    assert (watching.poll(), records.advice(film), records.row(film).code_verified) == ({}, [EXCEEDS], True)
    (tables / "b.toml").write_text("name =")
    assert "b.toml" in watching.poll()[str(tables)]
    assert records.advice(film) == [EXCEEDS]


def test_a_restart_keeps_the_tables_in_force_while_their_folder_is_out_of_reach(sqlite_records, tmp_path):
    records, tables = sqlite_records, tmp_path / "tables"
    with pytest.raises(SettingsError, match="acceptance_tables"):
        watcher(records, acceptance_tables=tables)
    watcher(records)
    tables.mkdir()
    (tables / "own.toml").write_text(
        'name = "Own"\nversion = "1"\n[[rule]]\nname = "Pore"\nflaws = ["pore"]\nmeasure = "diameter"\nlimit = 1'
    )
    watcher(records, acceptance_tables=tables, acceptance_code="Own")

    away = tables.rename(tmp_path / "unmounted")
    restarted = watcher(records, acceptance_tables=tables, acceptance_code="Own")
    assert list(restarted.poll()) == [str(tables)]
    assert records.advice(records.film("a.dcm", found(Kind.PORE, 2), tags=FilmTags(thickness_mm=8))) == [EXCEEDS]
    away.rename(tables)
    assert restarted.poll() == {}


def test_a_persons_scale_decides_which_lone_pores_count(sqlite_records):
    records = sqlite_records
    watcher(records, relevant_pore_mm=1.0)
    cluster = found(Kind.PORE, 5, 200, iso_6520=ISO_PORE_CLUSTER, largest_pore_px=4)
    small = records.film("a.jpg", found(Kind.PORE, 0.5, relevant=False))
    large = records.film("b.jpg", found(Kind.PORE, 1.5), cluster)
    for scale, status in ((0.09, "clear"), (0.1, "suspect"), (None, "clear")):
        records.review(small, "set_scale", scale)
        assert records.row(small).status == status
    records.review(large, "set_scale", 0.02)
    assert [row.relevant for row in records.indications(large)] == [False, True]


@pytest.mark.parametrize(
    ("change", "value", "reopened"), [("set_scale", 0.04, False), ("set_scale", 0.2, True), ("set_joint", "J-2", True)]
)
def test_a_new_basis_that_makes_things_worse_reopens_an_accepted_film(sqlite_records, change, value, reopened):
    records = sqlite_records
    records.log(HEAD, "J-1,W-07,10,ISO 5817 B", "J-2,W-07,4,ISO 5817 B")
    film = records.film("J-1.jpg", found(Kind.PORE, 1.5))
    records.review(film, "confirm", 1)
    records.review(film, "dispose", Disposition.ACCEPT, "sound")
    records.review(film, change, value)
    assert read(records, lane_of, film, 0) == ("suspect" if reopened else None)


def test_a_flaw_with_no_scale_keeps_its_film_from_being_within_limits(sqlite_records):
    records = sqlite_records
    records.log(HEAD, "J-1,W-07,10,ISO 5817 B")
    film = records.film("J-1.tif", found(Kind.PORE, 1.5), found(Kind.SLAG, 40, page=2, mm_per_px=None))
    assert (records.advice(film), records.row(film).advice) == ([WITHIN, None], Advice.NEEDS_PERSON)


def test_a_log_that_has_moved_has_no_more_say_under_its_old_name(records, tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text(f"{HEAD}\nJ-1,W-07,10,\nJ-2,W-07,10,\nJ-3,W-07,10,")
    records.log(HEAD, "J-9,W-09,9,", name="by-hand.csv")
    film = records.film("J-1.jpg")
    watcher(records, weld_logs=(old,)).poll(None)
    moved = watcher(records, weld_logs=(new,))
    assert (list(moved.poll(None)), records.row(film).thickness_mm) == ([str(new)], 10)

    new.write_text("Line,Joint,Welder\nL-1,J-1,W-08\nL-1,J-2,W-08")
    moved.poll(None)
    assert (records.row(film).welders, records.row(film).thickness_mm) == (("W-08",), None)
    assert [weld.label for weld in read(records, logged_welds)] == ["J-9", "L-1 J-1", "L-1 J-2"]

    watcher(records, weld_logs=(old,)).poll(None)
    assert (records.row(film).welders, records.row(film).thickness_mm) == (("W-07",), 10)


def test_last_year_s_log_keeps_only_the_joints_that_this_year_s_lacks(sqlite_records, tmp_path):
    records, link = sqlite_records, tmp_path / "current.csv"
    for year, rows in (("2025", "J-1,W-07,10,\nJ-2,W-07,10,\nJ-3,W-07,10,"), ("2026", "J-3,W-08,,\nJ-4,W-08,8,")):
        (tmp_path / year).write_text(f"{HEAD}\n{rows}")
        link.unlink(missing_ok=True)
        link.symlink_to(tmp_path / year)
        watcher(records, weld_logs=(link,)).poll(None)
    assert [weld.thickness_mm for weld in read(records, logged_welds)] == [10, 10, None, 8]


def test_a_repair_in_this_year_s_log_leaves_last_year_s_weld_standing(sqlite_records, tmp_path):
    film = sqlite_records.film("J-1R1.jpg", found(Kind.SLAG, 40))
    for year, row in (("2025", "J-1,W-07,10,ISO 5817 B"), ("2026", "J-1R1,W-08,,")):
        (tmp_path / year).write_text(f"{HEAD}\n{row}")
        watcher(sqlite_records, weld_logs=(tmp_path / year,)).poll(None)
    assert (sqlite_records.row(film).welders, sqlite_records.advice(film)) == (("W-08",), [EXCEEDS])
    assert [weld.welders for weld in read(sqlite_records, logged_welds)] == [("W-07",)]


def test_logs_that_the_settings_name_together_add_up(sqlite_records, tmp_path):
    logs = tmp_path / "welders.csv", tmp_path / "walls.csv"
    logs[0].write_text("Joint,Welder\nJ-1,W-07")
    logs[1].write_text("Joint,Thickness\nJ-1,10")
    watcher(sqlite_records, weld_logs=logs).poll(None)
    assert [(weld.welders, weld.thickness_mm) for weld in read(sqlite_records, logged_welds)] == [(("W-07",), 10)]
