"""Errors whose message is fit to show a user as it stands."""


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
