"""Makes simulated 9280x6944 camera shots of films, and scores results on them as if on the originals.

    python benchmarks/camera_shots.py make SHOTS --mm-per-px 0.0403 FILM...
    python benchmarks/camera_shots.py inspect SHOTS > results.jsonl

`inspect` prints what `weldwatch inspect --json` would, with each box moved back into the original's pixels.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from weldwatch.cli.results import result_record
from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Scale, ScaleSource
from weldwatch.imaging.decode import read_pages
from weldwatch.simulator.camera import shoot

_ANGLES = (3, -8, 25, -2, 90, -40, 12, 178)


def make(folder, films, mm_per_px):
    folder.mkdir(parents=True, exist_ok=True)
    for seed, film in enumerate(films):
        shot, placement, zoom = shoot(next(read_pages(film)).pixels, seed, degrees=_ANGLES[seed % len(_ANGLES)])
        cv2.imwrite(str(folder / f"{film.stem}.jpg"), shot, [cv2.IMWRITE_JPEG_QUALITY, 90])
        facts = {"mm_per_px": mm_per_px / zoom, "back": np.linalg.inv(placement).tolist()}
        (folder / f"{film.stem}.json").write_text(json.dumps(facts))


def inspect(folder, *, with_scale):
    from weldwatch.inspection.inspector import Inspector

    inspector = Inspector(load_settings())
    for shot in sorted(folder.glob("*.jpg")):
        facts = json.loads(shot.with_suffix(".json").read_text())
        scale = Scale(mm_per_px=facts["mm_per_px"], source=ScaleSource.OPTION)
        record = result_record(shot, inspector.inspect(shot, FilmHints(scale=scale if with_scale else None))[0])
        for indication in record["indications"]:
            points = np.concatenate(indication.pop("outlines")).astype(np.float32)
            indication["box"] = cv2.boundingRect(cv2.perspectiveTransform(points[None], np.array(facts["back"])))
            indication["length_mm"] = round(indication["length_px"] * scale.mm_per_px, 2)
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["make", "inspect"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("films", type=Path, nargs="*")
    parser.add_argument("--mm-per-px", type=float, default=0.0403, help="of the originals")
    parser.add_argument("--no-scale", action="store_true", help="inspect without telling the scale")
    arguments = parser.parse_intermixed_args()
    if arguments.action == "make":
        make(arguments.folder, arguments.films, arguments.mm_per_px)
    else:
        inspect(arguments.folder, with_scale=not arguments.no_scale)
