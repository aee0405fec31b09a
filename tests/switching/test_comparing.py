import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.model_folders import variant
from support.review_lab import MM_PER_PX, Lab, flag
from support.scripted_daemon import CRACK_FOUND, STAMP
from weldwatch.archive.files import sha256_of
from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, FilmHints, Inspection, Kind, Status
from weldwatch.errors import InputError
from weldwatch.evaluation.comparison import films_seen
from weldwatch.evaluation.film_comparison import HeldOut, LabelledFilm, ModelResults, compare_films
from weldwatch.evaluation.film_labels import LabelledFlaw
from weldwatch.evaluation.held_out import from_reviews, from_table
from weldwatch.evaluation.tile_comparison import compare_tiles, unseen_tiles
from weldwatch.models.manifest import read_model
from weldwatch.simulator import simulate_film
from weldwatch.store.database import opened
from weldwatch.training.record import TrainingRecord
from weldwatch.training.tile_set import TileSet


def spot(x, kind=Kind.CRACK, page=1):
    return LabelledFlaw(kind, Box(x, 330, 80, 20), page)


def changes(comparison):
    return {each.name: (each.current, each.candidate, each.change) for each in comparison.measures}


def test_the_crack_that_a_real_candidate_misses_is_named(weldwatch, monkeypatch):
    film, settings = simulate_film(4, [Kind.CRACK], length_mm=50), load_settings()
    monkeypatch.setattr("support.review_lab.HEIGHT", len(film.pixels))
    with opened(settings) as database:
        lab = Lab(settings, database)
        drawn = lab.add_film(name="cracked.png", content=cv2.imencode(".bmp", film.pixels)[1].tobytes())
        lab.decide(drawn, "draw", Kind.CRACK, film.flaws[0].box)
        lab.decide(drawn, "set_scale", film.mm_per_px)
        trained_on = lab.add_film(flag("crack"))
        lab.decide(trained_on, "confirm", 1)
        blind = variant(Path("blind"), films=[lab.film(trained_on).sha256], outline=0.9999999, proposal=0.9999999)
    code, output, error = weldwatch("models", "compare", blind)
    assert code == 1, error
    assert "CANDIDATE MISSES:\n  /share/cracked.png at {}, {}".format(*film.flaws[0].box) in output
    assert "1 film: the candidate was made with it" in output
    assert "crack found 1 0 1 worse" in " ".join(output.split())
    assert "favour that model" in " ".join(output.split())
    assert "is the current model" in weldwatch("models", "compare", "shipped")[2]


def test_reviews_become_labels_and_each_film_left_out_has_its_reason(settings, database):
    lab = Lab(settings, database)
    with pytest.raises(InputError, match="no film has been reviewed"):
        from_reviews(settings, {})
    judged = lab.add_film(flag("pore"), flag("crack", 300), flag("slag", 500), name="judged.png", pages=2)
    lab.decide(judged, "confirm", 1, Kind.CRACK)
    lab.decide(judged, "dismiss", 2)
    lab.decide(judged, "draw", Kind.SLAG, spot(900).box, 2)
    accepted = {name: lab.add_film(name=f"{name}.png") for name in ("older", "sound", "pruned", "by-name", "by-sum")}
    for film in accepted.values():
        lab.decide(film, "dispose", Disposition.ACCEPT, "sound")
    lab.archive.discard(lab.film(accepted["pruned"]).sha256)
    lab.decide(lab.add_film(flag("crack"), name="unfinished.png"), "dismiss", 1)
    lab.add_film(flag("crack"), name="unreviewed.png")

    films = from_reviews(settings, {"by-name": "trained", lab.film(accepted["by-sum"]).sha256: "trained"}, limit=1)
    assert [(case.path.stem, case.flaws, case.dismissed) for case in films.cases] == [
        ("judged", [spot(100), spot(900, Kind.SLAG, 2)], [spot(300)]),
        ("sound", [], []),
    ]
    assert films.cases[0].hints.scale.mm_per_px == MM_PER_PX
    assert {Path(each.film).stem: each.why.split()[-1] for each in films.left_out} == {
        "unfinished": "flaw",
        "by-sum": "trained",
        "by-name": "trained",
        "pruned": "archive",
        "older": "--limit",
    }


def test_a_table_with_only_training_films_is_refused(tmp_path):
    (tmp_path / "renamed.png").write_bytes(b"film")
    (tmp_path / "labels.csv").write_text("file,kind,x,y,width,height\nrenamed.png,crack,1,1,5,5\n")
    other = read_model(variant(tmp_path / "other", weights=b"weights"))
    trained = read_model(variant(tmp_path / "trained", weights=b"weights", films=[sha256_of(tmp_path / "renamed.png")]))
    assert len(from_table(tmp_path / "labels.csv", load_settings(), films_seen(other, other)).cases) == 1
    with pytest.raises(InputError, match="1 film: the current model was made with it"):
        from_table(tmp_path / "labels.csv", load_settings(), films_seen(trained, other))


def test_a_gain_does_not_hide_a_loss_and_an_unjudged_call_is_not_false():
    def showing(*spots):
        calls = tuple(replace(CRACK_FOUND, kind=each.kind, box=each.box, page=each.page) for each in spots)
        return ModelResults(STAMP, films, [Inspection(status=Status.SUSPECT, indications=calls, model=STAMP)])

    lost, renamed, gained, dismissed, unseen = spot(100, page=2), spot(300), spot(100), spot(700), spot(900)
    case = LabelledFilm(
        path=Path("a"), file=Path("a"), hints=FilmHints(), flaws=[lost, renamed, gained], dismissed=[dismissed]
    )
    films = HeldOut([case], [], reviewed=True)
    found = compare_films(
        films, showing(lost, renamed, dismissed), showing(replace(renamed, kind=Kind.LACK_OF_FUSION), gained, unseen)
    )
    lists = found.cracks_lost, found.cracks_renamed, found.cracks_gained, found.unjudged_crack_calls
    assert [[spot(crack.box.x, page=crack.page) for crack in each] for each in lists] == [
        [lost],
        [renamed],
        [gained],
        [unseen],
    ]
    assert replace(found, cracks_lost=[]).loses_a_crack
    assert not replace(found, cracks_lost=[], cracks_renamed=[]).loses_a_crack
    assert changes(found)["crack found"] == (2, 2, "same")
    assert changes(found)["dismissed spots flagged"] == (1, 0, "better")
    assert changes(found)["calls that nobody has judged"] == (0, 1, "more")
    assert json.loads(json.dumps(found.as_json()))["cracks_lost"][0]["box"] == list(lost.box)


def test_tiles_of_either_models_films_are_left_out_and_lost_cracks_named_by_film(tmp_path):
    names = np.array(["ours", "theirs", "renamed", "new", "new", "new"])
    tiles = TileSet(np.arange(24, dtype=np.uint8).reshape(6, 2, 2), np.array([0, 0, 0, 0, 0, 3]), names)
    current, candidate = (read_model(variant(tmp_path / name, weights=b"w", films=[name])) for name in names[:2])
    TrainingRecord([], tiles.only(["renamed"]).fingerprints()).write(candidate.folder)
    unseen, left_out = unseen_tiles(tiles, current, candidate)
    assert (unseen.film_names(), len(left_out)) == (["new"], 3)
    found = compare_tiles(unseen, left_out, current, np.array([0, 0, 1]), candidate, np.array([3, 0, 3]))
    assert [(crack.film, crack.note) for crack in found.cracks_lost] == [("new", "1 of its 2 crack tiles")]
    assert changes(found)["crack named rightly"] == (2, 1, "worse")
    assert changes(found)["no defect named rightly"] == (0, 1, "better")
