"""`weldwatch migrate`."""

from typing import Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption

app = typer.Typer()


@app.command()
def migrate(
    to: Annotated[
        str | None,
        typer.Option(metavar="URL", help="An empty PostgreSQL database. Default: the setting database_url."),
    ] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Move the records from SQLite to PostgreSQL. Stop the daemon first."""
    from weldwatch.admin.backup import move_to_postgres
    from weldwatch.config import load_settings

    settings = load_settings(config, data=data, database_url=to)
    rows = move_to_postgres(settings)
    print(f"Moved {rows} records to PostgreSQL. The old file is kept as {settings.moved_sqlite_file}.")
    print("Set database_url to that URL, and start the daemon." if to else "Start the daemon.")
