"""Which version a database's schema has, and how it gets to this program's."""

from sqlalchemy import Connection, inspect, text

from weldwatch import __version__
from weldwatch.errors import StoreError
from weldwatch.resources import resource_folder

# Any number will do, as long as every weldwatch process uses the same.
_SCHEMA_LOCK = 0x77656C64


def known_revisions() -> list[str]:
    """The schema's revisions, the oldest first.

    They are read off the file names, since importing Alembic slows every query.
    """
    files = (resource_folder("migrations") / "versions").glob("[0-9]*_*.py")
    return sorted(file.name.partition("_")[0] for file in files)


def stored_revision(connection: Connection) -> str | None:
    """The database's revision, or None if it has no schema. Refuses one that a newer weldwatch has written."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in known_revisions():
        raise StoreError(
            f"these records have schema {revision}, from a newer weldwatch than this one ({__version__}, "
            f"schema {known_revisions()[-1]}), and were left untouched. Upgrade weldwatch on this machine"
        )
    return revision


def upgrade_schema(connection: Connection, revision: str = "head") -> None:
    """Applies the migrations.

    Runs inside the caller's write transaction, so that a failure or a kill leaves the old schema.
    """
    from alembic import command
    from alembic.config import Config

    from weldwatch.store.joints import fill_joints
    from weldwatch.store.welds import renew_signed_keys

    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _SCHEMA_LOCK})
    # Another process may have been here while this one waited.
    stored_revision(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resource_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)
    if revision == "head":
        renew_signed_keys(connection)
        fill_joints(connection)
