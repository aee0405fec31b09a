"""Shifts, reports and mail."""

from pydantic import BaseModel


class ReportSettings(BaseModel):
    pass
