"""Acceptance tables, read from TOML."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from weldwatch.domain import FLAW_NAMES
from weldwatch.errors import SettingsError

SHIPPED_TABLES = Path(__file__).with_name("tables")

_FILLER = re.compile(
    r"\b\d+(?:st|nd|rd|th)\b|\b(?:19|20)\d\d\b"
    r"|\b(?:din|bs|nf|en|level|class|quality|edition|ed|std|standard|section|sect?|bpvc)\b"
)


def _fraction(value: object) -> object:
    try:
        return float(Fraction(value)) if isinstance(value, str) else value
    except (ValueError, ZeroDivisionError):
        raise ValueError('write a number such as 0.25, or a fraction such as "1/3"') from None


Size = Annotated[float, BeforeValidator(_fraction), Field(gt=0, allow_inf_nan=False)]


def _known_flaw(word: str) -> str:
    if word not in FLAW_NAMES:
        raise ValueError(f"there is no flaw {word!r}: choose from {', '.join(FLAW_NAMES)}")
    return word


class Measure(StrEnum):
    NONE_PERMITTED = "none_permitted"
    NOT_MEASURABLE = "not_measurable"
    LENGTH = "length"
    WIDTH = "width"
    DIAMETER = "diameter"
    SUMMED_LENGTH = "summed_length"
    AREA_PERCENT = "area_percent"


class Rule(BaseModel):
    """docs/welds.md explains each field."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    flaws: tuple[Annotated[str, AfterValidator(_known_flaw)], ...] = Field(min_length=1)
    shape: Literal["elongated", "rounded"] | None = None
    thickness_over: Size | None = None
    thickness_up_to: Size | None = None
    nearest_at_least: Size | None = None
    nearest_under: Size | None = None
    weld_shorter_than: Size | None = None

    measure: Measure
    window: Size | None = None
    window_t: Size | None = None
    gap_times_longest: Size | None = None

    limit: Size | None = None
    limit_t: Size | None = None
    limit_percent_of_weld: Size | None = None
    ask_person: str | None = None
    ask_person_if_over: str | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        has_limit = any((self.limit, self.limit_t, self.limit_percent_of_weld))
        if has_limit == (self.measure in (Measure.NONE_PERMITTED, Measure.NOT_MEASURABLE)):
            raise ValueError(f"the measure {self.measure} {'takes no' if has_limit else 'needs a'} limit")
        is_sum = self.measure in (Measure.SUMMED_LENGTH, Measure.AREA_PERCENT)
        if not is_sum and any((self.window, self.window_t, self.gap_times_longest)):
            raise ValueError("only summed_length and area_percent take a window or a gap")
        if self.window and self.window_t:
            raise ValueError("give window or window_t, not both")
        if self.measure is Measure.AREA_PERCENT and not (self.window or self.window_t):
            raise ValueError("area_percent needs a window")
        return self


class Code(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1)
    version: str = Field(min_length=1)
    aliases: tuple[str, ...] = ()
    signed_off_by: str = ""
    near_limit_percent: float = Field(default=10, ge=0, le=50)
    rules: tuple[Rule, ...] = Field(alias="rule", min_length=1)

    @property
    def verified(self) -> bool:
        return bool(self.signed_off_by.strip())

    @cached_property
    def edition(self) -> str:
        """The version with a checksum of the limits, which shows an edit that left the version alone."""
        limits = self.model_dump_json(include={"rules", "near_limit_percent"}, exclude_none=True)
        return f"{self.version} ({hashlib.sha256(limits.encode()).hexdigest()[:6]})"


def code_key(name: str) -> str:
    """The same for "ISO 5817 B" and "EN ISO 5817:2014, level B"."""
    return re.sub(r"[\W_]", "", _FILLER.sub("", name.casefold().replace("_", " ")))


def codes_by_key(codes: Iterable[Code]) -> dict[str, Code]:
    """A table's own name wins over another's alias."""
    codes = list(codes)
    by_alias = {code_key(alias): code for code in codes for alias in code.aliases}
    return by_alias | {code_key(code.name): code for code in codes}


def load_codes(lab_folder: Path | None = None) -> tuple[Code, ...]:
    """The shipped tables, and the lab's, which replace those of the same name."""
    codes = _read_folder(SHIPPED_TABLES)
    if lab_folder is not None:
        codes |= _read_folder(lab_folder)
    return tuple(codes.values())


def _read_folder(folder: Path) -> dict[str, Code]:
    codes: dict[str, Code] = {}
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                code = _read_table(path)
                if codes.setdefault(code_key(code.name), code) is not code:
                    raise SettingsError(f"{path}: another table there is also called {code.name}: rename one")
    except OSError as error:
        raise SettingsError(f"setting acceptance_tables: {error.filename}: {error.strerror}") from None
    return codes


def _read_table(path: Path) -> Code:
    try:
        return Code.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(step + 1) if isinstance(step, int) else step for step in first["loc"])
        raise SettingsError(f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None
