"""Links that sign a person in once."""

from datetime import timedelta

from weldwatch.config.web import WebSettings
from weldwatch.records.users import add_user, find_user, issue_secret
from weldwatch.store.database import Database
from weldwatch.store.users import Purpose, Role

LINK_LIFETIME = timedelta(hours=1)


def sign_in_link(database: Database, base_url: str, name: str) -> str:
    with database.begin() as connection:
        secret = issue_secret(connection, name, Purpose.LINK, LINK_LIFETIME)
    return f"{base_url}/sign-in?link={secret}"


def one_time_link(database: Database, settings: WebSettings, name: str = "demo", *, base_url: str | None = None) -> str:
    """Makes a link that signs a user in once.

    For the demo: a user who does not exist yet becomes an inspector with no password.
    """
    with database.begin() as connection:
        if not find_user(connection, name):
            add_user(connection, name, Role.INSPECTOR, password=None)
    return sign_in_link(database, base_url or settings.base_url, name)
