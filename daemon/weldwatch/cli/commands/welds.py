import shutil
import sys
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.cli import tables
from weldwatch.cli.listing import Format, FormatOption, Listing, OutputOption, Record, printable, table_text
from weldwatch.cli.options import ConfigAsCallerOption, ConfigOption, DataOption, JsonOption
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.config import Settings

app = typer.Typer()
welds = typer.Typer(help="Weld logs, joints and acceptance tables.", no_args_is_help=True)
app.add_typer(welds, name="welds")

LogArgument = Annotated[
    Path, typer.Argument(metavar="FILE", readable=False, help="The weld log, as CSV, XLSX, XLS or ODS.")
]


@welds.command("import")
def import_(
    file: LogArgument,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING=FIELD", help="Read a column as a field, as in Naht=joint."),
    ] = None,
    date_order: Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read 03/04/2026.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a CSV file, such as cp1250.")] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Read a weld log, and join its films. If any row is bad, nothing changes."""
    from weldwatch.config import load_settings
    from weldwatch.records.weld_logs import import_read_log, read_log
    from weldwatch.store.database import opened
    from weldwatch.welds.log import first_few

    settings = load_settings(config, data=data, date_order=date_order, weld_log_encoding=encoding)
    settings = _with_columns(settings, column or [])
    log_file = read_log(file, settings)
    with opened(settings) as database:
        result = import_read_log(database, log_file, settings)
    log, changes = result.log, result.changes
    print(
        f"Welds: {len(log.welds)} (from rows: {log.rows}). "
        f"New: {changes.added}, changed: {changes.changed}, removed: {changes.removed}."
    )
    notes = [
        f"No advice for the {count} under {name!r}: there is no such table (see `weldwatch welds tables`)"
        for name, count in result.unknown_codes.items()
    ]
    notes += log.gaps
    if log.unread_columns:
        notes.append(f"Columns not read: {', '.join(log.unread_columns)} (see --column)")
    if log.skipped:
        notes.append(f"Passed over, as holding no weld: {first_few(log.skipped)}")
    for note in notes:
        print(printable(note), file=sys.stderr)


@welds.command()
def forget(file: LogArgument, data: DataOption = None, config: ConfigOption = None) -> None:
    """Take back all that was imported from one log, filmed welds too. Films and reviews stay."""
    from weldwatch.config import load_settings
    from weldwatch.records.weld_logs import forget_log
    from weldwatch.store.database import opened

    with opened(load_settings(config, data=data), create=False) as database:
        changes = forget_log(database, file)
    print(f"Welds removed: {changes.removed}, changed: {changes.changed}.")


@welds.command("list")
def list_(
    without_films: Annotated[bool, typer.Option("--without-films", help="Only welds with no film.")] = False,
    format_: FormatOption = None,
    output: OutputOption = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """List the logged welds, each with its verdict and what is still owed."""
    from weldwatch.api import History
    from weldwatch.history.flat import VERDICT_COLUMNS, WELD_COLUMNS, verdict_record, weld_record

    listing = Listing.chosen(format_, output)
    with History.open(data=data, config=config) as history:
        found = history.welds_with_verdicts(without_films=without_films)
    records = (weld_record(weld) | verdict_record(joint) for weld, joint in found)
    listing.write(records, (*WELD_COLUMNS, *VERDICT_COLUMNS), {**tables.WELDS, **tables.VERDICTS})


@welds.command()
def unmatched(data: DataOption = None, config: ConfigOption = None) -> None:
    """List films with no logged weld, and logged welds with no film."""
    from weldwatch.api import History, HistoryFilter
    from weldwatch.history.flat import film_record, weld_record

    with History.open(data=data, config=config) as history:
        films = [film_record(row, history.calendar.zone) for row in history.films(HistoryFilter(unmatched=True))]
        unfilmed = list(map(weld_record, history.welds_without_films()))
    for title, records, columns in (
        ("Films with no logged weld", films, tables.UNMATCHED_FILMS),
        ("Logged welds with no film", unfilmed, tables.WELDS),
    ):
        print(f"{title}: {len(records)}\n{table_text(records, columns) if records else ''}")


@welds.command()
def show(
    joint: Annotated[str, typer.Argument(metavar="JOINT")],
    line: Annotated[str | None, typer.Option(metavar="NAME", help="Only on this line.")] = None,
    as_json: JsonOption = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Show a joint's verdict, and its films, repairs and reshoots, in order."""
    from weldwatch.api import History, HistoryFilter
    from weldwatch.history.flat import film_record, weld_record

    with History.open(data=data, config=config) as history:
        found: list[Record] = [
            {
                "project": each.project,
                "line": each.line,
                "joint": each.joint,
                "verdict": each.verdict,
                "owed": each.owed,
                "weld": weld_record(each.weld) if each.weld else None,
                "films": [film_record(row, history.calendar.zone) for row in each.films],
            }
            for each in history.joint(joint, line=line)
        ]
        if not found:
            caveats = history.caveats(HistoryFilter(joints=(joint,), lines=(line,) if line else ()))
            raise InputError(" ".join(caveats) or f"the line {line!r} has no joint {joint!r}")
    if as_json:
        Listing(Format.JSON).write(found, (), {})
        return
    for each in found:
        print(printable(f"Verdict: {each['verdict'].label}" + (f". Owed: {each['owed']}" if each["owed"] else "")))
        print(table_text([each["weld"]], tables.WELDS) if each["weld"] else "Not in the weld log.\n")
        print(table_text(each["films"], tables.FILMS) if each["films"] else "No film.\n")


@welds.command("tables")
def tables_(
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the shipped tables there, to edit and sign off."),
    ] = None,
    data: DataOption = None,
    config: ConfigAsCallerOption = None,
) -> None:
    """Check and list the acceptance tables and the wire tables."""
    from weldwatch.config import load_settings
    from weldwatch.records.rules import SHIPPED_TABLES, load_codes, load_wire_tables

    if copy_to:
        copy_to.mkdir(parents=True, exist_ok=True)
        for table in sorted(SHIPPED_TABLES.glob("*.toml")):
            if (copy_to / table.name).exists():
                print(f"kept {copy_to / table.name}")
            else:
                print(f"wrote {shutil.copyfile(table, copy_to / table.name)}")
        print(f"To use them, set acceptance_tables to {copy_to.resolve()}", file=sys.stderr)
        return
    folder = load_settings(config, data=data).acceptance_tables
    listed = [(code.name, code.edition, code.signed_off_by) for code in load_codes(folder)]
    listed += [
        (f"Wires of {each.standard.label}", each.version, each.signed_off_by) for each in load_wire_tables(folder)
    ]
    records = [
        {"Code": name, "Version": version, "Signed off by": by or "nobody: unverified"} for name, version, by in listed
    ]
    print(table_text(records, {name: itemgetter(name) for name in records[0]}), end="")


@welds.command()
def refresh(data: DataOption = None, config: ConfigOption = None) -> None:
    """Apply the settings' patterns, tables and logs to every film now. The daemon does this by itself."""
    from weldwatch.config import load_settings
    from weldwatch.records.rules import given_settings
    from weldwatch.records.watcher import LogAndTableWatcher
    from weldwatch.store.database import opened

    settings = load_settings(config, data=data)
    with opened(settings, create=False) as database:
        problems = LogAndTableWatcher(database, settings, given_settings(settings)).poll(None)
    if problems:
        raise InputError("; ".join(problems.values()))
    print("Joints and advice are up to date.")


def _with_columns(settings: "Settings", pairs: list[str]) -> "Settings":
    from weldwatch.welds.headings import LogField

    columns = dict(settings.weld_log_columns)
    for pair in pairs:
        heading, _, field = pair.rpartition("=")
        if not heading or field.strip().lower() not in list(LogField):
            raise InputError(f"--column {pair!r}: write HEADING=FIELD, with one of {', '.join(LogField)}")
        columns[heading] = LogField(field.strip().lower())
    return settings.model_copy(update={"weld_log_columns": columns})
