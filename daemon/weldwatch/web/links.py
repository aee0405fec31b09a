"""Links that sign a person in once."""

from datetime import timedelta

from weldwatch.config.web import WebSettings
from weldwatch.store.database import Database
from weldwatch.store.users import Purpose, Role, add_user, find_user, issue_secret

LINK_LIFETIME = timedelta(hours=1)


def one_time_link(
    database: Database, settings: WebSettings, name: str = "demo", *, base_url: str | None = None
) -> str:
    """A user who does not exist yet becomes an inspector with no password."""
    with database.begin() as connection:
        if not find_user(connection, name):
            add_user(connection, name, Role.INSPECTOR, password=None)
        secret = issue_secret(connection, name, Purpose.LINK, LINK_LIFETIME)
    return f"{base_url or settings.base_url}/sign-in?link={secret}"
