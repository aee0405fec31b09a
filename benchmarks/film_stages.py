"""Times each stage of the inspector, in processor time, on one film at a time."""

import statistics
import time
from collections import Counter
from contextlib import ExitStack
from unittest import mock

from weldwatch.config import load_settings
from weldwatch.domain import FilmHints
from weldwatch.inspection import inspector, preparing

STAGES = {
    "locate": [(preparing, "locate_each_film")],
    "read": [(inspector.Reader, "read")],
    "cut": [(preparing.Seam, "cut"), (inspector.quality, "seam_fault"), (inspector.quality, "doubts")],
    "outline": [(inspector, "outline"), (inspector, "propose")],
    "classify": [(inspector, "flaws_among")],
    "measure": [(inspector, "measure")],
    "fingerprint": [(inspector, "fingerprint")],
    "pictures": [(inspector.pictures, "overlay"), (inspector.pictures, "crop")],
}
COLUMNS = "decode", *STAGES, "other", "all", "wall"


def time_stages(films, runtime, repeats=3):
    """Yields each film, its median seconds by stage, and its result."""
    judge = inspector.Inspector(load_settings(runtime=runtime))
    judge.warm_up()
    for film in films:
        runs = [_once(judge, film) for _ in range(repeats)]
        yield film, {name: statistics.median(spent[name] for spent, _ in runs) for name in COLUMNS}, runs[0][1]


def _once(judge, film):
    spent = Counter()

    def timing(stage, function):
        def timed(*args, **kwargs):
            started = time.process_time()
            result = function(*args, **kwargs)
            spent[stage] += time.process_time() - started
            return result

        return timed

    read_pages = inspector.read_pages
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(inspector, "read_pages", timing("decode", lambda p: [*read_pages(p)])))
        for stage, places in STAGES.items():
            for owner, name in places:
                patches.enter_context(mock.patch.object(owner, name, timing(stage, getattr(owner, name))))
        result, _ = timing("all", judge.inspect)(film, FilmHints())
    spent["other"] = spent["all"] - sum(spent[name] for name in ("decode", *STAGES))
    spent["wall"] = result.seconds
    return spent, result
