"""Shares, the queue and alerts."""

from pydantic import BaseModel


class DaemonSettings(BaseModel):
    pass
