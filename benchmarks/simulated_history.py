"""A large simulated history for timing queries, reports and pages. It has records, but no pictures.

One line of about 1,000 films goes through the real recording and review code. The database then copies
it, once for each further line, each copy later in time.
"""

import csv
import hashlib
import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
from filelock import FileLock
from sqlalchemy import Connection, func, insert, literal, make_url, select, text

from weldwatch.config import Settings, load_settings
from weldwatch.domain import (
    Box,
    Disposition,
    Indication,
    Inspection,
    Kind,
    ModelStamp,
    Page,
    Scale,
    ScaleSource,
    Shape,
    Status,
    Verdict,
)
from weldwatch.reasons import Why
from weldwatch.records.decisions import Review
from weldwatch.records.simulated import add_simulated_film
from weldwatch.records.weld_logs import import_log
from weldwatch.resources import resource_folder
from weldwatch.store.database import opened
from weldwatch.store.joints import fill_joints
from weldwatch.store.tables import metadata
from weldwatch.store.tables.base import UtcTime

LAST_FILM = datetime(2026, 12, 31, 5, 0, tzinfo=UTC)
BETWEEN_FILMS = timedelta(days=730) / 200_000
INDICATIONS_PER_FILM = 5
FILMS_PER_LINE = 1000
FILMS_PER_JOINT = 3
WELDERS = [f"W-{number:02}" for number in range(1, 41)]

_FIRST_LINE = 100
_SCALE = Scale(mm_per_px=0.05, source=ScaleSource.SETTINGS)
_MODEL = ModelStamp(name="simulated", sha256="0" * 64, thresholds={"crack": 0.5})
_KIND_WEIGHTS = {
    Kind.CRACK: 1,
    Kind.LACK_OF_FUSION: 2,
    Kind.LACK_OF_PENETRATION: 3,
    Kind.SLAG: 8,
    Kind.UNDERCUT: 2,
    Kind.BURN_THROUGH: 0.3,
    Kind.OTHER: 1,
    Kind.UNDERFILL: 0.3,
    Kind.ROOT_CONCAVITY: 1,
    Kind.TUNGSTEN: 1,
    Kind.PORE: 80,
}
_COPIED = (
    *("films", "inspections", "indications", "assessments", "findings", "film_welders"),
    *("decisions", "verdicts", "film_reviews"),
)


@contextmanager
def simulated_history(
    films: int = 200_000, server: str | None = None, keep: Path | None = None, seed: int = 0
) -> Iterator[Settings]:
    """Settings for a history on SQLite, or in a database of its own on the PostgreSQL `server`.

    Above 1,000, `films` is rounded to whole thousands. With `keep`, the history stays, and is used again
    until the schema or this file changes.
    """
    sources = [Path(__file__), *sorted((resource_folder("migrations") / "versions").glob("*.py"))]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
    with ExitStack() as cleanup:
        root = keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        place = hashlib.sha256(bytes(root.resolve())).hexdigest()[:8]
        name = f"simulated_{'postgresql' if server else 'sqlite'}_{films}_{seed}_{place}"
        url = server and make_url(server).set(database=name).render_as_string(hide_password=False)
        settings = load_settings(data=root / name, database_url=url, time_zone="UTC")
        if server and not keep:
            cleanup.callback(_on_server, server, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{name}.lock"):
            built = settings.data / f"built-{version}"
            if not built.exists():
                shutil.rmtree(settings.data, ignore_errors=True)
                if server:
                    _on_server(server, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)", f"CREATE DATABASE {name}")
                _build(settings, films, random.Random(seed))
                built.touch()
        yield settings


def _on_server(server: str, *statements: str) -> None:
    with psycopg.connect(server, autocommit=True) as admin:
        for statement in statements:
            admin.execute(statement)


def _build(settings: Settings, films: int, dice: random.Random) -> None:
    per_line = min(films, FILMS_PER_LINE)
    lines = round(films / per_line)
    with opened(settings) as database:
        import_log(database, _write_log(settings.data, lines, per_line, dice), settings)
        with database.begin() as connection:
            _record_line(connection, per_line, LAST_FILM - (lines * per_line - 1) * BETWEEN_FILMS, dice)
            _copy_line(connection, lines, per_line * BETWEEN_FILMS)
            for name in ("joints", "joint_welders"):
                connection.execute(metadata.tables[name].delete())
            fill_joints(connection)
        if database.dialect.name == "postgresql":
            # A server's autovacuum would have done this long before it held so many rows.
            _on_server(settings.database_url.get_secret_value(), "VACUUM ANALYZE")


def _write_log(folder: Path, lines: int, per_line: int, dice: random.Random) -> Path:
    codes = ("ISO 5817 B", "ISO 5817 C", "ASME VIII", "API 1104")
    joints = [
        (f"J-{joint}", *dice.sample(WELDERS, 2), dice.choice((6, 8, 12.7, 20)), '12"', dice.choice(codes))
        for joint in range(1, per_line // FILMS_PER_JOINT + 3)
    ]
    path = folder / "simulated-weld-log.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("Line", "Joint", "Root welder", "Cap welder", "Thickness", "Diameter", "Code"))
        writer.writerows((f"L-{_FIRST_LINE + line}", *joint) for line in range(lines) for joint in joints)
    return path


def _record_line(connection: Connection, count: int, start: datetime, dice: random.Random) -> None:
    flawed = dice.sample(range(count), max(1, count * 6 // 10))
    owners = dice.choices(flawed, [dice.expovariate(1) for _ in flawed], k=count * INDICATIONS_PER_FILM)
    for index in range(count):
        joint, segment = divmod(index, FILMS_PER_JOINT)
        name = f"J-{joint + 1}{dice.choices(('', 'R1', 'RS'), (94, 4, 2))[0]}_{'abc'[segment]}"
        path = f"L-{_FIRST_LINE}/{name if dice.random() > 0.02 else f'IMG_{index:04}'}.jpg"
        at = start + index * BETWEEN_FILMS
        inspection = _inspection(owners.count(index), dice)
        film_id = add_simulated_film(connection, path, inspection, at)
        if inspection.status is Status.SUSPECT and dice.random() < 0.6:
            _review(Review(connection, film_id, by="inspector1", at=at), inspection, dice)
    assessments = metadata.tables["assessments"]
    connection.execute(assessments.update().values(changed_at=assessments.c.digitized_at, worsened_at=None))


def _inspection(count: int, dice: random.Random) -> Inspection:
    kinds = sorted(dice.choices(list(_KIND_WEIGHTS), list(_KIND_WEIGHTS.values()), k=count), key=lambda k: k.rank)
    found = tuple(_indication(number, kind, dice) for number, kind in enumerate(kinds, 1))
    status, reasons = Status.SUSPECT if any(each.relevant for each in found) else Status.CLEAR, ()
    if not found and dice.random() < 0.05:
        status, reasons = Status.NOT_EVALUABLE, (Why.BLURRED(),)
    page = Page(width=9280, height=6944, status=status, reasons=reasons, scale=_SCALE, seam_length_px=8000)
    return Inspection(status=status, reasons=reasons, pages=(page,), indications=found, model=_MODEL)


def _indication(number: int, kind: Kind, dice: random.Random) -> Indication:
    is_pore = kind.is_minor_when_small
    length = dice.lognormvariate(2.7, 0.6) if is_pore else min(dice.lognormvariate(5, 0.8), 1500)
    width = length if is_pore else dice.uniform(6, 30)
    x, y = dice.randrange(600, 7000), dice.randrange(3300, 3600)
    box = Box(x, y, round(length) + 1, round(width) + 1)
    outline = tuple((x + dice.randrange(box.width), y + dice.randrange(box.height)) for _ in range(12))
    return Indication(
        number=number,
        kind=kind,
        iso_6520=kind.iso_6520,
        confidence=round(dice.uniform(0.5, 0.999), 3),
        relevant=not is_pore or length * _SCALE.mm_per_px >= 0.8,
        box=box,
        outlines=(outline,),
        length_px=length,
        width_px=width,
        area_px=0.7 * length * width,
        largest_pore_px=length if is_pore else None,
        along_px=x - 600,
        across_px=y - 3450,
        mm_per_px=_SCALE.mm_per_px,
        shape=Shape(**{name: round(dice.random(), 3) for name in Shape.__annotations__}),
    )


def _review(review: Review, inspection: Inspection, dice: random.Random) -> None:
    numbers = [each.number for each in inspection.indications]
    is_real = dice.random() < 0.4
    confirmed, dismissed = (numbers[:2], numbers[2:]) if is_real else ([], numbers)
    for chosen, verdict in ((confirmed, Verdict.CONFIRMED), (dismissed, Verdict.DISMISSED)):
        if chosen:
            review.judge(chosen, verdict, None)
    if is_real and dice.random() < 0.3:
        review.dispose(Disposition.REPAIR, "simulated")
    else:
        review.dispose(Disposition.ACCEPT, "simulated", concession="simulated")


def _copy_line(connection: Connection, lines: int, span: timedelta) -> None:
    tables = [metadata.tables[name] for name in _COPIED]
    last = {table: connection.scalar(select(func.max(table.c.id))) or 0 for table in tables if "id" in table.c}
    is_sqlite = connection.dialect.name == "sqlite"

    def copied(column, copy):
        owner = next((key.column.table for key in column.foreign_keys), None)
        owner = {"id": column.table, "inspection_id": metadata.tables["inspections"]}.get(column.name, owner)
        if owner in last:
            return column + copy * last[owner]
        if isinstance(column.type, UtcTime) and is_sqlite:
            later = func.datetime(func.substr(column, 1, 19), f"+{round((copy * span).total_seconds())} seconds")
            return later.concat(func.substr(column, 20))
        if isinstance(column.type, UtcTime):
            return column.op("+")(literal(copy * span))
        if column.name in ("path", "relative_path", "search_name", "line", "line_key"):
            renamed = func.replace(column, f"L-{_FIRST_LINE}", f"L-{_FIRST_LINE + copy}")
            return func.replace(renamed, f"l-{_FIRST_LINE}", f"l-{_FIRST_LINE + copy}")
        if column.name == "sha256":
            return literal(f"{copy:08x}").concat(func.substr(column, 9))
        return column

    for copy in range(1, lines):
        for table in tables:
            key = table.c.id if table in last else next(iter(table.primary_key))
            first_line = key <= last[table if table in last else next(iter(key.foreign_keys)).column.table]
            rows = select(*(copied(column, copy) for column in table.c)).where(first_line).order_by(key)
            connection.execute(insert(table).from_select(table.c.keys(), rows))
    for table in last if not is_sqlite else ():
        connection.execute(
            text(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), max(id)) FROM {table.name}")
        )
