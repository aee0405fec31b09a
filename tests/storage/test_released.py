"""What version 0.1.0 stored opens whole. Its own code, taken from the history, writes it."""

import json
import os
import subprocess
import sys
from datetime import UTC
from pathlib import Path

import cv2
import pytest
from sqlalchemy import text

from weldwatch.admin.backup import restore
from weldwatch.api import History
from weldwatch.archive.films import Archive
from weldwatch.archive.models import read_choice
from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource
from weldwatch.history.flat import film_record, indication_record
from weldwatch.models.manifest import read_model
from weldwatch.records.assessing import assess_stale
from weldwatch.records.rules import load_codes
from weldwatch.records.users import check_password, holder_of
from weldwatch.records.watcher import LogAndTableWatcher
from weldwatch.store.database import opened
from weldwatch.store.reports import list_reports
from weldwatch.store.review_queue import list_queue
from weldwatch.store.reviews import list_decisions
from weldwatch.store.users import Purpose

RELEASE = "fefa914"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder, parts = tmp_path_factory.mktemp("release"), ["daemon", "migrations", "templates", "tests/support"]
    git = ["git", "-C", Path(__file__).parents[2]]
    try:
        subprocess.run([*git, "cat-file", "-e", f"{RELEASE}^{{commit}}"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and the commit {RELEASE} in the history")
    subprocess.run(
        ["tar", "-x", "-C", folder], input=subprocess.check_output([*git, "archive", RELEASE, *parts]), check=True
    )
    return folder


def like(released, rows):
    """The rows as JSON, without the fields that the release did not have."""
    rows = json.loads(json.dumps(list(rows), default=str))
    return [{name: row[name] for name in released[0]} for row in rows]


def assert_all_is_there(settings, told):
    archive = Archive(settings.archive_folder)
    with History(settings) as history:
        films, indications = list(history.films()), list(history.indications())
    assert like(told["films"], (film_record(row, UTC) for row in films)) == told["films"]
    assert like(told["indications"], (indication_record(row, UTC) for row in indications)) == told["indications"]
    assert all(archive.is_intact(film.sha256) and archive.overlay(film.pictures_key) for film in films)
    assert all(archive.crop(*row.crop) for row in indications if not row.drawn)

    with opened(settings, create=False) as database, database.connect() as connection:
        trail, (summaries, decisions) = list_decisions(connection), zip(*told["decisions"], strict=True)
        assert (like(decisions, map(vars, trail)), [each.summary for each in trail]) == ([*decisions], [*summaries])
        assert [entry.film_id for entry in list_queue(connection, 0, limit=99)] == told["queue"]
        view = connection.execute(text("SELECT * FROM v_films ORDER BY film_id")).mappings()
        assert like(told["view"], map(dict, view)) == told["view"]
        assert {name: connection.scalar(text(f"SELECT COUNT(*) FROM {name}")) for name in told["rows"]} == told["rows"]
        assert connection.scalar(text("SELECT COUNT(worsened_at) FROM assessments")) == told["worsened"]
        assert holder_of(connection, told["token"], Purpose.TOKEN).name == "mes"
        assert check_password(connection, "inspector1", told["password"]).may_decide
        (report,) = list_reports(connection)
        assert (settings.reports_folder / report.path).is_file()
    assert read_model(read_choice(settings).applied_to(settings).model).stamp.sha256 == told["model"]


def test_a_data_folder_and_its_backup_open_whole(release, settings, tmp_path):
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    paths = os.pathsep.join(str(release / part) for part in ("daemon", "tests"))
    command = [sys.executable, Path(__file__).with_name("released_lab.py"), tmp_path, url]
    told = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))
    assert Path(told["code"]).is_relative_to(release)
    assert (len(told["films"]), len(told["queue"])) == (10, 7)
    assert {"blurred", "a film does not show its depth"} <= {
        *(film["reason"] for film in told["films"]),
        *(row["note"] for row in told["indications"]),
    }

    assert_all_is_there(settings, told)
    with opened(settings) as database:
        assert assess_stale(database) == 10
    assert_all_is_there(settings, told)

    with opened(settings) as database, database.begin() as connection:
        if url:
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    elsewhere = load_settings(data=tmp_path / "restored", database_url=url or None)
    assert restore(elsewhere, tmp_path / "backup").missing == []
    assert_all_is_there(elsewhere, told)


IMPORT_LOGS = """
import sys
from pathlib import Path
from weldwatch.config import load_settings
from weldwatch.store.database import opened
from weldwatch.store.welds import import_log

settings = load_settings(data=sys.argv[1], date_order="dmy")
with opened(settings) as database:
    for path in sys.argv[2:]:
        import_log(database, Path(path), settings)
"""


def test_the_logs_that_it_misread_are_read_again_in_their_order(release, tmp_path, caplog):
    def walls():
        with History(settings) as history:
            return [weld.thickness_mm for weld in history.welds()]

    inches = "Dimensions (in)\nJoint,Thickness,Date\n"
    texts = {
        "watched": f"{inches}J-1,2,\nJ-2,2,",
        "by-hand": f"{inches}J-3,1,03/04/2026",
        "correction": "Joint,Thickness\nJ-2,12",
        "edited": f"{inches}J-4,2,",
        "gone": f"{inches}J-5,2,",
    }
    for name, content in texts.items():
        (tmp_path / name).write_text(content)
    command = [sys.executable, "-c", IMPORT_LOGS, tmp_path / "data", *(tmp_path / name for name in texts)]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(release / "daemon")}, cwd=tmp_path, check=True)
    (tmp_path / "edited").write_text(f"{inches}J-4,3,")
    (tmp_path / "gone").unlink()
    settings = load_settings(data=tmp_path / "data", weld_logs=[tmp_path / "watched"])
    assert walls() == [2, 12, 1, 2, 2]

    with opened(settings) as database:
        assert LogAndTableWatcher(database, settings).poll(None) == {}
    assert walls() == [50.8, 12, 25.4, 2, 2]
    assert [name for name in texts if f"/{name} " in caplog.text] == ["edited", "gone"]


def test_its_acceptance_tables_load_as_a_labs_own(release):
    codes = load_codes(release / "daemon/weldwatch/acceptance/tables")
    assert [code.version for code in codes if code.name != "ASME B31.3"] == ["1"] * 5


def test_its_model_still_finds_a_crack(release, tmp_path):
    from weldwatch.inspection.inspector import Inspector
    from weldwatch.simulator import simulate_film

    film = simulate_film(2, [Kind.CRACK], 60)
    cv2.imwrite(str(tmp_path / "film.bmp"), film.pixels)
    inspector = Inspector(load_settings(model=release / "daemon/weldwatch/models/shipped"))
    hints = FilmHints(scale=Scale(mm_per_px=film.mm_per_px, source=ScaleSource.OPTION))
    assert any(each.kind.is_planar for each in inspector.inspect(tmp_path / "film.bmp", hints)[0].indications)
