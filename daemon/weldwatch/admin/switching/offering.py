"""Qualifies a model that has learnt from the lab beside the one in use, and says whether to switch."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field

from weldwatch.archive.files import write_whole
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.evaluation.comparison import films_seen
from weldwatch.evaluation.lab_films import films_in_records
from weldwatch.evaluation.qualification import Change, changes
from weldwatch.evaluation.qualification_page import file_qualification, qualification_page
from weldwatch.evaluation.qualifying import Plan, qualify
from weldwatch.models.manifest import Model, read_model
from weldwatch.reports.wording import counted
from weldwatch.training.stages import Report

_PAGE = "qualification.html"
_FEWEST_FILMS = 3


@dataclass(frozen=True)
class Offer:
    advice: str
    changes: list[Change] = field(default_factory=list)


def offer(settings: Settings, new: Model, held_out: Collection[str], plan: Plan, report: Report) -> Offer:
    """Tries both models on the films whose checksums are `held_out`."""
    if not held_out:
        return Offer("No switch is offered, since no reviewed joint was kept out. Try `weldwatch qualify --against`.")
    old = read_model(settings.model)
    try:
        films = films_in_records(settings, films_seen(old, new), held_out)
        before, after = qualify(films, [old, new], settings, plan, report)
    except InputError as error:
        return Offer(f"No switch is offered, since the model could not be qualified: {error}.")
    page, path, compared = qualification_page(after, settings, before), new.folder / _PAGE, list(changes(before, after))
    write_whole(path, page.encode())
    tried = counted(len(after.films), "film")
    if worse := [each.name for each in compared if each.is_worse]:
        return Offer(f"Keep {old.stamp.name}. These got worse: {', '.join(worse)}. See {path}.", compared)
    if len(after.films) < _FEWEST_FILMS:
        thin = f"{tried} cannot show that no kind got worse, and it takes {_FEWEST_FILMS}"
        return Offer(f"No switch is offered: {thin}. Review more films, or raise --hold-out. See {path}.", compared)
    file_qualification(after, page, settings)
    command = shlex.join(["weldwatch", "models", "use", str(new.folder.resolve())])
    return Offer(f"No kind got worse on {tried}. Read {path}, and to switch: {command}", compared)
