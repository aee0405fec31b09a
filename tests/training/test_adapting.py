"""`train --reviews` from end to end, with a shrunken ResNet and one small step for each network."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from support.installations import command_line
from support.review_lab import Lab
from weldwatch.admin.switching import offering
from weldwatch.config import load_settings
from weldwatch.domain import Disposition
from weldwatch.evaluation.qualifying import Plan
from weldwatch.models.manifest import NETWORKS, read_model
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened
from weldwatch.training import lab_crops, lab_examples
from weldwatch.training.reviews import read_reviews


def test_accepted_films_alone_teach_every_network_and_both_models_are_qualified(
    small_model, tmp_path, monkeypatch, capsys
):
    from weldwatch.training import locator

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lab_examples, "_COPIES_IN_ALL", 1)
    monkeypatch.setattr(lab_crops, "_CROP_CELLS", (16, 32))
    monkeypatch.setattr(locator, "BATCH_SIZE", 2)
    old, settings = small_model, load_settings(data="data")
    monkeypatch.setenv("WELDWATCH_MODEL", str(old.folder))
    settings.data.mkdir()
    with opened(settings) as database:
        lab = Lab(settings, database)
        for seed, joint in (3, "J-1"), (4, "J-3"):
            film = lab.add_film(pixels=simulate_film(seed, [], 70, mm_per_px=0.1).pixels)
            lab.decide(film, "set_joint", joint)
            lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    (taught,) = [page.sha256 for page in read_reviews(settings, 50).pages if not page.held_out]

    steps = [f"--steps={stage}=1" for stage in ("locator", "outliner", "mining", "mixed", "qualifying")]
    code, output, said = command_line(monkeypatch, capsys)("train", "--reviews", "--hold-out=50", "--data=data", *steps)
    assert code == 0, said
    new = read_model(Path(output.strip()))
    assert set(new.manifest.training.films) - set(old.manifest.training.films) == {taught}
    assert new.manifest.training.steps["thresholds"] == 1
    assert new.manifest.calibration == old.manifest.calibration
    for network in NETWORKS:
        before, after = (load_file(each.weights(network)) for each in (old, new))
        changed = [name for name in before if not np.array_equal(before[name], after[name])]
        assert changed
        assert not [name for name in changed if "moving" in name]
    assert "No switch is offered: 1 film cannot show" in said
    assert "models use" not in said
    assert "Beside old" in (new.folder / "qualification.html").read_text()

    monkeypatch.setattr(offering, "_FEWEST_FILMS", 1)
    held_out = {page.sha256 for page in read_reviews(settings, 50).pages if page.held_out}
    advice = offering.offer(load_settings(data="data"), new, held_out, Plan(copies=1), lambda *_: None).advice
    assert advice.startswith("No kind got worse on 1 film")
    assert advice.endswith(f"weldwatch models use {new.folder.resolve()}")
