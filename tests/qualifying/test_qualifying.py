import json
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from support.installations import command_line
from support.model_folders import variant
from support.review_lab import Lab
from weldwatch.archive.qualifications import latest_qualification
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, FilmHints, Kind
from weldwatch.evaluation.lab_films import films_in_files, films_in_records
from weldwatch.evaluation.qualification import Call, Qualification, changes
from weldwatch.models.manifest import read_model
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened


@pytest.fixture
def weldwatch(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return command_line(monkeypatch, capsys)


def test_a_blind_model_is_shown_up_on_the_records_and_the_result_is_filed(weldwatch):
    settings, film = load_settings(data="data"), simulate_film(3, [], 120, mm_per_px=0.1)
    Path("data").mkdir()
    with opened(settings) as database:
        Lab(settings, database).add_film(name="<b>.png", pixels=film.pixels)
    blind = variant(Path("blind"), **dict.fromkeys(read_model(None).stamp.thresholds, 0.9999999))
    options = "--data=data", "--json", "--html=page.html", "--copies=3", "--kind=crack", "--grains=15"
    code, output, error = weldwatch("qualify", "--model", blind, "--against=shipped", *options)
    result = json.loads(output)
    assert code == 1, error
    assert (result["kinds"]["crack"]["found"], result["kinds"]["crack"]["a90_95_mm"]) == (0, None)
    cracks = result["against"][0]
    assert (cracks["new"], cracks["is_worse"]) == (0, True)
    assert result["metres"] == pytest.approx(0.12, abs=0.01)
    page = Path("page.html").read_text()
    assert "The flaws are virtual" in page
    assert "A missed virtual crack" in page
    assert "So few films say little" in page
    assert "&lt;b&gt;.png" in page
    assert latest_qualification(settings.archive_folder, read_model(blind).stamp.sha256).films["scale"] == [0.1]
    assert latest_qualification(settings.archive_folder, read_model(None).stamp.sha256) is None


def test_fewer_false_pores_do_not_hide_one_more_false_crack():
    def calling(*kinds):
        film = SimpleNamespace(trials=[], real_flaws=[], false_calls=[Call(kind, 2, b"") for kind in kinds])
        return Qualification(model=None, kinds=(), seed=0, films=[film], left_out=[])

    compared = changes(calling(Kind.SLAG, *[Kind.PORE] * 9), calling(Kind.SLAG, Kind.CRACK))
    assert [(each.name, each.old, each.new, each.is_worse) for each in compared] == [
        ("false calls of crack", 0, 1, True),
        ("false calls of slag", 1, 1, False),
        ("false calls of pore", 9, 0, False),
    ]


def test_films_that_cannot_be_used_are_named_with_the_cause(weldwatch):
    cv2.imwrite("unscaled.png", simulate_film(3, [], 50, mm_per_px=0.1).pixels)
    Path("empty.jpg").touch()
    code, _, error = weldwatch("qualify", ".", "missing.tif", "--html=page.html")
    assert code == 2
    assert all(cause in error for cause in ("has no scale", "is empty", "no such file"))
    assert not Path("page.html").exists()
    assert "the kinds are crack" in weldwatch("qualify", ".", "--kind=dent")[2]


def test_accepted_films_come_first_and_none_counts_twice_or_after_training(settings, database, tmp_path):
    lab = Lab(settings, database)
    accepted, flawed, trained, _ = (lab.add_film(name=name) for name in ("accepted", "flawed", "trained", "unread"))
    lab.decide(accepted, "dispose", Disposition.ACCEPT, "sound")
    lab.decide(flawed, "draw", Kind.SLAG, Box(100, 330, 80, 20))
    cases = films_in_records(settings, {lab.film(trained).sha256: "trained"}).cases
    assert [(each.path.name, len(each.flaws)) for each in cases] == [("accepted", 0), ("unread", 0), ("flawed", 1)]
    assert len(films_in_files([cases[0].file] * 2, FilmHints(), {}).cases) == 1
