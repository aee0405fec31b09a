"""Writes and reads users and the hashes of their secrets."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from weldwatch.store.tables.reviews import credentials, users


class Role(StrEnum):
    """What a user may do. Each may do all that those before it may."""

    VIEWER = "viewer"
    INSPECTOR = "inspector"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Purpose(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    LINK = "link"


@dataclass(frozen=True, kw_only=True)
class User:
    name: str
    role: Role
    enabled: bool = True

    @property
    def may_decide(self) -> bool:
        return self.role.includes(Role.INSPECTOR)


@dataclass(frozen=True, kw_only=True)
class Token:
    id: int
    user_name: str
    label: str | None
    created_at: datetime
    expires_at: datetime | None


def insert_user(connection: Connection, user: User, password_hash: str | None) -> None:
    row = {"name": user.name, "role": user.role, "enabled": user.enabled, "password_hash": password_hash}
    connection.execute(insert(users).values(**row, created_at=datetime.now(UTC)))


def change_user(connection: Connection, name: str, **columns: str | bool) -> None:
    connection.execute(update(users).where(users.c.name == name).values(columns))


def list_users(connection: Connection) -> list[User]:
    return _users(connection)


def user_named(connection: Connection, name: str) -> User | None:
    return next(iter(_users(connection, users.c.name == name)), None)


def password_hash_of(connection: Connection, name: str) -> str | None:
    """The hash of a user's password, or None if the user has none or is disabled."""
    stored: str | None = connection.scalar(select(users.c.password_hash).where(users.c.name == name, users.c.enabled))
    return stored


def add_credential(
    connection: Connection, name: str, sha256: str, purpose: Purpose, expires_at: datetime | None, label: str | None
) -> None:
    """Stores a secret's hash, and clears away those that have expired."""
    now = datetime.now(UTC)
    connection.execute(delete(credentials).where(credentials.c.expires_at <= now))
    row = {"secret_sha256": sha256, "user_name": name, "purpose": purpose, "label": label, "expires_at": expires_at}
    connection.execute(insert(credentials).values(**row, created_at=now))


def credential_holder(connection: Connection, sha256: str, purpose: Purpose) -> User | None:
    held = select(credentials.c.user_name).where(credentials.c.secret_sha256 == sha256, *_live(purpose))
    return next(iter(_users(connection, users.c.name.in_(held), users.c.enabled)), None)


def delete_credential(connection: Connection, sha256: str, purpose: Purpose) -> str | None:
    """Deletes a valid secret, and returns its holder's name."""
    valid = delete(credentials).where(credentials.c.secret_sha256 == sha256, *_live(purpose))
    name: str | None = connection.scalar(valid.returning(credentials.c.user_name))
    return name


def delete_credentials(connection: Connection, name: str, *purposes: Purpose) -> None:
    connection.execute(delete(credentials).where(credentials.c.user_name == name, credentials.c.purpose.in_(purposes)))


def list_tokens(connection: Connection) -> list[Token]:
    columns = credentials.c["id", "user_name", "label", "created_at", "expires_at"]
    rows = connection.execute(select(*columns).where(*_live(Purpose.TOKEN)).order_by(credentials.c.id))
    return [Token(**row) for row in rows.mappings()]


def delete_token(connection: Connection, token_id: int) -> bool:
    token = delete(credentials).where(credentials.c.id == token_id, credentials.c.purpose == Purpose.TOKEN)
    return connection.execute(token).rowcount > 0


def _users(connection: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = connection.execute(select(users).where(*conditions).order_by(users.c.name))
    return [User(name=row.name, role=Role(row.role), enabled=row.enabled) for row in rows]


def _live(purpose: Purpose) -> tuple[ColumnElement[bool], ...]:
    expires = credentials.c.expires_at
    return credentials.c.purpose == purpose, or_(expires.is_(None), expires > datetime.now(UTC))
