import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from support.installations import command_line
from support.weld_records import Records, found
from weldwatch.config import load_settings
from weldwatch.domain import SHAPE_FEATURES, Kind, Shape, Verdict
from weldwatch.errors import InputError
from weldwatch.inspection.second_opinion import second_opinion
from weldwatch.models.manifest import read_model
from weldwatch.models.runtime import Networks
from weldwatch.store.database import opened
from weldwatch.studies.shape_study import ShapeStudy
from weldwatch.training.backpropagation import fit_perceptron
from weldwatch.training.shape_network import Outline, fit_shape_network, fit_to_outlines
from weldwatch.training.shape_samples import CLASSES, NamedBy, Sample, Samples
from weldwatch.training.stages import Stage


def quiet(*_):
    pass


def shapes(count):
    """Only roundness tells the classes apart, and the fractal dimension never varies."""
    rng = np.random.default_rng(0)
    for place, kind in enumerate(CLASSES):
        for _ in range(count):
            noise = Shape(**dict(zip(SHAPE_FEATURES, rng.uniform(1, 2, 8).round(3).tolist(), strict=True)))
            yield kind, replace(noise, roundness=round(4**place * rng.uniform(1, 1.2), 3), fractal_dimension=1.1)


def test_the_network_learns_what_no_straight_line_can():
    points = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    labels = [Kind.SLAG if x * y > 0 else Kind.PORE for x, y in points]
    network = fit_perceptron(points[:300], labels[:300], ridge=0.01)
    assert len(network.hidden) == 10
    assert np.mean(np.array(network.kinds)[network.chances(points[300:]).argmax(axis=1)] == labels[300:]) > 0.93


@pytest.mark.parametrize("kinds", [[Kind.SLAG], [Kind.SLAG, Kind.PORE], [Kind.SLAG, Kind.CRACK, Kind.PORE]])
def test_the_network_names_its_kinds_however_many_there_are(kinds):
    places = np.arange(len(kinds) * 20)[:, None] % len(kinds)
    network = fit_perceptron(places, kinds * 20, ridge=0.01, balanced=True)
    assert [network.kinds[best] for best in network.chances(places).argmax(axis=1)] == kinds * 20


def test_the_study_drops_outliers_and_finds_the_telling_feature():
    rows = list(shapes(25))
    # Usual for the set as a whole, but not for its class.
    odd = [(Kind.UNDERCUT, replace(rows[0][1], roundness=16))]
    samples = Samples(kept=[Sample(*row, str(film), NamedBy.FILE) for film, row in enumerate(rows + odd)])
    study = ShapeStudy(samples, quiet, per_class=24).as_json()
    assert (study["left_out"], study["threshold"], study["warnings"]) == ({"beyond 3 sigma": 1}, 0.2, [])
    assert list(study["network_indications"].values()) == [24] * 4
    expected = np.corrcoef([shape.roundness for _, shape in rows], [kind is Kind.SLAG for kind, _ in rows])[0, 1]
    assert study["correlation"]["R"]["SI"] == pytest.approx(expected, abs=1e-4)
    assert set(study["correlation"]["F"].values()) == {0}
    without, *with_roundness = study["subsets"]
    assert without["cross_validated"] < 0.4 < 0.6 < without["training"]
    assert [trial["cross_validated"] > 0.9 for trial in with_roundness] == [True] * 5


def test_a_network_that_only_remembers_films_fails_cross_validation():
    rows = [(kind, replace(shape, roundness=1)) for kind, shape in shapes(6)]
    samples = Samples(kept=[Sample(*row, str(film), NamedBy.FILE) for film, row in enumerate(rows)] * 5)
    trial = ShapeStudy(samples, quiet, per_class=30).trials[-1]
    assert trial.training == 1
    assert trial.cross_validated < 0.6


def test_records_and_their_exports_give_the_same_samples(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WELDWATCH_DATA", str(tmp_path / "data"))
    # What the networks learn plays no part here.
    monkeypatch.setattr("weldwatch.training.backpropagation._STEPS", 3)
    weldwatch, settings, rows = command_line(monkeypatch, capsys), load_settings(), list(shapes(6))
    with opened(settings) as database:
        records, shape = Records(database, settings), rows[0][1]
        for first in range(6):
            film = records.film(f"{first}.jpg", *(found(kind, 2, shape=shape) for kind, shape in rows[first::6]))
        records.review(film, "judge", [1], Verdict.DISMISSED, None)
        records.review(film, "judge", [3], Verdict.CONFIRMED, Kind.SLAG)
        cluster = found(Kind.PORE, 5, shape=shape, iso_6520="2013")
        records.film("other.jpg", found(Kind.CRACK, 5, shape=shape), cluster, found(Kind.SLAG, 2))

    stored = json.loads(weldwatch("features", "--json", "--html", str(tmp_path / "page.html"))[1])
    assert stored["indications"] == {"undercut": 5, "lack_of_penetration": 6, "pore": 5, "slag": 7}
    assert stored["named_by"] == {"machine": 22, "inspector": 1}
    assert stored["left_out"] == {"dismissed": 1, "crack": 1, "group of pores": 1, "no shape": 1}
    page = (tmp_path / "page.html").read_text()
    assert "22 of the names are only the machine" in page
    assert page.count("background: hsl(") == 12 * 12
    assert "found slag 1" in weldwatch("features", "--confirmed")[2]

    exported = [Samples(), Samples(), Samples()]
    for samples, ending in zip(exported, ("json", "csv", "xlsx"), strict=True):
        weldwatch("query", "--output", str(tmp_path / f"export.{ending}"))
        samples.add_file(tmp_path / f"export.{ending}")
    assert exported[0] == exported[1] == exported[2]
    assert (len(exported[0].kept), exported[0].left_out) == (23, stored["left_out"])


def test_the_lines_of_inspect_are_read(tmp_path):
    kind, shape = next(shapes(1))
    film = {"path": "a.jpg", "indications": [{"kind": kind, "confidence": 0.9, "shape": vars(shape)}]}
    for count in 1, 2:
        (tmp_path / "a.jsonl").write_text(f"{json.dumps(film)}\n" * count)
        samples = Samples()
        samples.add_file(tmp_path / "a.jsonl")
        assert samples.kept == [Sample(kind, shape, "a.jpg", NamedBy.MACHINE)] * count


def test_a_table_in_the_papers_symbols_is_studied_without_a_runtime(tmp_path):
    with (tmp_path / "own.csv").open("w", newline="") as file:
        table = csv.writer(file, delimiter=";")
        table.writerow(["Class", "As", "AB", "X/Y", "Ang", "R/r", "R", "F", "D"])
        table.writerows([CLASSES[k], *(str(x).replace(".", ",") for x in vars(s).values())] for k, s in shapes(5))
    command = [sys.executable, "-X", "importtime", "-m", "weldwatch", "features", tmp_path / "own.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "20 by whoever made the file" in done.stdout
    assert "99.16%" in done.stdout
    assert not {"tensorflow", "openvino"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


HEADINGS = f"kind,{','.join(SHAPE_FEATURES)}\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "it is empty"),
        ("kind,roundness\npore,1", "no column aspect_ratio"),
        (HEADINGS + "hole" + ",1" * 8, "'hole' is not a kind"),
        (HEADINGS + "pore" + ",1" * 7, "mean_density must be a number"),
        (HEADINGS + "pore" + ",nan" * 8, "aspect_ratio must be a number"),
        ('[{"kind": "pore"', "neither JSON"),
        ("[1, 2]", "does not list indications"),
        ('[{"path": "a.jpg", "indications": 3}]', "does not list indications"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, words):
    (tmp_path / "bad").write_text(content)
    with pytest.raises(InputError, match=f"bad: .*{words}"):
        Samples().add_file(tmp_path / "bad")


def test_the_second_opinion_learns_the_place_and_ignores_cracks():
    shape = next(shapes(1))[1]
    places = {Kind.LACK_OF_FUSION: 0, Kind.PORE: 0.3, Kind.SLAG: 0.6, Kind.UNDERCUT: 1, Kind.CRACK: 1}
    outlines = [Outline(scene=0, kind=kind, shape=shape, place=place) for kind, place in places.items()]
    network = fit_to_outlines(outlines * 60, 0)
    answers = [second_opinion(network, shape, place).kind for place in (0, 0.3, 0.6, 1)]
    assert answers == [Kind.LACK_OF_PENETRATION, Kind.PORE, Kind.SLAG, Kind.UNDERCUT]


def test_too_few_scenes_give_no_second_opinion(tmp_path, monkeypatch):
    monkeypatch.setattr("weldwatch.training.trial_scenes._SHAPE", (320, 480))
    model = read_model(None)
    stage = Stage(name="shapes", steps=3, learning_rate=0, seed=0, folder=tmp_path, report=quiet)
    assert fit_shape_network(Networks.of(model), model.manifest.thresholds, stage) is None
