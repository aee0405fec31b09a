import json
import signal
import subprocess
import sys
import tomllib

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from weldwatch.cli import build_app
from weldwatch.config import load_settings
from weldwatch.domain import Scale, ScaleSource
from weldwatch.errors import InputError
from weldwatch.inspection.hints import film_hints


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def test_inspect_prints_a_line_a_film_and_nothing_else(flawed, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        cv2.imwrite(str(tmp_path / folder / "film.jpg"), flawed.pixels)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "a/film.jpg").read_bytes()[:90_000])
    arguments = ["inspect", "--json", "--mm-per-px", "0.04", "--overlay", "out", "a/film.jpg", "cut.jpg", "b/film.jpg"]
    done = subprocess.run([sys.executable, "-m", "weldwatch", *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    first, cut, last = map(json.loads, done.stdout.splitlines())
    assert (first["path"], first["status"], first["mm_per_px"]) == ("a/film.jpg", "suspect", 0.04)
    assert (first["scale_source"], first["indications"]) == ("option", last["indications"])
    crack = first["indications"][0]
    assert (crack["kind"], crack["iso_6520"], len(crack["box"])) == ("crack", "100", 4)
    assert crack["length_mm"] == pytest.approx(crack["length_px"] * 0.04, abs=0.01)
    assert (cut["status"], cut["indications"], bool(cut["reason"])) == ("not_evaluable", [], True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["film-2-overlay.jpg", "film-overlay.jpg"]


def test_a_second_ctrl_c_ends_a_command_whose_threads_are_busy():
    script = """
import signal
from weldwatch.cli.progress import second_interrupt_kills
signal.signal(signal.SIGINT, signal.default_int_handler)
with second_interrupt_kills():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        print("waiting", flush=True)
        signal.raise_signal(signal.SIGINT)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGINT, "waiting\n", "")


def test_classify_labels_tiles_of_any_size_and_explains_the_rest(flawed, tmp_path):
    flat = np.random.default_rng(0).normal(130, 3, (80, 80))
    pore = flat - 30 * np.sqrt(np.maximum(1 - (np.hypot(*np.mgrid[-40:40, -40:40]) / 12) ** 2, 0))
    pictures = {"flat": flat, "pore": pore, "film": flawed.pixels, "large": cv2.resize(pore, (227, 227))}
    for name, pixels in pictures.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), pixels.astype(np.uint8))
    rows = map(json.loads, run("classify", "--json", *(tmp_path / f"{name}.png" for name in pictures)).splitlines())
    flat, pore, film, large = rows
    assert [row["label"] for row in (flat, pore, film, large)] == ["no_defect", "pore", None, "pore"]
    assert sum(pore["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert "use `inspect`" in film["reason"]


def test_evaluate_counts_finds_misses_and_false_calls(flawed, sound, tmp_path):
    cv2.imwrite(str(tmp_path / "<b>.bmp"), flawed.pixels)
    cv2.imwrite(str(tmp_path / "sound.bmp"), sound.pixels)
    # The crack is labelled, the other two flaws are not, and one label marks a flaw that is not there.
    crack = ";".join(map(str, flawed.flaws[0].box))
    table = f"File;Kind;X;Y;Width;Height\r\n<b>.bmp;Crack;{crack}\r\n<b>.bmp;slag;900;50;30;30\r\n\r\nsound.bmp\r\n"
    (tmp_path / "labels.csv").write_text(table, encoding="utf-8-sig")
    options = "--json", "--mm-per-px", 0.04, "--html", tmp_path / "page.html"
    result = json.loads(run("evaluate", tmp_path / "labels.csv", *options))
    found = {(row["kind"], row["size"]): row["found"] for row in result["detection"]}
    assert found["crack", "all"] == {"hits": 1, "total": 1, "interval": [pytest.approx(0.2065, abs=1e-3), 1]}
    assert found["slag", "0.8 to 2 mm"]["hits"] == 0
    assert result["sound_films_clear"]["hits"] == 1
    assert {call["kind"] for call in result["false_calls"]} == {"pore", "lack_of_penetration"}
    assert result["false_calls_per_metre"] == pytest.approx(len(result["false_calls"]) / 0.22, rel=0.03)
    page = (tmp_path / "page.html").read_text()
    assert page.count("<img") == 1 + len(result["false_calls"])
    assert "&lt;b&gt;.bmp" in page


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.png,crack,1,1,1,1", "no file"),
        ("labels.csv,dent,1,1,1,1", "not a kind"),
        ("labels.csv,pore,1,1", "whole"),
    ],
)
def test_evaluate_names_a_bad_row(tmp_path, row, message):
    (tmp_path / "labels.csv").write_text(f"file,kind,x,y,width,height\n{row}\n")
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        run("evaluate", tmp_path / "labels.csv")


def test_calibrate_saves_a_scale_that_results_record(tmp_path):
    config = tmp_path / "weldwatch.toml"
    config.write_text("# Bay 2\nmm_per_px = 0.1\nrelevant_pore_mm = 1.0\n\n[[shares]]\npath = 'films'\n")
    printed = run("calibrate", "100,200", "3100,4200", "--mm", 200, "--save", "--config", config)
    assert tomllib.loads(printed) == {"calibrated_mm_per_px": 0.04}
    assert film_hints(load_settings(config)).scale == Scale(mm_per_px=0.04, source=ScaleSource.CALIBRATION)
    assert config.read_text().startswith("# Bay 2\n")


def test_calibrate_refuses_points_too_close_to_trust():
    with pytest.raises(InputError, match="50 px apart"):
        run("calibrate", "0,0", "30,40", "--mm", 2)
