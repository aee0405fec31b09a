"""Lays pairs of films on a light box or a black mask, and counts the pairs that are parted, doubted or taken for one.

Each pair is of two FILMs or of two simulated films.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints, Polarity
from weldwatch.imaging.arrays import through_jpeg, to_bytes
from weldwatch.imaging.decode import DecodedPage, read_pages
from weldwatch.inspection.borders import courses
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.panels import locate_each_film
from weldwatch.simulator import simulate_film

WAYS = "sides apart", "sides touch", "half over", "ends apart", "ends touch", "ends matched"
WIDTH_PX, MARGIN_PX = 600, 150


def trimmed(pixels, networks):
    """A film without its surroundings, and points along its bead."""
    [strip] = locate_each_film(pixels, networks, Polarity.AUTO)
    x, y, width, height = cv2.boundingRect(strip.film_corners.clip(0, pixels.shape[::-1]).astype(np.float32))
    x, y, zoom = x + height // 10, y + height // 25, WIDTH_PX / height
    film = pixels[y : y + height * 23 // 25, x : x + min(width - height // 5, 4 * height)]
    film, bead = cv2.resize(film, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), courses(strip)[0] - (x, y)
    bead = zoom * bead[np.argsort(bead[:, 0])]
    return film, bead[(bead[:, 0] > 20) & (bead[:, 0] < film.shape[1] - 20)]


def laid(way, first, second, rng):
    """A picture of two films, and the points along each one's bead. Where they overlap, the light passes both."""
    (one, bead), (other, next_bead) = first, second
    x, y = one.shape[1], rng.integers(-30, 30)
    if way.startswith("sides"):
        x, y = rng.integers(100), len(one) + (way == "sides apart") * rng.integers(15, 300)
    elif way == "half over":
        x, y = rng.integers(100), round(len(one) * rng.uniform(0.5, 0.7))
    elif way == "ends apart":
        x += rng.integers(15, 100)
    elif way == "ends matched":
        y = round(bead[-1, 1] - next_bead[0, 1])
        own, theirs = (np.log(np.median(end).clip(4, 250) / 255) for end in (one[:, -30:], other[:, :30]))
        other = 255 * (other / 255) ** np.clip(own / theirs, 0.4, 2.5)
    places = np.array([(0, 0), (x, y)]) + MARGIN_PX - (0, min(y, 0))
    size = np.max(places[:, ::-1] + [one.shape, other.shape], axis=0) + MARGIN_PX
    light, is_bare, backdrop = np.ones(size, np.float32), np.ones(size, bool), int(rng.choice([250, 250, 5]))
    for film, (left, top) in zip((one, other), places, strict=True):
        window = np.s_[top : top + len(film), left : left + film.shape[1]]
        light[window] *= film / 255
        is_bare[window] = False
    turn = cv2.getRotationMatrix2D((size[::-1] / 2).tolist(), rng.uniform(-3, 3), 1)
    picture = cv2.warpAffine(np.where(is_bare, backdrop, 255 * light), turn, size[::-1].tolist(), borderValue=backdrop)
    picture = to_bytes(through_jpeg(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.3)), 85))
    return picture, [each @ turn[:, :2].T + turn[:, 2] for each in (bead + places[0], next_bead + places[1])]


def share_on(strip, mask, points):
    x, y = strip.view.from_source(points).round().astype(int).T
    within = (x >= 0) & (x < strip.view.width) & (y >= 0) & (y < strip.view.height)
    return mask[y[within], x[within]].sum() / len(points)


def outcome(inspector, pixels, beads):
    strips = locate_each_film(pixels, inspector._networks, Polarity.AUTO)
    owned = [[share_on(strip, strip.film, bead) > 0.25 for bead in beads] for strip in strips]
    is_whole = all(any(share_on(strip, strip.bead, bead) > 0.8 for strip in strips) for bead in beads)
    is_doubted = all(strip.doubts for strip in strips)
    if is_whole and sorted(owned) == [[False, True], [True, False]]:
        return "parted, and doubted" if is_doubted else "parted"
    if is_doubted or inspector._reader.read(pixels, strips, FilmHints()).unparted:
        return "doubted"
    page, _ = inspector.inspect_page(DecodedPage(number=1, pixels=pixels), FilmHints())
    return f"not parted, and {page.status.value}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", nargs="+", type=Path)
    parser.add_argument("--pairs", type=int, default=24, help="for each way of laying them")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    inspector = Inspector(load_settings())
    real = [trimmed(next(read_pages(film)).pixels, inspector._networks) for film in arguments.films]
    simulated = (simulate_film(n, [], 200, mm_per_px=0.125, joint=f"J-{n}" if n % 4 else None) for n in range(8))
    sets = real, real, [trimmed(film.pixels, inspector._networks) for film in simulated]
    for way in WAYS:
        counts = Counter()
        for number in range(arguments.pairs):
            rng, films = np.random.default_rng([arguments.seed, number]), sets[number % 3]
            first, second = (films[index] for index in rng.choice(len(films), 2, replace=False))
            counts[outcome(inspector, *laid(way, first, second, rng))] += 1
        print(f"{way}: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
