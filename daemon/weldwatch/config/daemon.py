"""Shares, the queue and alerts."""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from weldwatch.config.welds import NamePatterns
from weldwatch.domain import Polarity


class Share(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: Path = Field(description="The folder to watch.", examples=["/mnt/scanner"])
    mm_per_px: float | None = Field(
        default=None, ge=0.002, le=2, description="This share's size of a pixel.", examples=[0.05]
    )
    film_width_mm: float | None = Field(
        default=None, ge=20, le=500, description="This share's film width.", examples=[100]
    )
    polarity: Polarity | None = Field(default=None, description="This share's polarity.")
    name_patterns: NamePatterns = Field(
        default=(), description="This share's naming patterns.", examples=[["{line}/{joint}_{segment}"]]
    )
    may_be_empty: bool = Field(
        default=False, description="People empty this folder, so an empty folder is not a dropped mount."
    )

    @property
    def source(self) -> str:
        """The absolute path. Links are not resolved, since that can block on a hung mount."""
        return os.path.normpath(self.path.absolute())


class DaemonSettings(BaseModel, defer_build=True):
    watch: tuple[Path, ...] = Field(
        default=(), description="Folders to watch, with their subfolders.", examples=[["/mnt/films"]]
    )
    shares: tuple[Share, ...] = Field(
        default=(), description="Folders to watch that have their own scale, polarity or naming."
    )
    scan_seconds: float = Field(default=4, ge=0.05, le=3600, description="Time between scans of a share.")
    settle_seconds: float = Field(
        default=4, ge=0, le=3600, description="How long a file must stay unchanged before it is copied."
    )
    damaged_wait_seconds: float = Field(
        default=60, ge=0, le=86400, description="How long a damaged file may take to complete before it fails."
    )
    busy_wait_seconds: float = Field(
        default=1800, ge=0, le=604800, description="How long a file may stay empty or locked before it fails."
    )
    share_timeout_seconds: float = Field(
        default=60, gt=0, le=3600, description="A share that does not answer for this long counts as lost."
    )
    film_timeout_seconds: float = Field(
        default=300, gt=0, le=86400, description="The longest that one try at a film may take."
    )
    film_memory_gb: float = Field(
        default=8, gt=0, le=1024, description="The most memory that the inspecting process may use."
    )
    film_tries: int = Field(
        default=3, ge=1, le=9, description="Tries at a file that crashes, hangs or exhausts the inspector."
    )
    takeover_seconds: float = Field(
        default=30, ge=1, le=3600, description="A worker that is silent for this long loses its films."
    )
    keep_originals_days: float | None = Field(
        default=None,
        gt=0,
        le=36500,
        description="Remove archived originals after this long. Default: keep them. Records always stay.",
        examples=[730],
    )
    alert_mail_to: tuple[str, ...] = Field(
        default=(), description="Who gets alerts on outages and faults by e-mail.", examples=[["it@plant.example"]]
    )
    crack_mail_to: tuple[str, ...] = Field(
        default=(),
        description="Who gets alerts on suspected cracks by e-mail. Default: those in alert_mail_to.",
        examples=[["qc@plant.example"]],
    )
    alert_urls: tuple[SecretStr, ...] = Field(
        default=(),
        description="Webhooks and chat services that get every alert, as Apprise URLs.",
        examples=[["jsons://hooks.plant.example/weldwatch"]],
    )
    low_disk_gb: float = Field(default=2, ge=0, description="Alert when less than this is free.")
    backlog_alert_minutes: float = Field(
        default=30, gt=0, le=525600, description="Alert when a new film has waited this long."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The least severe lines that the daemon logs."
    )

    @property
    def alert_gap(self) -> str | None:
        """Says what nobody is alerted to, if anything."""
        if self.alert_mail_to or self.alert_urls:
            return None
        untold = "a lost share" if self.crack_mail_to else "a crack or a lost share"
        return f"nobody is told of {untold} at once. Set alert_mail_to or alert_urls"

    @property
    def watched(self) -> list[Share]:
        plain = (Share(path=path) for path in self.watch)
        return list({share.source: share for share in (*plain, *self.shares)}.values())
