"""Tokens that prove a request came from one of our own pages. Each is tied to a secret in a cookie."""

import hmac

FIELD = "csrf_token"
HEADER = "X-CSRF-Token"


def token_for(secret: str) -> str:
    return hmac.new(secret.encode(), b"weldwatch csrf", "sha256").hexdigest()


def is_valid(secret: str, token: str) -> bool:
    return token.isascii() and hmac.compare_digest(token_for(secret), token)
