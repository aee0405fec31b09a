"""People who may use the pages, and the secrets that prove who they are."""

import functools
import hashlib
import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from weldwatch.errors import InputError
from weldwatch.store.tables.reviews import credentials, users

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 256

_hasher = PasswordHasher()


class Role(StrEnum):
    """Each may do all that those before it may."""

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


def canonical_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def add_user(connection: Connection, name: str, role: Role, password: str | None) -> User:
    """Without a password, only a token or a one-time link lets the user in."""
    name = canonical_name(name)
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise InputError("a user name has up to 64 letters, digits and the signs . @ _ -")
    if find_user(connection, name):
        raise InputError(f"there is already a user named {name}")
    connection.execute(
        insert(users).values(
            name=name,
            role=role,
            password_hash=None if password is None else _hash_password(password),
            enabled=True,
            created_at=datetime.now(UTC),
        )
    )
    return User(name=name, role=role)


def list_users(connection: Connection) -> list[User]:
    return _users(connection)


def find_user(connection: Connection, name: str) -> User | None:
    return next(iter(_users(connection, users.c.name == canonical_name(name))), None)


def set_password(connection: Connection, name: str, password: str) -> None:
    """Also signs the user out everywhere. API tokens stay."""
    name = _change(connection, name, password_hash=_hash_password(password))
    connection.execute(
        delete(credentials).where(credentials.c.user_name == name, credentials.c.purpose != Purpose.TOKEN)
    )


def set_role(connection: Connection, name: str, role: Role) -> None:
    _change(connection, name, role=role)


def set_enabled(connection: Connection, name: str, enabled: bool) -> None:
    """Disabling ends the user's sessions and tokens for good."""
    name = _change(connection, name, enabled=enabled)
    if not enabled:
        connection.execute(delete(credentials).where(credentials.c.user_name == name))


def check_password(connection: Connection, name: str, password: str) -> User | None:
    known = users.c.name == canonical_name(name)
    stored = connection.scalar(select(users.c.password_hash).where(known, users.c.enabled))
    try:
        # An unknown name costs the same time as a wrong password.
        _hasher.verify(stored or _decoy_hash(), unicodedata.normalize("NFKC", password))
    except VerificationError:
        return None
    return find_user(connection, name)


def issue_secret(
    connection: Connection, name: str, purpose: Purpose, lifetime: timedelta | None, label: str | None = None
) -> str:
    user = _existing(connection, name)
    if not user.enabled:
        raise InputError(f"{user.name} is disabled; run `weldwatch users enable {user.name}` first")
    now = datetime.now(UTC)
    connection.execute(delete(credentials).where(credentials.c.expires_at <= now))
    secret = f"ww_{secrets.token_urlsafe(32)}"
    connection.execute(
        insert(credentials).values(
            secret_sha256=_digest(secret),
            user_name=user.name,
            purpose=purpose,
            label=label,
            created_at=now,
            expires_at=None if lifetime is None else now + lifetime,
        )
    )
    return secret


def holder_of(connection: Connection, secret: str, purpose: Purpose) -> User | None:
    holds = users.c.name.in_(select(credentials.c.user_name).where(*_valid(secret, purpose)))
    return next(iter(_users(connection, holds, users.c.enabled)), None)


def spend_secret(connection: Connection, secret: str, purpose: Purpose) -> str | None:
    """Ends a secret and names its holder. Of two callers, only one gets the name."""
    name: str | None = connection.scalar(
        delete(credentials).where(*_valid(secret, purpose)).returning(credentials.c.user_name)
    )
    return name


def list_tokens(connection: Connection) -> list[Token]:
    columns = credentials.c["id", "user_name", "label", "created_at", "expires_at"]
    rows = connection.execute(select(*columns).where(*_live(Purpose.TOKEN)).order_by(credentials.c.id))
    return [Token(**row) for row in rows.mappings()]


def revoke_token(connection: Connection, token_id: int) -> None:
    token = delete(credentials).where(credentials.c.id == token_id, credentials.c.purpose == Purpose.TOKEN)
    if not connection.execute(token).rowcount:
        raise InputError(f"there is no token {token_id}; `weldwatch users list` shows them")


def _users(connection: Connection, *conditions: ColumnElement[bool]) -> list[User]:
    rows = connection.execute(select(users).where(*conditions).order_by(users.c.name))
    return [User(name=row.name, role=Role(row.role), enabled=row.enabled) for row in rows]


def _existing(connection: Connection, name: str) -> User:
    user = find_user(connection, name)
    if user is None:
        raise InputError(f"there is no user named {name}; `weldwatch users list` shows them")
    return user


def _change(connection: Connection, name: str, **values: object) -> str:
    name = _existing(connection, name).name
    connection.execute(update(users).where(users.c.name == name).values(**values))
    return name


def _live(purpose: Purpose) -> tuple[ColumnElement[bool], ...]:
    expires = credentials.c.expires_at
    return credentials.c.purpose == purpose, or_(expires.is_(None), expires > datetime.now(UTC))


def _valid(secret: str, purpose: Purpose) -> tuple[ColumnElement[bool], ...]:
    return credentials.c.secret_sha256 == _digest(secret), *_live(purpose)


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so they need no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()


def _hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InputError(f"a password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters")
    return _hasher.hash(unicodedata.normalize("NFKC", password))


@functools.cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_bytes())
