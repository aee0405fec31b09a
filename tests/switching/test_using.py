import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support.model_folders import variant
from support.review_lab import Lab
from weldwatch.admin.switching import trial
from weldwatch.archive.films import Archive
from weldwatch.archive.models import read_choice
from weldwatch.cli.options import settings_with_model
from weldwatch.config import load_settings
from weldwatch.errors import ModelError
from weldwatch.imaging.tiles import TileForm
from weldwatch.jobs.inspectors import Inspectors
from weldwatch.models.manifest import conventions, read_model, weights_file

MODELS = Path("data/archive/models")


def small(folder, **changes):
    return variant(Path(folder), weights=b"weights", **changes)


def in_use(**options):
    return read_model(settings_with_model(None, **options).model).stamp


def files():
    return {path: path.read_bytes() for path in MODELS.rglob("*") if path.is_file()}


@pytest.fixture
def use(weldwatch):
    def run(*arguments, code=0):
        result = weldwatch("models", "use", "--untried", *arguments)
        assert result[0] == code, result
        return result[2 if code else 1]

    return run


def test_a_model_outlives_its_source_and_each_switch_is_on_record(weldwatch, use, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "level3")
    source = small("plant", name="../Süd\x1b[2J", films=["ab" * 32])
    (source / "compiled").mkdir()
    (source / "compiled/graph.bin").write_bytes(b"more")
    stamp = read_model(source).stamp
    use(source, "--reason", "new scanner")
    shutil.rmtree(source)
    assert in_use() == stamp
    (folder,) = (MODELS / "installed").iterdir()
    assert (folder / "compiled/graph.bin").read_bytes() == b"more"
    assert "in use already" in use(stamp.sha256[:8])

    use("--previous")
    assert in_use() == read_model(None).stamp
    assert in_use(model=stamp.name) == stamp
    use("--previous")
    listed = json.loads(weldwatch("models", "list", "--json")[1])
    assert [(each["place"], each["in_use"]) for each in listed["models"]] == [("shipped", False), ("installed", True)]
    assert [each["reason"] for each in listed["switches"]] == ["new scanner", "", ""]
    table = weldwatch("models", "list")[1]
    assert "\x1b" not in table
    for text in (stamp.sha256[:12], "1 reviewed films", "level3@"):
        assert text in table
    assert f"({stamp.sha256[:12]}), chosen by level3@" in weldwatch("doctor", "--quick")[1]
    assert f"({stamp.sha256[:12]}), chosen by level3@" in weldwatch("status")[1]


def test_a_wrong_checksum_is_refused_and_nothing_changes(use):
    use(small("first"))
    before = files()
    weights_file(small("second"), "outliner").write_bytes(b"other")
    assert "wrong checksum" in use("second", code=2)
    assert files() == before


def test_a_damaged_copy_is_never_used_and_can_be_mended(weldwatch, use):
    use(small("first"))
    use("shipped")
    weights_file(next((MODELS / "installed").iterdir()), "locator").write_bytes(b"rot")
    assert "wrong checksum" in use("--previous", code=2)
    assert "wrong checksum" in weldwatch("models", "list")[1]
    assert weldwatch("backup", "saved")[0] == 1
    use("first")
    assert in_use().name == "first"
    assert weldwatch("backup", "saved")[0] == 0

    max((MODELS / "choices").iterdir()).write_text("{")
    assert "Choose the model again" in weldwatch("classify", "tile.png")[2]
    use("first")
    assert in_use().name == "first"


class LeavesAMark:
    def __reduce__(self):
        return os.mkdir, ("mark",)


def test_weights_that_would_run_code_are_refused_even_with_right_checksums(weldwatch):
    content = pickle.dumps(LeavesAMark())
    code, _, error = weldwatch("models", "use", variant(Path("pickled"), weights=content))
    assert (code, "does not run" in error, files(), Path("mark").exists()) == (2, True, {}, False)
    pickle.loads(content)
    assert Path("mark").exists()


def test_a_blind_model_is_refused_even_once_installed_and_one_that_sees_is_not(weldwatch, use, monkeypatch):
    monkeypatch.setattr(trial, "_SEEDS", trial._SEEDS[:2])
    use(variant(Path("blind"), outline=0.9999999, proposal=0.9999999))
    assert weldwatch("models", "use", variant(Path("keen"), crack=0.5))[0] == 0
    shutil.rmtree("blind")
    code, _, error = weldwatch("models", "use", "blind")
    assert (code, "calls only 0 of" in error, in_use().name) == (2, True, "keen")


def test_a_model_of_the_papers_recipe_may_not_screen_films(use):
    file = small("paper") / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | conventions(TileForm(px=224, std=40))))
    assert "fitted for another classifier" in use("paper", code=2)
    assert not files()
    settings = load_settings(model="paper")
    with pytest.raises(ModelError, match="fitted for another classifier"):
        Inspectors("daemon", settings, None, threading.Event())


def test_two_models_of_one_name_are_told_apart_by_checksum(use):
    first, second = (read_model(small(folder, name="plant", crack=0.1 * n)) for n, folder in enumerate("ab", 1))
    use("a")
    use("b")
    assert first.stamp.sha256[:12] in use("plant", code=2)
    assert in_use() == second.stamp
    use(first.stamp.sha256[:12])
    assert in_use() == first.stamp


def test_the_setting_wins_and_says_so(weldwatch, use, monkeypatch):
    use(small("chosen"))
    monkeypatch.setenv("WELDWATCH_MODEL", str(small("pinned")))
    assert in_use().name == "pinned"
    assert "Remove the setting" in use("shipped", code=2)
    assert "while `models use` chose chosen" in weldwatch("doctor", "--quick")[1]
    listed = json.loads(weldwatch("models", "list", "--json")[1])["models"]
    assert [each["place"] for each in listed if each["in_use"]] == ["setting"]


def test_a_switch_that_no_daemon_would_see_is_refused(use):
    assert "no data folder" in use(small("plant"), "--data", "mistyped", code=2)
    assert not Path("mistyped").exists()
    assert "none to go back to" in use("--previous", code=2)
    assert "name one model" in use(code=2)
    assert "neither a folder" in use("unknown", code=2)


def test_a_restore_brings_back_the_model_in_use(weldwatch, use):
    use(small("first"))
    weldwatch("backup", "saved")
    use(small("second"))
    assert weldwatch("backup", "saved")[0] == 0
    assert weldwatch("restore", "saved", "--data", "new")[0] == 0
    shutil.rmtree("data")
    assert in_use(data="new").name == "second"
    use("--previous", "--data", "new")
    assert in_use(data="new").name == "first"


def test_a_machine_that_mounts_the_archive_elsewhere_finds_the_same_model(use):
    use(small("plant"))
    Path("data/archive").rename("mounted")
    assert Archive(Path("mounted")).is_in_use()
    assert read_model(read_choice(load_settings(data="other", archive="mounted")).folder).stamp.name == "plant"


def test_the_list_counts_results_and_loads_no_tensorflow(settings, database):
    lab = Lab(settings, database)
    lab.inspect(lab.add_film())
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    code = "import sys; sys.modules['tensorflow'] = None; from weldwatch.cli import main; main()"
    command = [sys.executable, "-c", code, "models", "list", "--json", "--data", settings.data]
    listed = json.loads(subprocess.check_output(command, env=os.environ | {"WELDWATCH_DATABASE_URL": url}))["models"]
    counts = [(each["place"], each["results"], each["latest_results"]) for each in listed]
    assert counts == [("shipped", 0, 0), ("results only", 2, 1)]
