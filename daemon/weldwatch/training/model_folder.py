"""Starts and finishes a model's folder, for every recipe."""

import shutil
from pathlib import Path

from weldwatch.archive.files import write_whole
from weldwatch.domain import Kind
from weldwatch.imaging.tiles import TileForm
from weldwatch.models.manifest import (
    MANIFEST_FILE,
    NETWORKS,
    Calibration,
    Model,
    Thresholds,
    Training,
    checksums,
    conventions,
    read_model,
    weights_file,
)
from weldwatch.models.perceptron import Perceptron
from weldwatch.models.topology import Ranges
from weldwatch.training.record import TrainingRecord
from weldwatch.training.run import WORK_FOLDERS

UNETS = ("locator", "outliner")


def to_build_on(base: Model) -> Model:
    """The model whose U-Nets and thresholds a new one takes. Those of format 1 are blind to wide flaws."""
    return read_model(None) if base.manifest.format == 1 else base


def start_draft(work: Path, base: Model) -> Path:
    """A folder with every network of `base` but its classifier. A recipe replaces those that it trains."""
    draft = work / "draft"
    draft.mkdir(parents=True, exist_ok=True)
    for network in UNETS:
        shutil.copyfile(base.weights(network), weights_file(draft, network))
    return draft


def finish_model(
    out: Path,
    draft: Path,
    base: Model,
    *,
    form: TileForm,
    kinds: tuple[Kind, ...] | None = None,
    ranges: dict[str, Ranges],
    thresholds: Thresholds | None = None,
    calibration: Calibration,
    shape_network: Perceptron | None = None,
    training: Training,
    record: TrainingRecord,
) -> Model:
    """Writes the finished model.

    The manifest comes last, so an interrupted run leaves no model. Its other fields are those of `base`.
    """
    for network in NETWORKS:
        write_whole(weights_file(out, network), weights_file(draft, network).read_bytes())
    record.write(out)
    manifest = base.manifest.model_copy(
        update={
            "name": out.resolve().name,
            "kinds": kinds or base.manifest.kinds,
            **conventions(form),
            "ranges": ranges,
            "thresholds": thresholds or base.manifest.thresholds,
            "calibration": calibration,
            "shape_network": shape_network or base.manifest.shape_network,
            "training": training,
            "sha256": checksums(out),
        }
    )
    write_whole(out / MANIFEST_FILE, f"{manifest.model_dump_json(indent=2)}\n".encode())
    model = read_model(out)
    for work in out.glob(WORK_FOLDERS):
        shutil.rmtree(work, ignore_errors=True)
    return model
