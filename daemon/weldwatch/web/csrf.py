"""Tokens that prove a request came from one of our own pages. Each is tied to a secret in a cookie."""

from starlette.datastructures import FormData
from wtforms import Form
from wtforms.csrf.session import SessionCSRF

FIELD = "csrf_token"
HEADER = "X-CSRF-Token"


def token_for(secret: str) -> str:
    return str(_form(secret, None)[FIELD].current_token)  # type: ignore[attr-defined]


def is_valid(secret: str, token: str) -> bool:
    return _form(secret, FormData({FIELD: token})).validate()


def _form(secret: str, sent: FormData | None) -> Form:
    meta = {
        "csrf": True,
        "csrf_class": SessionCSRF,
        "csrf_secret": secret.encode(),
        "csrf_context": {"csrf": "weldwatch"},
        "csrf_time_limit": None,
    }
    return Form(sent, meta=meta)
