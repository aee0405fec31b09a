"""A filmed weld outlives its row in the log, and a change to a reviewed weld leaves a trace."""

from support.weld_records import found
from weldwatch.domain import Disposition, Kind
from weldwatch.history import logged_welds
from weldwatch.records.watcher import LogAndTableWatcher
from weldwatch.records.weld_logs import forget_log
from weldwatch.store.reviews import list_decisions

HEAD = "Joint,Welder,Thickness,Code"


def logged(records):
    with records.database.connect() as connection:
        return {weld.label: weld for weld in logged_welds(connection)}


def changes(records, film):
    with records.database.connect() as connection:
        return list_decisions(connection, film_id=film, by="weld log")[::-1]


def watch(records, path, *lines):
    path.write_text("\n".join(lines))
    assert (
        LogAndTableWatcher(records.database, records.settings.model_copy(update={"weld_logs": (path,)})).poll(None)
        == {}
    )


def test_next_week_s_log_over_the_watched_file_drops_only_unfilmed_welds(records, tmp_path):
    path = tmp_path / "log.csv"
    watch(records, path, HEAD, *(f"J-{number},W-07,10,ISO 5817 B" for number in (1, 2, 3, 4)))
    cracked, named = records.film("J-1.jpg", found(Kind.CRACK, 9)), records.film("IMG_1.jpg")
    records.review(named, "set_joint", "J-2")
    waiting = records.seen("J-3.jpg")
    for number in (5, 6):
        watch(records, path, HEAD, f"J-{number},W-08,12,")
        assert list(logged(records)) == ["J-1", "J-2", "J-3", f"J-{number}"]
    records.inspect(waiting)
    assert {records.row(film).welders for film in (cracked, named, waiting)} == {("W-07",)}
    assert (records.advice(cracked), changes(records, named)) == (["exceeds"], [])

    watch(records, path, HEAD, "J-1,W-09,,")
    assert (records.row(cracked).welders, records.row(cracked).thickness_mm) == (("W-09",), None)
    forget_log(records.database, path)
    assert logged(records) == {}


def test_a_weld_and_its_filmed_repairs_stay_whichever_rows_leave(sqlite_records):
    records = sqlite_records
    records.log(HEAD, "J-1,W-07,10,", "J-1R1,W-20,,", "J-1R3,W-99,,")
    films = [records.film(f"{name}.jpg") for name in ("J-1", "J-1R1")]
    for row in ("J-1,W-07,10,", "J-1R2,W-30,,", "J-2,W-08,10,"):
        records.log(HEAD, row)
        assert [records.row(film).welders for film in films] == [("W-07",), ("W-20",)]
        assert "R3" not in logged(records)["J-1"].repairs


def test_each_of_two_logs_keeps_its_part_and_any_row_wins_over_what_is_kept(sqlite_records):
    records = sqlite_records
    records.log("Joint,Welder", "J-1,W-07", name="welders.csv")
    records.log("Joint,Thickness", "J-1,10", name="walls.csv")
    film = records.film("J-1.jpg")
    records.log("Joint,Welder", "J-1,W-08", name="corrections.csv")
    records.log("Joint,Thickness", "J-2,12", name="walls.csv")
    records.log("Joint,Welder", "J-2,W-01", name="welders.csv")
    assert (records.row(film).welders, records.row(film).thickness_mm) == (("W-08",), 10)


def test_a_log_that_moves_on_under_a_new_name_keeps_its_filmed_welds(sqlite_records, tmp_path):
    records = sqlite_records
    watch(records, tmp_path / "week1.csv", HEAD, *(f"J-{number},W-07,10," for number in range(1, 6)))
    film = records.film("J-1.jpg")
    watch(records, tmp_path / "week2.csv", HEAD, *(f"J-{number},W-07,10," for number in range(3, 7)))
    assert (list(logged(records)), records.row(film).welders) == (["J-1", "J-3", "J-4", "J-5", "J-6"], ("W-07",))


def test_a_corrected_line_leaves_no_twin_but_another_line_s_joint_is_another_weld(sqlite_records):
    records, head = sqlite_records, "Line,Joint,Welder,Date"
    records.log("Joint,Welder,Date", "J-1,W-07,2026-03-02")
    film = records.film("J-1.jpg")
    for line in ("L-1", "L-100"):
        records.log(head, f"{line},J-1,W-07,2026-03-02")
        assert (list(logged(records)), records.row(film).line) == ([f"{line} J-1"], line)
    filed = records.film("L-100/J-1.jpg")
    records.log(head, "L-200,J-1,W-08,2026-03-09")
    assert records.row(filed).welders == ("W-07",)
    assert records.row(film).unmatched == "it fits several joints: L-100 J-1, L-200 J-1"


def test_a_change_to_a_reviewed_weld_is_in_the_audit_trail(records):
    rejected, accepted, unread = (records.film(f"J-{number}.jpg") for number in (1, 2, 3))
    records.review(rejected, "dispose", Disposition.REPAIR, "arc strike")
    records.review(accepted, "dispose", Disposition.ACCEPT, "sound")
    for row in ("W-07,10,API 1104,", "W-07,10,API Std 1104,SMAW", "W-12,12.7,ISO 5817 B,SMAW"):
        records.log(f"{HEAD},Process", *(f"J-{number},{row}" for number in (1, 2, 3)))
    assert [len(changes(records, film)) for film in (rejected, accepted, unread)] == [2, 1, 0]
    last = changes(records, rejected)[-1]
    assert last.summary == (
        "Changed the welders from W-07 to W-12; the thickness from 10 mm to 12.7 mm; "
        "the code from API 1104 to ISO 5817 B"
    )
    assert last.reason.endswith("log.csv")

    forget_log(records.database, records.settings.data / "log.csv")
    assert ("welders", "W-12", None) in changes(records, rejected)[-1].changes
    records.inspect(rejected)
    assert records.row(rejected).disposition is Disposition.REPAIR
