"""Errors whose message is fit to show a user as it stands."""

import errno
import os
import pwd


class WeldwatchError(Exception):
    """The root of every expected failure. The message names the cause and, where there is one, the fix."""


class SettingsError(WeldwatchError):
    """A setting or an option is wrong."""


class InputError(WeldwatchError):
    """Something that a user supplied cannot be used."""


class UnreadableFilmError(WeldwatchError):
    """An image file is damaged, incomplete, too large or of an unknown kind."""


class ModelError(WeldwatchError):
    """A model is missing, damaged or cannot run here."""


class StoreError(WeldwatchError):
    """The database or the archive cannot be used."""


class StoppingError(Exception):
    """The process is shutting down. It is never shown, and no film is to blame."""


def access_hint(error: BaseException | None) -> str:
    """Words to add to a message if the system refused access, in this error or in one behind it. Else empty."""
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    code = error.errno if isinstance(error, OSError) else None
    if code == errno.EACCES:
        return f" (weldwatch ran as the user {_user()}, who needs access to it and to each folder above)"
    if code == errno.EROFS and "INVOCATION_ID" in os.environ:
        return " (the systemd unit may not list it in ReadWritePaths; `weldwatch doctor` names the fix)"
    return ""


def _user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())
