"""`weldwatch users`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.store.database import Database

app = typer.Typer()
users = typer.Typer(help="Manage who may use the pages and the API.", no_args_is_help=True)
app.add_typer(users, name="users")

RoleName = Literal["viewer", "inspector", "admin"]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with.")]


@users.command()
def add(
    name: Name,
    role: Annotated[RoleName, typer.Option(help="Viewers read, inspectors decide, admins end access.")] = "viewer",
    password: Annotated[bool, typer.Option(help="Leave it out for a program that uses a token.")] = True,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Add a user. Asks for the password, or reads one line from a pipe."""
    from weldwatch.records.users import add_user
    from weldwatch.store.users import Role

    typed = _read_password() if password else None
    with _database(config, data, create=True) as database, database.begin() as connection:
        user = add_user(connection, name, Role(role), typed)
    print(f"Added {user.name} as {user.role}, in {database.location}.")


@users.command("list")
def list_all(data: DataOption = None, config: ConfigOption = None) -> None:
    """List users and their API tokens."""
    from weldwatch.store.users import list_tokens, list_users

    with _database(config, data) as database, database.connect() as connection:
        people, tokens = list_users(connection), list_tokens(connection)
    if not people:
        print("There are no users yet. Add one with `weldwatch users add NAME --role admin`.", file=sys.stderr)
    width = max((len(user.name) for user in people), default=0)
    for user in people:
        print(f"{user.name:{width}}  {user.role}{'' if user.enabled else ' (disabled)'}")
        for token in (token for token in tokens if token.user_name == user.name):
            until = f", until {token.expires_at:%Y-%m-%d}" if token.expires_at else ""
            print(f"  token {token.id}, made {token.created_at:%Y-%m-%d}{until}  {token.label or ''}".rstrip())


@users.command()
def password(name: Name, data: DataOption = None, config: ConfigOption = None) -> None:
    """Set a new password, and sign the user out everywhere."""
    from weldwatch.records.users import set_password

    with _database(config, data) as database:
        typed = _read_password()
        with database.begin() as connection:
            set_password(connection, name, typed)
    print(f"Changed the password of {name}.")


@users.command()
def role(name: Name, role: RoleName, data: DataOption = None, config: ConfigOption = None) -> None:
    """Change a user's role."""
    from weldwatch.records.users import set_role
    from weldwatch.store.users import Role

    with _database(config, data) as database, database.begin() as connection:
        set_role(connection, name, Role(role))
    print(f"The role of {name} is now {role}.")


@users.command()
def disable(name: Name, data: DataOption = None, config: ConfigOption = None) -> None:
    """End a user's access, sessions and tokens. Their decisions stay."""
    from weldwatch.records.users import set_enabled

    with _database(config, data) as database, database.begin() as connection:
        set_enabled(connection, name, False)
    print(f"Disabled {name}.")


@users.command()
def enable(name: Name, data: DataOption = None, config: ConfigOption = None) -> None:
    """Let a disabled user sign in again."""
    from weldwatch.records.users import set_enabled

    with _database(config, data) as database, database.begin() as connection:
        set_enabled(connection, name, True)
    print(f"Enabled {name}.")


@users.command()
def token(
    name: Name,
    label: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=36500, help="How long it lasts. Default: until revoked.")
    ] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Print a new API token with the user's role. It cannot be shown again."""
    from weldwatch.records.users import issue_secret
    from weldwatch.store.users import Purpose

    with _database(config, data) as database, database.begin() as connection:
        secret = issue_secret(connection, name, Purpose.TOKEN, timedelta(days) if days else None, label)
    print(secret)


@users.command()
def revoke(
    number: Annotated[int, typer.Argument(min=1, max=2**31, help="The token's number in `users list`.")],
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """End an API token."""
    from weldwatch.records.users import revoke_token

    with _database(config, data) as database, database.begin() as connection:
        revoke_token(connection, number)
    print(f"Revoked token {number}.")


@users.command()
def link(name: Name, data: DataOption = None, config: ConfigOption = None) -> None:
    """Print a link that signs the user in once, within an hour."""
    from weldwatch.config import load_settings
    from weldwatch.records.users import sign_in_link

    with _database(config, data) as database:
        print(sign_in_link(database, load_settings(config, data=data).base_url, name))


@contextmanager
def _database(config: Path | None, data: Path | None, *, create: bool = False) -> Iterator["Database"]:
    from weldwatch.config import load_settings
    from weldwatch.store.database import open_database

    database = open_database(load_settings(config, data=data), create=create)
    try:
        yield database
    finally:
        database.dispose()


def _read_password() -> str:
    """Never an option, which would show in the process list and the shell's history."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    if line := sys.stdin.readline():
        return line.rstrip("\r\n")
    raise InputError("type the password at a terminal, or pipe it in as one line")
