"""The values that pass between stages. Coordinates are (x, y) pixels of the upright original."""

from weldwatch.domain.hints import FilmHints, FilmTags, Polarity, Scale, ScaleSource
from weldwatch.domain.indications import SHAPE_FEATURES, Drawing, Form, Indication, MachineSize, Shape
from weldwatch.domain.kinds import (
    FLAW_NAMES,
    ISO_ELONGATED_CAVITY,
    ISO_PORE_CLUSTER,
    ISO_PORE_LINE,
    NAMES_TO_GIVE,
    PORE_CLUSTER,
    PORE_GROUP_GAP_MM,
    FlawName,
    Kind,
    gravest,
)
from weldwatch.domain.lead import Belt, BeltMark, Iqi, Lettering, Wire, belt_words
from weldwatch.domain.places import Box, Point, Polygon
from weldwatch.domain.results import Inspection, ModelStamp, Page, Pictures, Tone
from weldwatch.domain.states import Disposition, FileState, ReviewState, Status, Verdict

__all__ = [
    "FLAW_NAMES",
    "ISO_ELONGATED_CAVITY",
    "ISO_PORE_CLUSTER",
    "ISO_PORE_LINE",
    "NAMES_TO_GIVE",
    "PORE_CLUSTER",
    "PORE_GROUP_GAP_MM",
    "SHAPE_FEATURES",
    "Belt",
    "BeltMark",
    "Box",
    "Disposition",
    "Drawing",
    "FileState",
    "FilmHints",
    "FilmTags",
    "FlawName",
    "Form",
    "Indication",
    "Inspection",
    "Iqi",
    "Kind",
    "Lettering",
    "MachineSize",
    "ModelStamp",
    "Page",
    "Pictures",
    "Point",
    "Polarity",
    "Polygon",
    "ReviewState",
    "Scale",
    "ScaleSource",
    "Shape",
    "Status",
    "Tone",
    "Verdict",
    "Wire",
    "belt_words",
    "gravest",
]
