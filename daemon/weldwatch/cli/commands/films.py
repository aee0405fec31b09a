import typer

from weldwatch.cli import tables
from weldwatch.cli.searching import Search, search_command

app = typer.Typer()


def films(search: Search) -> None:
    """List the files seen, newest first, each with its state and result."""
    from weldwatch.history.flat import FILM_COLUMNS, film_record

    records = (film_record(row, search.history.calendar.zone) for row in search.history.films(search.where))
    search.listing.write(records, FILM_COLUMNS, tables.FILMS, search.limit)


app.command("films")(search_command(films, can_group=False))
