"""What the system's own words for a refusal leave out."""

import errno
import os
import pwd

# The second is how the command line words it.
_DENIED = (os.strerror(errno.EACCES), "is not readable")


def explained(message: str) -> str:
    """By its text, since most refusals have been put into a sentence by the time that they are shown."""
    if any(words in message for words in _DENIED):
        return f"{message} (weldwatch ran as the user {_user()}, who needs access to it and to each folder above)"
    if os.strerror(errno.EROFS) in message and "INVOCATION_ID" in os.environ:
        return f"{message} (the systemd unit may not list it in ReadWritePaths; `weldwatch doctor` names the fix)"
    return message


def _user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())
