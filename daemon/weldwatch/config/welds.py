"""Film identity, weld logs and acceptance."""

from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel, Field


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class WeldSettings(BaseModel):
    name_patterns: tuple[str, ...] = Field(
        default=(),
        description='How a path names its weld, as in ["{line}/{joint}_{segment}"]. The first that fits wins.',
    )
    weld_logs: tuple[Path, ...] = Field(
        default=(), description="Weld logs (CSV or XLSX) that the daemon reads again whenever they change."
    )
    weld_log_columns: dict[str, str] = Field(
        default={}, description='Headings that are not recognised, as in { "Naht" = "joint" }.'
    )
    weld_log_encoding: str = Field(
        default="utf-8", description="Encoding of weld logs saved as CSV, such as cp1252."
    )
    date_order: DateOrder | None = Field(
        default=None, description="How to read 03/04/2026: dmy or mdy. Without it, such a date is refused."
    )
    acceptance_code: str | None = Field(
        default=None, description='Code for welds whose log row names none, such as "ISO 5817 B".'
    )
    acceptance_tables: Path | None = Field(
        default=None, description="Folder of the lab's own acceptance tables, which add to or replace ours."
    )
