"""The options that `query` and `films` share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weldwatch.cli.listing import Format, FormatOption, Listing, OutputOption, printable
from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.domain import Kind
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.history import HistoryFilter
    from weldwatch.shifts import ShiftCalendar
    from weldwatch.store.database import Database

TABLE_ROWS = 50
_KINDS_HELP = f"One of {', '.join(Kind)}. Leaves out dismissed flags, unless --review asks for them."

Texts = list[str] | None


@dataclass(frozen=True, kw_only=True)
class Search:
    database: "Database"
    calendar: "ShiftCalendar"
    where: "HistoryFilter"
    group_by: str | None
    listing: Listing
    limit: int | None


def _when(text: str, metavar: str = "WHEN") -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="When the film was digitized (its file's time)")


def _welded(text: str) -> Any:
    return typer.Option(metavar="WHEN", help=text, rich_help_panel="When the joint was welded (from the weld log)")


def _film(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Which films")


def _flaw(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Which indications")


def search_command(show: Callable[[Search], None], *, can_group: bool) -> Callable[..., None]:
    """Makes a command that opens the records, reads its filter, and hands both to `show`."""

    def command(
        context: typer.Context,
        since: Annotated[str | None, _when("Digitized since: 7d, 12h, yesterday, 2026-03-25.")] = None,
        until: Annotated[str | None, _when("Digitized up to and including this.")] = None,
        date: Annotated[str | None, _when("Digitized in a day, month or range: today, march, '1-15 dec'.")] = None,
        shift: Annotated[Texts, _when("Digitized in the shift of this name.", "NAME")] = None,
        welded: Annotated[str | None, _welded("Welded in one day, week or month: last week, march.")] = None,
        welded_since: Annotated[str | None, _welded("Welded on or after this day.")] = None,
        welded_until: Annotated[str | None, _welded("Welded on or before this day.")] = None,
        name: Annotated[str | None, _film("TEXT", "Part of the path. * and ? are wildcards.", "--name")] = None,
        lettering: Annotated[str | None, _film("TEXT", "Part of what the lead letters spell.")] = None,
        state: Annotated[Texts, _film("WORD", "waiting, inspected, duplicate, ignored or failed.")] = None,
        status: Annotated[Texts, _film("WORD", "suspect, clear or not_evaluable.")] = None,
        disposition: Annotated[Texts, _film("WORD", "accept, repair or reshoot.")] = None,
        project: Annotated[Texts, _film("NAME", "Of this project.")] = None,
        line: Annotated[Texts, _film("NAME", "Of this line.")] = None,
        joint: Annotated[Texts, _film("NAME", "Of this joint.")] = None,
        welder: Annotated[Texts, _film("NAME", "Of this welder's welds.")] = None,
        unmatched: Annotated[bool, _film("", "With no row in the weld log.", "--unmatched")] = False,
        kind: Annotated[
            Texts,
            _flaw("WORD", _KINDS_HELP, "--class", "--kind"),
        ] = None,
        advice: Annotated[Texts, _flaw("WORD", "exceeds, needs_person or within.")] = None,
        review: Annotated[Texts, _flaw("WORD", "unreviewed, confirmed or dismissed.")] = None,
        relevant: Annotated[bool, _flaw("", "Leave out minor ones.", "--relevant")] = False,
        disputed: Annotated[bool, _flaw("", "On which the two opinions differ.", "--disputed")] = False,
        min_confidence: Annotated[str | None, _flaw("X", "At least 0.9, or 90%.")] = None,
        max_confidence: Annotated[str | None, _flaw("X", "At most this.")] = None,
        min_length: Annotated[str | None, _flaw("MM", "At least this long.", "--min-length", "--min-size")] = None,
        max_length: Annotated[str | None, _flaw("MM", "At most this long.", "--max-length", "--max-size")] = None,
        shape: Annotated[Texts, _flaw("LIMIT", 'On a shape feature: "aspect_ratio>5". All must hold.')] = None,
        group_by: Annotated[
            str | None,
            typer.Option(
                metavar="WORD",
                hidden=not can_group,
                help="Count by welder, class, line, joint, advice, review, day, week or month.",
            ),
        ] = None,
        limit: Annotated[
            int | None,
            typer.Option(min=0, metavar="N", help=f"0 is all. Default: all, but {TABLE_ROWS} in a table."),
        ] = None,
        format_: FormatOption = None,
        output: OutputOption = None,
        data: DataOption = None,
        config: ConfigOption = None,
    ) -> None:
        from weldwatch.config import load_settings
        from weldwatch.history import FILTER_KEYS, parse_filter, search_caveats
        from weldwatch.store.database import opened

        if group_by and not can_group:
            raise InputError("--group-by counts indications: use `weldwatch query`")
        listing = Listing.chosen(format_, output)
        if limit is None and listing == Listing(Format.TABLE) and not group_by:
            limit = TABLE_ROWS
        # The filter's options are read by name, so that the parser is the one that the pages use.
        given = context.params | {"class": kind}
        typed = {key: _texts(given[key]) for key in FILTER_KEYS}
        settings = load_settings(config, data=data)
        calendar = settings.calendar
        with opened(settings, create=False) as database:
            where = parse_filter(typed, calendar, date_order=settings.date_order)
            show(
                Search(
                    database=database, calendar=calendar, where=where, group_by=group_by, listing=listing, limit=limit
                )
            )
            sys.stdout.flush()
            with database.snapshot() as connection:
                for caveat in search_caveats(connection, where, calendar):
                    print(printable(caveat), file=sys.stderr)

    command.__doc__ = show.__doc__
    return command


def _texts(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [str(value)]
