"""Turns the picture of one line into characters, with the PP-OCR recogniser that comes in the package rapidocr.

Only that file of weights is used. The package itself is never imported, so nothing can be downloaded.
"""

import string
import threading
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np

from weldwatch.errors import ModelError
from weldwatch.imaging.arrays import Floats, softmax
from weldwatch.machine import usable_cores
from weldwatch.models.topology import Run

LINE_PX = 32
_STEP_PX = 8
UNKNOWN = "?"
_ALPHABET = ("", *string.digits, *string.ascii_uppercase, *"-+/.", "Ø", UNKNOWN)
"""The first stands for no character."""

_WEIGHTS = "rapidocr/models/PP-OCRv6_rec_small.onnx"
_SAME_AS = {" ": "", **dict.fromkeys("_–—一~", "-"), **dict.fromkeys("φΦø", "Ø"), "×": "X", "十": "+", "·": "."}
# Lead has only capitals. Other small letters are what turned or spoilt capitals are taken for.
_SAME_AS |= {each: each.upper() for each in "cijkopsuvwxyz"}
# Of its 18,000 characters, these few stay so that what is no letter has something else to be taken for.
_DECOYS = "年月日口中田■□●○↑↓←→∀∃ƎИЯГ⊥"
# Each new width costs the network a fresh plan, so there are few.
_WIDTH_STEP_PX = 32


class Character(NamedTuple):
    text: str
    confidence: float
    column: int


class Recogniser:
    """Loads the network when it is first used. Any thread may call it."""

    def __init__(self) -> None:
        self._loaded: tuple[Run, Floats] | None = None
        self._loading = threading.Lock()

    def warm_up(self) -> None:
        self.read(np.zeros((LINE_PX, LINE_PX), np.float32))

    def read(self, line: Floats) -> list[Character]:
        """The likeliest reading of a picture that is LINE_PX high, with lead 1 and film 0."""
        with self._loading:
            run, folding = self._loaded = self._loaded or _load()
        width = line.shape[1]
        padded = np.pad(line.astype(np.float32), ((0, 0), (0, -width % _WIDTH_STEP_PX)))
        chances = softmax(run(1 - 2 * padded[None, None])[0]) @ folding
        best = chances.argmax(axis=1)
        # A character that lasts several steps counts once.
        spells = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
        return [
            Character(
                _ALPHABET[index],
                float(chances[steps, index].max()),
                min(int((steps.mean() + 0.5) * _STEP_PX), width - 1),
            )
            for steps in spells
            if (index := best[steps[0]])
        ]


def _load() -> tuple[Run, Floats]:
    from weldwatch.models.on_openvino import load_recogniser

    file = Path(str(distribution("rapidocr").locate_file(_WEIGHTS)))
    if not file.is_file():
        raise ModelError(f"the weights that read lead letters are missing: reinstall rapidocr, which brings {file}")
    run, known = load_recogniser(
        file, LINE_PX, lambda each: each.isascii() or each in _SAME_AS or each in _DECOYS, usable_cores()
    )
    names = (_SAME_AS.get(each, each) for each in known)
    columns = [_ALPHABET.index(name if name in _ALPHABET else UNKNOWN) for name in names]
    return run, np.eye(len(_ALPHABET), dtype=np.float32)[columns]
