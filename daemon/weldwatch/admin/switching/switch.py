"""Puts a model in use. Whatever can be refused is refused before the choice changes."""

from contextlib import suppress
from pathlib import Path

from weldwatch.admin.switching.catalogue import ListedModel
from weldwatch.admin.switching.trial import try_out
from weldwatch.archive.films import Archive
from weldwatch.archive.models import ModelArchive
from weldwatch.config import Settings
from weldwatch.errors import InputError, ModelError, SettingsError, StoreError
from weldwatch.jobs.inspectors import refuse_unless_calibrated
from weldwatch.models.manifest import MANIFEST_FILE, Model, read_model
from weldwatch.store.database import opened
from weldwatch.store.ledger import newest_copy


def previous_model(settings: Settings) -> Model:
    """The model that was in use before the latest switch."""
    models = ModelArchive(settings.archive_folder)
    if not models.latest():
        raise InputError(f"no model has been switched in {settings.archive_folder}, so there is none to go back to")
    switches = models.switches()
    return read_model(models.folder_of(switches[-2]) if len(switches) > 1 else None)


def switch_to(settings: Settings, model: Model, reason: str = "", *, trial: bool = True) -> bool:
    """Puts a model in use, or returns False if it was already. With `trial`, it must first find simulated cracks."""
    if settings.model:
        raise SettingsError(
            f"the setting model holds this installation to {settings.model}, so a switch would have no effect. "
            "Remove the setting and restart the daemon and workers; `models use` takes that folder too"
        )
    refuse_unless_calibrated(model)
    _require_archive(settings)
    models = ModelArchive(settings.archive_folder)
    folder = _install(models, model, trial=trial)
    # A damaged record is mended by a new one.
    with suppress(ModelError):
        latest = models.latest()
        if models.folder_of(latest) == folder and not (latest and folder and latest.sha256 != model.stamp.sha256):
            return False
    models.record(folder, model.stamp, reason)
    return True


def _require_archive(settings: Settings) -> None:
    """Refuses a mistyped folder or a dropped mount, where a switch would seem to work and change nothing."""
    archive = Archive(settings.archive_folder)
    if archive.is_in_use():
        return
    if not settings.data.is_dir():
        raise StoreError(
            f"there is no data folder {settings.data.resolve()}. Give the daemon's --data or --config, "
            "or make the folder if the daemon has yet to run"
        )
    with opened(settings) as database, database.connect() as connection:
        if newest_copy(connection):
            raise StoreError(f"{archive.root} is not the daemon's archive. Mount it, or check the setting archive")
    archive.prepare()


def _install(models: ModelArchive, model: Model, *, trial: bool) -> Path | None:
    """Copies the model into the archive and returns its folder. The shipped model needs neither copy nor trial."""
    shipped = ListedModel.read(None).model
    if shipped and shipped.stamp == model.stamp:
        return None
    for folder in models.folders():
        if folder.resolve() == model.folder.resolve():
            if trial:
                try_out(folder, model.stamp.name)
            return folder
    with models.draft_of(model.folder) as draft:
        copy = ListedModel.read(draft).model
        if not copy or copy.stamp != model.stamp:
            raise ModelError(
                f"{model.folder} did not arrive intact in the archive. Try again once nothing writes to it"
            )
        if trial:
            try_out(draft, model.stamp.name)
        return models.keep(draft, model.stamp, last=MANIFEST_FILE)
