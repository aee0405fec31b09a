"""People who may use the pages, and the passwords and secrets that prove who they are."""

import functools
import hashlib
import hmac
import re
import secrets
import unicodedata
from datetime import UTC, datetime, timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from weldwatch.config.web import WebSettings
from weldwatch.errors import InputError
from weldwatch.store import users
from weldwatch.store.database import Connection, Database
from weldwatch.store.users import Purpose, Role, User

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 256

_hasher = PasswordHasher()
LINK_LIFETIME = timedelta(hours=1)


def canonical_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def add_user(connection: Connection, name: str, role: Role, password: str | None) -> User:
    """Adds a user. Without a password, only a token or a one-time link lets the user in."""
    name = canonical_name(name)
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
        raise InputError("a user name has up to 64 letters, digits and the signs . @ _ -")
    if find_user(connection, name):
        raise InputError(f"there is already a user named {name}")
    user = User(name=name, role=role)
    users.insert_user(connection, user, None if password is None else _hash_password(password))
    return user


def find_user(connection: Connection, name: str) -> User | None:
    return users.user_named(connection, canonical_name(name))


def set_password(connection: Connection, name: str, password: str) -> None:
    """Changes a password, and signs the user out everywhere. API tokens stay."""
    password_hash = _hash_password(password)
    user = _existing(connection, name)
    users.change_user(connection, user.name, password_hash=password_hash)
    users.delete_credentials(connection, user.name, Purpose.SESSION, Purpose.LINK)


def set_role(connection: Connection, name: str, role: Role) -> None:
    users.change_user(connection, _existing(connection, name).name, role=role)


def set_enabled(connection: Connection, name: str, enabled: bool) -> None:
    """Enables or disables a user. Disabling ends the user's sessions and tokens for good."""
    user = _existing(connection, name)
    users.change_user(connection, user.name, enabled=enabled)
    if not enabled:
        users.delete_credentials(connection, user.name, *Purpose)


def check_password(connection: Connection, name: str, password: str) -> User | None:
    stored = users.password_hash_of(connection, canonical_name(name))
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
    secret = f"ww_{secrets.token_urlsafe(32)}"
    expires_at = None if lifetime is None else datetime.now(UTC) + lifetime
    users.add_credential(connection, user.name, _digest(secret), purpose, expires_at, label)
    return secret


def holder_of(connection: Connection, secret: str, purpose: Purpose) -> User | None:
    return users.credential_holder(connection, _digest(secret), purpose)


def spend_secret(connection: Connection, secret: str, purpose: Purpose) -> str | None:
    """Ends a secret and names its holder. Of two callers, only one gets the name."""
    return users.delete_credential(connection, _digest(secret), purpose)


def csrf_token(secret: str) -> str:
    """A token, tied to a cookie's secret, that proves a request came from one of our own pages."""
    return hmac.new(secret.encode(), b"weldwatch csrf", "sha256").hexdigest()


def revoke_token(connection: Connection, token_id: int) -> None:
    if not users.delete_token(connection, token_id):
        raise InputError(f"there is no token {token_id}; `weldwatch users list` shows them")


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


def _existing(connection: Connection, name: str) -> User:
    user = find_user(connection, name)
    if user is None:
        raise InputError(f"there is no user named {name}; `weldwatch users list` shows them")
    return user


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
