"""Counts the pictures of one film that are split or doubted as if they held several.

They are each FILM, a simulated camera shot of it, and simulated films, of which half are sound.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints
from weldwatch.imaging.decode import DecodedPage, read_pages
from weldwatch.inspection.inspector import Inspector
from weldwatch.inspection.preparing import prepare
from weldwatch.reasons import Why
from weldwatch.simulator import simulate_film
from weldwatch.simulator.camera import shoot
from weldwatch.training.scenes import SIMULATED_KINDS


def pictures(paths, simulated, seed):
    """Each picture's group, name and pixels."""
    for number, path in enumerate(paths, seed):
        film = next(read_pages(path)).pixels
        yield path.parent.name, path.name, film
        yield f"shots of {path.parent.name}", path.name, cv2.cvtColor(shoot(film, number)[0], cv2.COLOR_RGB2GRAY)
    for number in range(seed, seed + simulated):
        rng = np.random.default_rng(number)
        flaws = [SIMULATED_KINDS[index] for index in rng.integers(len(SIMULATED_KINDS), size=4 * (number % 2))]
        joint = None if number % 3 else f"J-{number}"
        film = simulate_film(number, flaws, 180, mm_per_px=0.1, plain=rng.random() < 0.5, joint=joint)
        yield "simulated, flawed" if flaws else "simulated, sound", number, film.pixels


def is_taken_for_several(inspector, pixels):
    page = prepare(DecodedPage(number=1, pixels=pixels), FilmHints(), inspector._networks, inspector._reader)
    is_doubted = any(Why.FILMS_NOT_PARTED() in strip.doubts for strip in page.strips)
    return len(page.strips) > 1 or is_doubted or bool(page.reading.unparted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", nargs="*", type=Path)
    parser.add_argument("--simulated", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    inspector, counts, taken = Inspector(load_settings()), Counter(), {}
    for group, name, pixels in pictures(arguments.films, arguments.simulated, arguments.seed):
        counts[group] += 1
        if is_taken_for_several(inspector, pixels):
            taken.setdefault(group, []).append(name)
    for group, count in counts.items():
        print(f"{group}: {len(taken.get(group, []))} of {count}", *taken.get(group, []))


if __name__ == "__main__":
    main()
