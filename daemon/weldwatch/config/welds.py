"""Film identity, weld logs and acceptance."""

import codecs
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from weldwatch.welds.dates import DateOrder
from weldwatch.welds.headings import LogField
from weldwatch.welds.patterns import compile_pattern


def _pattern(text: str) -> str:
    compile_pattern(text)
    return text


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding: write it as cp1250 or utf-8") from None


_ONE_OR_MORE = BeforeValidator(lambda value: (value,) if isinstance(value, str | Path) else value)
NamePatterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], _ONE_OR_MORE]


class WeldSettings(BaseModel, defer_build=True):
    name_patterns: NamePatterns = Field(
        default=(),
        examples=[["{line}/{joint}_{segment}"]],
        description="Where a film's path names its weld. The first pattern that fits is used.",
    )
    weld_logs: Annotated[tuple[Path, ...], _ONE_OR_MORE] = Field(
        default=(),
        examples=[["/mnt/films/weld-log.xlsx"]],
        description="Weld logs (CSV, XLSX, XLS or ODS) that the daemon reads again whenever they change.",
    )
    weld_log_columns: dict[str, LogField] = Field(
        default={}, examples=[{"Naht": "joint"}], description="What headings that are not recognised stand for."
    )
    weld_log_encoding: Annotated[str, AfterValidator(_encoding)] | None = Field(
        default=None,
        examples=["cp1250"],
        description="Encoding of CSV weld logs, if it is not UTF-8, UTF-16 or Windows-1252.",
    )
    date_order: DateOrder | None = Field(
        default=None,
        examples=["dmy"],
        description="How to read 03/04/2026: dmy or mdy. Without it, such a date is refused.",
    )
    acceptance_code: str | None = Field(
        default=None, examples=["ISO 5817 B"], description="Code for welds whose log row names none."
    )
    acceptance_tables: Path | None = Field(
        default=None,
        examples=["/etc/weldwatch/acceptance"],
        description="Folder of the lab's own acceptance tables, which add to or replace ours.",
    )
