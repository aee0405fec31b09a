"""Acceptance tables, and the set of rules that a lab has in force."""

import hashlib
import re
from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from weldwatch.assessment.wire_tables import WireTable
from weldwatch.domain import FLAW_NAMES

_FILLER = re.compile(
    r"\b\d+(?:st|nd|rd|th)\b|\b(?:19|20)\d\d\b"
    r"|\b(?:din|bs|nf|en|ansi|bpvc|std|standard|code|edition|ed|section|sect?|clause|para|table|fluid|service)\b"
    r"|\b(?:acceptance|acc|criteria|as|per|to|quality|class)\b|\b(?:level|lvl|al)(?![a-z])|(?<=\bdiv)ision"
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
    """One limit of an acceptance table. docs/acceptance.md explains each field."""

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
    aligned_at_least: Annotated[int, Field(ge=2)] | None = None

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
        if not is_sum and any((self.window, self.window_t, self.gap_times_longest, self.aligned_at_least)):
            raise ValueError("only summed_length and area_percent take a window, a gap or an alignment")
        if self.gap_times_longest and self.aligned_at_least:
            raise ValueError("give gap_times_longest or aligned_at_least, not both")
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
    """A code's name without its filler, so that "ISO 5817 B" and "EN ISO 5817:2014, level B" are one."""
    return re.sub(r"[\W_]", "", _FILLER.sub("", name.casefold().replace("_", " ")))


def codes_by_key(codes: Iterable[Code]) -> dict[str, Code]:
    """Indexes tables by their names and aliases. A table's own name wins over another's alias."""
    codes = list(codes)
    by_alias = {code_key(alias): code for code in codes for alias in code.aliases}
    return by_alias | {code_key(code.name): code for code in codes}


class LabRules(BaseModel):
    """The lab's naming patterns, acceptance tables and sizes, by which every film is assessed."""

    model_config = ConfigDict(frozen=True)

    patterns: tuple[str, ...] = ()
    share_patterns: dict[str, tuple[str, ...]] = {}
    default_code: str | None = None
    relevant_pore_mm: float
    codes: tuple[Code, ...]
    wire_tables: tuple[WireTable, ...] = ()

    def patterns_for(self, source: str) -> tuple[str, ...]:
        return self.share_patterns.get(source, self.patterns)

    def code_called(self, name: str) -> Code | None:
        return self._by_key.get(code_key(name))

    @property
    def definition(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)

    @cached_property
    def _by_key(self) -> dict[str, Code]:
        return codes_by_key(self.codes)
