"""Teaches the model from half the joints of another lab's films, and scores it on the other half.

    python benchmarks/learn_from_lab.py FOLDER WORK [-- TRAIN OPTIONS]

FOLDER is as for score_field.py. The teaching half goes through the daemon, and its labels become reviews: a call on a
labelled flaw is confirmed, any other is dismissed, every labelled flaw is drawn, and the film is accepted. The scored
half never enters the records. Prints one JSON object. WORK keeps the records and the model, which must not be shipped.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from score_field import Scoring, overlap

from weldwatch.config import load_settings
from weldwatch.domain import Box, Disposition, Kind
from weldwatch.history import HistoryFilter, iter_films
from weldwatch.records.decisions import Review
from weldwatch.store.database import opened
from weldwatch.store.results import current_inspection, read_indications
from weldwatch.training.reviews import is_held_out

SCORED_PERCENT = 50


def joint_of(label):
    return label["lead_id"] if label["id_matches_name"] is False else label["joint"]


def is_scored(label):
    return is_held_out(hashlib.sha256(joint_of(label).encode()).hexdigest(), SCORED_PERCENT)


def copy_films(labels, source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for label in labels:
        shutil.copyfile(source / label["file"], folder / label["file"])


def review_as_labelled(connection, film_id, label):
    review = Review(connection, film_id, by="labels")
    review.set_joint(joint_of(label), reason="labels")
    review.set_scale(label["mm_per_px"], "labels")
    for call in read_indications(connection, current_inspection(connection, film_id)).values():
        kinds = [
            Kind(flaw["kind"]) for flaw in label["flaws"] if overlap(call.box, flaw["box"], 1 / label["mm_per_px"])
        ]
        if call.relevant and kinds:
            review.confirm(call.number, call.kind if call.kind in kinds else kinds[0], "labels")
        elif call.relevant:
            review.dismiss(call.number, "labels")
    for flaw in label["flaws"]:
        review.draw(Kind(flaw["kind"]), Box(*flaw["box"]), reason="labels")
    review.dispose(Disposition.ACCEPT, "labels", "benchmark")


def make_records(labels, films, work):
    settings, by_name = load_settings(data=work / "data"), {label["file"]: label for label in labels}
    copy_films(labels, films, work / "share")
    command = ["weldwatch", "run", "--once", "--watch", work / "share", "--data", settings.data]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with opened(settings) as database:
        for film in list(iter_films(database, HistoryFilter(), settings.calendar)):
            with database.begin() as connection:
                review_as_labelled(connection, film.id, by_name[Path(film.path).name])


def train(work, options):
    """Returns the CPU-seconds that it took."""
    command = ["weldwatch", "train", "--reviews", "--data", work / "data"]
    before = sum(os.times()[2:4])
    subprocess.run([*command, "--out", work / "model", *options], check=True, stdout=subprocess.DEVNULL)
    return round(sum(os.times()[2:4]) - before)


def score(half, model):
    scoring = Scoring(half, half, options=["--model", model])
    scoring.flaws()
    scoring.planted()
    figures = scoring.figures
    found = [figures[name] for name in ("undercut_and_concavity_found", "fine_found", "gross_found")]
    misses = [sum(total - hits for hits, total in found), sum(total for _, total in found)]
    return {"misses": misses, "false_calls": figures["calls_on_nothing_labelled"][0], **figures}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("options", nargs="*", help="for `weldwatch train`")
    arguments = parser.parse_args()
    films, work = arguments.folder / "films", arguments.work.resolve()
    labels = json.loads((films / "labels.json").read_text())
    scored = [label for label in labels if is_scored(label)]
    if not (work / "data").exists():
        make_records([label for label in labels if not is_scored(label)], films, work)
    seconds = train(work, arguments.options)
    copy_films(scored, films, work / "scored" / "films")
    (work / "scored" / "films" / "labels.json").write_text(json.dumps(scored))
    scores = {name: score(work / "scored", model) for name, model in (("before", "shipped"), ("after", work / "model"))}
    print(json.dumps({"scored_films": len(scored), "training_cpu_seconds": seconds, **scores}))
