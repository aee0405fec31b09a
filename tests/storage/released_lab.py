"""Run with version 0.1.0 on the path: makes an installation and its backup, and prints what that version reads there.

Arguments: a folder, and a PostgreSQL URL or nothing.
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import text
from weldwatch.acceptance.codes import SHIPPED_TABLES
from weldwatch.store.backup import back_up
from weldwatch.store.history.records import film_record, indication_record
from weldwatch.store.model_shelf import ModelShelf
from weldwatch.store.reviews.queue import list_queue
from weldwatch.store.reviews.trail import list_decisions

import weldwatch
from support.review_lab import PASSWORD, Lab, flag
from weldwatch.api import History
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, Kind, Status
from weldwatch.models.manifest import read_model
from weldwatch.reports.publishing import Publisher
from weldwatch.reports.subject import Subject
from weldwatch.store.database import open_database
from weldwatch.store.tables import metadata
from weldwatch.store.welds import import_log

folder = Path(sys.argv[1])
settings = load_settings(data=folder / "data", database_url=sys.argv[2] or None, acceptance_tables=SHIPPED_TABLES)
lab = Lab(settings, open_database(settings))


def log(*codes):
    rows = (f"J-{number},W-0{number},10,{code}" for number, code in enumerate(codes, 1))
    (folder / "log.csv").write_text("\n".join(["Joint,Welder,Thickness,Code", *rows]))
    import_log(lab.database, folder / "log.csv", settings)


def accepted(name, *flags, **options):
    film = lab.add_film(*flags, name=name, **options)
    for number in range(1, len(flags) + 1):
        lab.decide(film, "confirm", number)
    lab.decide(film, "dispose", Disposition.ACCEPT, "read on the original")
    return film


log("ISO 5817 B", "ASME VIII", "ISO 5817 C", "ISO 5817 C", "ISO 5817 C", "ISO 5817 C", "ISO 5817 D")
repaired = lab.add_film(flag("crack"), flag("pore", 400), flag("pore", 700), name="J-1.png")
lab.decide(repaired, "confirm", 1)
lab.decide(repaired, "dismiss", 2, "dust")
lab.decide(repaired, "confirm", 3, Kind.SLAG, by="inspector2")
lab.decide(repaired, "draw", Kind.UNDERCUT, Box(1000, 330, 80, 20))
lab.decide(repaired, "dispose", Disposition.REPAIR)
lab.inspect(repaired, flag("crack"), flag("pore", 400))
accepted("J-2_over-its-limit.png", flag("slag"))
accepted("blurred-but-accepted.png", status=Status.NOT_EVALUABLE)
accepted("J-3_reopened-by-the-log.png", flag("slag"))
lab.decide(accepted("reopened-by-a-crack.png"), "draw", Kind.CRACK, Box(500, 330, 80, 10))
lab.add_film(name="blurred.png", status=Status.NOT_EVALUABLE)
lab.add_film(flag("undercut"), name="J-4.png")
lab.add_film(flag("slag") | {"first_kind": Kind.SLAG, "second_kind": Kind.LACK_OF_FUSION}, name="J-7_a.png")
lab.add_film(flag("slag"), name="J-6.png")
renamed = lab.add_film(flag("lack_of_fusion"), name="IMG_0001.png")
lab.decide(renamed, "set_joint", "J-7")
lab.decide(renamed, "set_scale", 0.05)
log("ISO 5817 B", "ASME VIII", "ASME VIII", "ISO 5817 C", "ISO 5817 C", "ISO 5817 C", "ISO 5817 D")

lab.add_user("inspector1", "inspector")
token = lab.secret("mes", "viewer")
now = datetime.now(UTC)
report = Publisher(lab.database, settings).publish_next(Subject.batch(range(1, 11), now, settings.calendar), now)
model, shelf = read_model(None), ModelShelf(settings.archive_folder)
with shelf.draft_of(Path(weldwatch.__file__).with_name("models") / "shipped") as draft:
    shelf.record(shelf.keep(draft, model.stamp, last="manifest.json"), model.stamp, "chosen before the upgrade")
back_up(settings, folder / "backup")

with History(settings) as history, lab.database.connect() as connection:
    told = {
        "code": weldwatch.__file__,
        "films": [film_record(row, UTC) for row in history.films()],
        "indications": [indication_record(row, UTC) for row in history.indications()],
        "decisions": [[each.summary, vars(each)] for each in list_decisions(connection)],
        "queue": [entry.film_id for entry in list_queue(connection, 0, limit=99)],
        "view": [dict(row) for row in connection.execute(text("SELECT * FROM v_films ORDER BY film_id")).mappings()],
        "rows": {name: connection.scalar(text(f"SELECT COUNT(*) FROM {name}")) for name in metadata.tables},
        "worsened": connection.scalar(text("SELECT COUNT(worsened_at) FROM assessments")),
        "token": token,
        "password": PASSWORD,
        "report": report.name,
        "model": model.stamp.sha256,
    }
print(json.dumps(told, default=str))
