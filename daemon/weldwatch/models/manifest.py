"""A model is a folder: a weights file for each network, and a manifest that says how they were made and are used."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from weldwatch.domain import SHAPE_FEATURES, Kind, ModelStamp
from weldwatch.errors import ModelError
from weldwatch.imaging.relief import OUTLINE_MM_PER_PX
from weldwatch.imaging.tiles import TILE_MM_PER_PX, TileForm
from weldwatch.models.labels import TILE_LABELS
from weldwatch.models.perceptron import Perceptron
from weldwatch.models.topology import Ranges

SHIPPED_MODEL = Path(__file__).parent / "shipped"
MANIFEST_FILE = "manifest.json"
NETWORKS = ("locator", "outliner", "classifier")
_FORMAT_1_KINDS = (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION, Kind.SLAG, Kind.UNDERCUT, Kind.PORE)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Thresholds(_Strict):
    outline: float = Field(default=0.25, gt=0, lt=1, description="Pixels above this belong to an outline.")
    proposal: float = Field(default=0.4, gt=0, lt=1, description="An outline must reach this somewhere.")
    crack: float = Field(default=0.6, gt=0, lt=1, description="A crack of less confidence is reported as `other`.")
    lack: float = Field(default=0.3, gt=0, lt=1, description="The least confidence at which a planar flaw is kept.")
    pore: float = Field(default=0.75, gt=0, lt=1)
    tungsten: float = Field(default=0.5, gt=0, lt=1)
    other: float = Field(default=0.8, gt=0, lt=1, description="Likewise for a hollow or a hole.")
    other_agreed: float = Field(default=0.6, gt=0, lt=1, description="Likewise for slag and undercut.")
    """Format 1 gave it this name, and a model's checksum covers that."""
    pore_name: float = Field(default=0.8, gt=0, lt=1, description="A short line this likely a pore is named one.")
    crack_name: float = Field(default=0.35, gt=0, lt=1, description="A line this likely a crack is named one.")
    dispute: float = Field(default=0.65, gt=0, lt=1, description="The shape network disagrees only when this sure.")

    def of(self, kind: Kind) -> float:
        """The least confidence at which a flaw of this kind is kept."""
        return float(getattr(self, threshold_name(kind)))


def threshold_name(kind: Kind) -> str:
    """The field of `Thresholds` that keeps or drops a flaw of this kind."""
    match kind:
        case Kind.CRACK | Kind.LACK_OF_FUSION | Kind.LACK_OF_PENETRATION:
            return "lack"
        case Kind.PORE:
            return "pore"
        # What the outliner finds with no name has a sharp rim, as tungsten has and no sound bead does.
        case Kind.TUNGSTEN | Kind.OTHER:
            return "tungsten"
        case Kind.SLAG | Kind.UNDERCUT:
            return "other_agreed"
    return "other"


class Calibration(_Strict):
    """Logistic models, each a weight for every named clue."""

    line_is_flaw: dict[str, float]
    pore_is_flaw: dict[str, float]
    """It serves for all that is not a line."""
    line_is_pore: dict[str, float]
    line_is_crack: dict[str, float]


class Training(_Strict):
    start: str
    """The weights that it started from."""
    films: tuple[str, ...]
    validation_films: tuple[str, ...] = ()
    validation_accuracy: float | None = None
    steps: dict[str, int]
    seed: int


class Manifest(_Strict):
    format: Literal[1, 2] = 1
    """Format 1 has smaller U-Nets, and its outliner sees only a few millimetres at a time."""
    name: str
    classes: tuple[str, ...]
    kinds: tuple[Kind, ...] = _FORMAT_1_KINDS
    """Those that the outliner tells apart, in the order of its outputs."""
    tile_px: int
    tile_mm_per_px: float
    tile_std: float | None = Field(default=None, gt=0)
    outline_mm_per_px: float
    normalisation: str
    thresholds: Thresholds
    calibration: Calibration
    shape_network: Perceptron | None = None
    """Without it there is no second opinion."""
    ranges: dict[str, Ranges] = Field(default_factory=dict)
    """By network. On OpenVINO, one that has them runs in 8 bits."""
    training: Training
    sha256: dict[str, str]
    """By network."""

    @field_validator("shape_network")
    @classmethod
    def _takes_shape_and_place(cls, network: Perceptron | None) -> Perceptron | None:
        if network and len(network.mean) != len(SHAPE_FEATURES) + 1:
            raise ValueError("its inputs must be the eight shape features and the place")
        return network

    @property
    def tile_form(self) -> TileForm:
        return TileForm(px=self.tile_px, std=self.tile_std)


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest

    def weights(self, network: str) -> Path:
        return weights_file(self.folder, network)

    @property
    def stamp(self) -> ModelStamp:
        """The name and checksum by which results cite this model.

        The checksum is the manifest's, so it covers the weights and everything else that decides a result.
        """
        # Only what the file says counts, so that a field added by a later version changes no checksum.
        digest = hashlib.sha256(self.manifest.model_dump_json(exclude_unset=True).encode()).hexdigest()
        thresholds = self.manifest.thresholds.model_dump(exclude_none=True)
        return ModelStamp(name=self.manifest.name, sha256=digest, thresholds=thresholds)


def conventions(form: TileForm) -> dict[str, object]:
    """The manifest's fields that say how this version feeds the networks and reads their answers."""
    return {
        "classes": TILE_LABELS,
        "tile_px": form.px,
        "tile_std": form.std,
        "tile_mm_per_px": TILE_MM_PER_PX,
        "outline_mm_per_px": OUTLINE_MM_PER_PX,
        "normalisation": form.normalisation,
    }


def weights_file(folder: Path, network: str) -> Path:
    return folder / f"{network}.safetensors"


def checksums(folder: Path) -> dict[str, str]:
    digests = {}
    for network in NETWORKS:
        with weights_file(folder, network).open("rb") as file:
            digests[network] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def read_model(folder: Path | None) -> Model:
    """Reads and checks a model's folder.

    The shipped model when `folder` is None. Weights that differ from the manifest's checksums are refused.
    """
    folder = folder or SHIPPED_MODEL
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_text(encoding="utf-8-sig"))
        found = checksums(folder)
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: a model is a folder made by `weldwatch train`") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ModelError(f"{folder / MANIFEST_FILE} is not a valid manifest: {where} {first['msg']}") from None
    for name, needed in conventions(manifest.tile_form).items():
        if (stated := getattr(manifest, name)) != needed:
            raise ModelError(f"{folder / MANIFEST_FILE} has {name} {stated}, but this version needs {needed}")
    for network, digest in found.items():
        if manifest.sha256.get(network) != digest:
            raise ModelError(f"{weights_file(folder, network)} has the wrong checksum: install or copy it again")
    return Model(folder, manifest)
