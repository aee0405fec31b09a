"""Shifts, reports and mail."""

import mimetypes
from datetime import time
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    FilePath,
    SecretStr,
    field_validator,
    model_validator,
)

from weldwatch.errors import SettingsError
from weldwatch.shifts import ShiftCalendar, ShiftRule

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LOGO_LIMIT = 500_000


def _weekday(typed: str) -> str:
    for name in WEEKDAYS:
        if len(typed) >= 3 and name.startswith(typed.casefold()):
            return name
    raise ValueError(f"{typed!r} is not a weekday: write mon, tue, wed, thu, fri, sat or sun")


def _mail_address(typed: str) -> str:
    from email.errors import HeaderParseError
    from email.headerregistry import Address

    try:
        return Address(addr_spec=typed.strip()).addr_spec
    except (ValueError, IndexError, AttributeError, HeaderParseError):
        raise ValueError(f"{typed!r} is not a mail address: write it as qc@example.com") from None


def _server_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except ZoneInfoNotFoundError:
        raise SettingsError("the server's time zone is unclear: set time_zone, such as Europe/Berlin") from None


MailAddress = Annotated[str, AfterValidator(_mail_address)]


class ShiftSetting(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=40, description="Its name in reports and queries.")
    start: time = Field(description="When it starts, by the wall clock.")
    end: time = Field(description="When it ends. At or before its start, this is on the next date.")
    days: tuple[Annotated[str, AfterValidator(_weekday)], ...] = Field(
        default=WEEKDAYS, min_length=1, description="The weekdays on which it starts."
    )

    @field_validator("start", "end", mode="before")
    @classmethod
    def _wall_time(cls, typed: object) -> time:
        # A bare 6 would otherwise be read as six seconds past midnight.
        try:
            parsed = time.fromisoformat(str(typed).strip().replace("24:00", "00:00").zfill(5))
            if ":" in str(typed) and parsed.tzinfo is None:
                return parsed
        except ValueError:
            pass
        raise ValueError(f'{typed!r} is not a time of day: write it as "06:00"')


class ReportSettings(BaseModel, defer_build=True):
    time_zone: str | None = Field(
        default=None,
        description="Zone of shifts and of all times shown, such as Europe/Berlin. Default: the server's.",
        examples=["Europe/Berlin"],
    )
    shifts: tuple[ShiftSetting, ...] = Field(
        default=(
            ShiftSetting(name="morning", start=time(6), end=time(14)),
            ShiftSetting(name="afternoon", start=time(14), end=time(22)),
            ShiftSetting(name="night", start=time(22), end=time(6)),
        ),
        min_length=1,
        description="Each shift's name, start, end and, if it is not worked daily, the days it starts on.",
    )
    site_name: str = Field(
        default="", max_length=80, description="Heads each report and each mail subject.", examples=["North Yard QC"]
    )
    report_logo: FilePath | None = Field(
        default=None, description="PNG, JPEG or SVG file of up to 500 kB, shown on each report.", examples=["logo.png"]
    )
    report_templates: DirectoryPath | None = Field(
        default=None,
        description="Folder whose files replace the report templates of the same name.",
        examples=["report-templates"],
    )
    report_pdf: bool = Field(
        default=False, description="Also write each scheduled report as a PDF. Needs the pdf extra."
    )
    repair_limit_percent: float = Field(
        default=5, gt=0, le=100, description="Reports mark an overall repair rate by joint above this."
    )
    welder_repair_limit_percent: float = Field(
        default=7.5, gt=0, le=100, description="Reports mark a welder's repair rate by joint above this."
    )
    welder_length_limit_percent: float = Field(
        default=0.4, gt=0, le=100, description="Reports mark a welder's repair rate by length above this."
    )
    mail_to: tuple[MailAddress, ...] = Field(
        default=(),
        description="Who gets the nightly report. With nobody, no mail is sent.",
        examples=[["qc@plant.example"]],
    )
    mail_from: MailAddress | None = Field(
        default=None, description="Sender's address. Needed with mail_to.", examples=["weldwatch@plant.example"]
    )
    smtp_host: str | None = Field(
        default=None, description="Mail server. Needed with mail_to.", examples=["mail.plant.example"]
    )
    smtp_port: int | None = Field(
        default=None, ge=1, le=65535, description="Default: 587 for starttls, 465 for tls, 25 for none.", examples=[587]
    )
    smtp_security: Literal["starttls", "tls", "none"] = Field(
        default="starttls", description="How the connection to the mail server is encrypted."
    )
    smtp_user: str | None = Field(
        default=None, description="Account on the mail server, if it needs one.", examples=["weldwatch"]
    )
    smtp_password: SecretStr | None = Field(default=None, description="That account's password.", examples=["..."])

    @property
    def calendar(self) -> ShiftCalendar:
        return _calendar(self.shifts, self.time_zone or _server_zone())

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return None if name is None else ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone: write it as Europe/Berlin or UTC") from None

    @field_validator("shifts")
    @classmethod
    def _shifts_fit_together(cls, shifts: tuple[ShiftSetting, ...]) -> tuple[ShiftSetting, ...]:
        try:
            _calendar(shifts, "UTC")
        except SettingsError as error:
            raise ValueError(str(error)) from None
        return shifts

    @field_validator("report_logo")
    @classmethod
    def _small_picture(cls, logo: Path | None) -> Path | None:
        if logo and mimetypes.guess_type(logo.name)[0] not in ("image/png", "image/jpeg", "image/svg+xml"):
            raise ValueError("use a .png, .jpg or .svg file")
        if logo and logo.stat().st_size > LOGO_LIMIT:
            raise ValueError("the file is over 500 kB: use a smaller one")
        return logo

    @model_validator(mode="after")
    def _mail_is_complete(self) -> Self:
        for needed in ("smtp_host", "mail_from"):
            if self.mail_to and not getattr(self, needed):
                raise SettingsError(f"setting {needed}: mail_to is set, so set this too")
        if self.smtp_user and not self.smtp_password:
            raise SettingsError("setting smtp_password: smtp_user is set, so set this too")
        if self.smtp_user and self.smtp_security == "none":
            raise SettingsError("setting smtp_security: none would expose the password; use starttls or tls")
        return self


@cache
def _calendar(shifts: tuple[ShiftSetting, ...], zone: str) -> ShiftCalendar:
    rules = (
        ShiftRule(name=s.name, start=s.start, end=s.end, weekdays=frozenset(map(WEEKDAYS.index, s.days)))
        for s in shifts
    )
    return ShiftCalendar(zone=ZoneInfo(zone), rules=tuple(rules))
