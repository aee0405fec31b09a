import typer

from weldwatch.cli import tables
from weldwatch.cli.searching import Search, search_command

app = typer.Typer()


def films(search: Search) -> None:
    """List the files seen, newest first, each with its state and result."""
    from weldwatch.history import iter_films
    from weldwatch.history.flat import FILM_COLUMNS, film_record

    rows = iter_films(search.database, search.where, search.calendar)
    records = (film_record(row, search.calendar.zone) for row in rows)
    search.listing.write(records, FILM_COLUMNS, tables.FILMS, search.limit)


app.command("films")(search_command(films, can_group=False))
