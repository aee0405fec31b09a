"""Where records, films and reports are kept."""

import re
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr, field_validator

_POSTGRES_URL = re.compile(r"postgres(ql)?(\+\w+)?://([^:/@]*(:[^@]*)?@)?(\[[^\]@]+\]|[^:/@]*)(:\d+)?/[^@?]+(\?.*)?")


class StorageSettings(BaseModel, defer_build=True):
    data: Path = Field(default=Path("weldwatch-data"), description="Folder for the database, archive and reports.")
    database_url: SecretStr | None = Field(
        default=None,
        description="PostgreSQL URL. Without it, records are in SQLite in the data folder.",
        examples=["postgresql://weldwatch:PASSWORD@db.example/weldwatch"],
    )
    archive: Path | None = Field(
        default=None,
        description="Folder for copies of films, shared by all workers. Default: in the data folder.",
        examples=["/srv/weldwatch/archive"],
    )

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        # A stray @ would make part of the password the host's name, which error messages show.
        if url is not None and not _POSTGRES_URL.fullmatch(url.get_secret_value()):
            raise ValueError(
                "write it as postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the password. "
                "For SQLite, leave it out and set data"
            )
        return url

    @property
    def sqlite_file(self) -> Path:
        return self.data / "weldwatch.sqlite"

    @property
    def moved_sqlite_file(self) -> Path:
        """What `weldwatch migrate` leaves."""
        return self.data / "weldwatch.sqlite.moved"

    @property
    def archive_folder(self) -> Path:
        return self.archive or self.data / "archive"

    @property
    def reports_folder(self) -> Path:
        return self.data / "reports"
