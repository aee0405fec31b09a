import importlib
import itertools
from pathlib import Path

import cv2
import pytest

from weldwatch.config.inspection import InspectionSettings
from weldwatch.domain import FilmHints, Kind, Scale, ScaleSource
from weldwatch.inspection.inspector import Inspector
from weldwatch.simulator import simulate_film


@pytest.fixture(scope="package")
def inspector():
    return Inspector(InspectionSettings())


@pytest.fixture(scope="package")
def flawed():
    return simulate_film(2, [Kind.CRACK, Kind.PORE, Kind.LACK_OF_PENETRATION], 110)


@pytest.fixture(scope="package")
def sound():
    return simulate_film(5, [], 110)


@pytest.fixture
def scorer(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.fixture
def inspect(inspector, tmp_path):
    """Saves pixels as a file, and inspects that."""
    numbers = itertools.count()

    def run(pixels, mm_per_px=None, suffix=".bmp", **hints):
        path = tmp_path / f"{next(numbers)}{suffix}"
        assert cv2.imwrite(str(path), pixels)
        scale = mm_per_px and Scale(mm_per_px=mm_per_px, source=ScaleSource.OPTION)
        return inspector.inspect(path, FilmHints(scale=scale, **hints))[0]

    return run
