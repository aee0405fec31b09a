"""Scores the reader on labelled films, as they are and in five other forms, with the measures of score_field.py."""

import argparse
import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from score_field import key, neighbours

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Page, Status
from weldwatch.imaging.arrays import through_jpeg, to_bytes
from weldwatch.imaging.decode import DecodedPage
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.preparing import prepare
from weldwatch.reading.tags import tag_in
from weldwatch.simulator.camera import shoot
from weldwatch.welds.identity import Clues
from weldwatch.welds.lead_lines import Line
from weldwatch.welds.lettering import JointIndex, Lead
from weldwatch.welds.merging import group_by_joint
from weldwatch.welds.weld import Weld


def forms(film, seed):
    """Each form's name and pixels, and the matrix that takes the film's points there."""
    height, width = film.shape
    yield "as scanned", film, np.eye(3)
    yield "upside down", film[::-1, ::-1].copy(), np.array([[-1, 0, width], [0, -1, height], [0, 0, 1]])
    yield "mirrored", saved(film[:, ::-1], 85), np.array([[-1, 0, width], [0, 1, 0], [0, 0, 1]])
    shrunk = cv2.resize(film, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    yield "shrunk", saved(shrunk, 70), np.diag([0.7, 0.7, 1])
    enlarged = cv2.resize(film[::-1], None, fx=1.6, fy=1.6, interpolation=cv2.INTER_CUBIC)
    toned = 255 * (enlarged / 255) ** (0.75 if seed % 2 else 1.3)
    yield "flipped and enlarged", saved(toned, 80), np.array([[1.6, 0, 0], [0, -1.6, 1.6 * height], [0, 0, 1]])
    shot, placement, _ = shoot(film, seed, degrees=None if seed % 3 else 183)
    yield "photographed", cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY), placement


def saved(pixels, quality):
    return to_bytes(through_jpeg(pixels.astype(np.float32), quality))


def moved(points, matrix):
    return cv2.perspectiveTransform(np.array([points], float), matrix.astype(float))[0]


def lead_measures(label, reading, matrix):
    def x_of(point):
        return moved([point], np.linalg.inv(matrix))[0, 0]

    if reading.scale:
        zoom = np.hypot(*np.diff(moved([(500, 324), (2000, 324)], matrix), axis=0)[0]) / 1500
        error = abs(reading.scale.mm_per_px * zoom / label["mm_per_px"] - 1)
        yield from {"scale within 4%": error <= 0.04, "scale wrong by 8%": error > 0.08}.items()
    marks = [(mark.number, x_of(mark.at)) for belt in reading.belts for mark in belt.marks]
    agree = [number == true for number, x in marks for true, at in label["belt"] if abs(x - at) < 60]
    yield from {"belts read": len(agree) >= 2 and all(agree), "belts misread": not all(agree)}.items()

    seen = max((len(iqi.wires) for iqi in reading.iqis), default=0)
    wires = [iqi["wires_x"] for iqi in label["iqis"]]
    excess, places = seen - max(map(len, wires)), np.concatenate(wires)
    yield from {"IQIs found": seen > 0, "wires within one": seen > 0 and abs(excess) <= 1}.items()
    yield "wires overcounted by two", excess > 1
    yield "IQIs invented", any(np.abs(places - x_of(iqi.box.centre)).min() > 150 for iqi in reading.iqis)
    true = {tag_in(iqi["tag"].replace(" ", "")).names[0] for iqi in label["iqis"] if iqi["tag"]}
    read = {iqi.wires[0].name for iqi in reading.iqis if iqi.tag}
    yield from {"tags read": bool(read & true), "tags misread": bool(read - true)}.items()


def joint_measures(label, prepared, log):
    corners = tuple(tuple(map(tuple, strip.film_corners.tolist())) for strip in prepared.strips)
    page = Page(width=1, height=1, status=Status.CLEAR, strips=corners, lettering=prepared.reading.lettering)
    lead, is_misnamed = Lead(tuple(Line.all_on(page)), JointIndex(log)), label["id_matches_name"] is False
    unnamed, named = (Clues(relative_path=name, lead=lead).identify(log) for name in ("IMG_1.JPG", label["filed_as"]))
    is_right = key(unnamed.joint) == key(label["lead_id" if is_misnamed else "joint"])
    yield from {"right joint": is_right, "wrong joint": bool(unnamed.joint) and not is_right}.items()
    yield "misnamed films caught" if is_misnamed else "others doubted", bool(named.conflict)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the films and their labels.json")
    parser.add_argument("--seed", type=int, default=0, help="of the tones and the camera shots")
    arguments = parser.parse_args()
    folder = arguments.folder
    labels, inspector = json.loads((folder / "labels.json").read_text()), Inspector(load_settings())
    joints = {label["joint"] for label in labels}
    joints |= {label["lead_id"] for label in labels if label["id_matches_name"] is False}
    joints |= {near for joint in joints for near in neighbours(joint)}
    log = group_by_joint(Weld(joint=joint) for joint in {key(each): each for each in sorted(joints)}.values())
    counts = {}
    for seed, label in enumerate(labels, arguments.seed):
        for form, pixels, matrix in forms(cv2.imread(str(folder / label["file"]), cv2.IMREAD_GRAYSCALE), seed):
            page = prepare(DecodedPage(number=1, pixels=pixels), FilmHints(), inspector._networks, inspector._reader)
            is_doubted = len(page.strips) > 1 or page.reading.unparted or any(each.doubts for each in page.strips)
            measures = [*lead_measures(label, page.reading, matrix), *joint_measures(label, page, log)]
            for name, holds in *measures, ("taken for several films", is_doubted):
                counts.setdefault(name, Counter())[form] += bool(holds)
    for name, by_form in counts.items():
        print(f"{name}: {dict(by_form)}")


if __name__ == "__main__":
    main()
