"""The review pages."""

from pydantic import BaseModel


class WebSettings(BaseModel):
    pass
