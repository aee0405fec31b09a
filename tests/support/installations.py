"""An installation with rows in every table, made from the declared schema so that new tables join in."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import JSON, BigInteger, Boolean, Float, Integer, LargeBinary, insert, null, select, update

from weldwatch.archive.films import Archive
from weldwatch.assessment.quality import Quality
from weldwatch.cli import main
from weldwatch.store.database import opened
from weldwatch.store.tables import metadata
from weldwatch.store.tables.base import Typed, UtcTime
from weldwatch.store.tables.joints import examination_reports
from weldwatch.store.tables.ledger import films

ROWS = (1, 2, 5)


def fill(settings):
    """Returns the SHA-256 of each archived film."""
    archive = Archive(settings.archive_folder)
    digests = [archive.keep([b"film %d" % number], 6) for number in ROWS]
    (settings.reports_folder / "2026").mkdir(parents=True)
    (settings.reports_folder / "2026" / "night.html").write_text("<p>simulated</p>")
    with opened(settings) as database, database.begin() as connection:
        for table in metadata.sorted_tables:
            for number in ROWS:
                connection.execute(insert(table), {each.key: _value(each, number) for each in table.c})
        for number, digest in zip(ROWS, digests, strict=True):
            connection.execute(update(films).where(films.c.id == number).values(state="inspected", sha256=digest))
        connection.execute(update(films).values(pruned_at=None, part_of=None, duplicate_of=ROWS[-1]))
        connection.execute(
            update(examination_reports).values(html_sha256=archive.keep_document(b"signed"), pdf_sha256=None)
        )
    return digests


def contents(settings):
    """Every value of every row, whether it is NULL, and every file."""
    with opened(settings, create=False) as database, database.connect() as connection:
        rows = {
            table.name: connection.execute(
                select(table, *(each.is_(None) for each in table.c)).order_by(*table.primary_key)
            ).all()
            for table in metadata.sorted_tables
        }
    folders = (settings.archive_folder, settings.reports_folder)
    return rows | {
        str(file.relative_to(folder)): file.read_bytes()
        for folder in folders
        for file in folder.rglob("*")
        if file.is_file()
    }


def command_line(monkeypatch, capsys):
    """Returns a function from arguments to the exit code, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["weldwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run


def _value(column, number):
    if column.nullable and number == ROWS[1]:
        return null() if isinstance(column.type, JSON) else None
    if column.foreign_keys:
        return _value(next(iter(column.foreign_keys)).column, number)
    moment = datetime(2026, 10, 25, 0, 30, number, 123456, UTC)
    match column.type:
        case UtcTime():
            return moment
        case Typed():
            return Quality(wire="W11", density=number / 3) if column.type.kind() is Quality else None
        case JSON():
            return {"Naht": ["Süd", number, 0.1]} if number == ROWS[0] else None
        case Boolean():
            return number == ROWS[0]
        case BigInteger() | Integer():
            return number
        case Float():
            return number / 3
        case LargeBinary():
            return bytes([0, number])
    return f"ü'{number}" if column.type.python_type is str else moment.date()
