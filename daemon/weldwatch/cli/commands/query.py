import typer

from weldwatch.cli import tables
from weldwatch.cli.searching import Search, search_command
from weldwatch.errors import InputError

app = typer.Typer()


def query(search: Search) -> None:
    """List or count past indications, newest film first."""
    from weldwatch.history import GroupBy, group_indications
    from weldwatch.history.flat import GROUP_COLUMNS, INDICATION_COLUMNS, IndicationRecords, group_record

    if search.group_by is None:
        records = IndicationRecords(search.database, search.where, search.calendar)
        search.listing.write(records, INDICATION_COLUMNS, tables.INDICATIONS, search.limit)
        return
    try:
        by = GroupBy(search.group_by.casefold().replace("kind", "class"))
    except ValueError:
        raise InputError(f"cannot group by {search.group_by!r}: choose from {', '.join(GroupBy)}") from None
    with search.database.snapshot() as connection:
        groups = map(group_record, group_indications(connection, search.where, by, search.calendar))
    search.listing.write(groups, GROUP_COLUMNS, tables.groups(by.heading), search.limit)


app.command("query")(search_command(query, can_group=True))
