"""Where records, films and reports are kept."""

from pathlib import Path

from pydantic import BaseModel, Field, SecretStr


class StorageSettings(BaseModel):
    data: Path = Field(
        default=Path("weldwatch-data"), description="Folder for the database, archive and reports."
    )
    database_url: SecretStr | None = Field(
        default=None, description="PostgreSQL URL. Without it, records are in SQLite in the data folder."
    )
    archive: Path | None = Field(
        default=None,
        description="Folder for copies of films, shared by all workers. Default: in the data folder.",
    )

    @property
    def archive_folder(self) -> Path:
        return self.archive or self.data / "archive"

    @property
    def reports_folder(self) -> Path:
        return self.data / "reports"
