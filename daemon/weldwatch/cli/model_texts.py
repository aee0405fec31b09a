"""What `weldwatch models` prints for people."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from operator import itemgetter

from weldwatch.archive.models import Switch, model_label
from weldwatch.cli.listing import Record, TableColumns, printable, table_text
from weldwatch.evaluation.comparison import Comparison, Crack, reasons
from weldwatch.shifts import ShiftCalendar

_SWITCHES_SHOWN = 5
_FILMS_NAMED = 2


def list_text(records: list[Record], switches: list[Switch], calendar: ShiftCalendar) -> str:
    models: TableColumns = {
        "In use": lambda record: "yes" if record["in_use"] else None,
        "Name": itemgetter("name"),
        "Checksum": lambda record: record["sha256"] and record["sha256"][:12],
        "Place": itemgetter("place"),
        "Results": itemgetter("results"),
        "Still latest": itemgetter("latest_results"),
        "Trained on": lambda record: record["training"] and _trained_on(record["training"]),
        "Problem": itemgetter("problem"),
    }
    history: TableColumns = {
        "Switched": lambda record: f"{calendar.local(record['at']):%Y-%m-%d %H:%M}",
        "To": lambda record: model_label(record["name"], record["sha256"]),
        "By": itemgetter("by"),
        "Reason": itemgetter("reason"),
    }
    latest = [switch.model_dump() for switch in switches[-_SWITCHES_SHOWN:]]
    return table_text(records, models) + ("\n" + table_text(latest, history) if latest else "")


def _trained_on(training: Record) -> str:
    named = [film for film in training["films"] if not re.fullmatch(r"[0-9a-f]{64}", film)]
    examples = ", ".join(named[:_FILMS_NAMED]) + ", ..." * (len(named) > _FILMS_NAMED)
    reviewed = len(training["films"]) - len(named)
    parts = [f"{len(named)} named films ({examples})"] * bool(named) + [f"{reviewed} reviewed films"] * bool(reviewed)
    return f"{' and '.join(parts) or 'no real films'}, starting from {training['start']}"


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    return map(printable, _comparison_lines(comparison))


def _comparison_lines(comparison: Comparison) -> Iterator[str]:
    yield f"Current    {model_label(comparison.current.name, comparison.current.sha256)}"
    yield f"Candidate  {model_label(comparison.candidate.name, comparison.candidate.sha256)}"
    yield f"Tried on   {comparison.tried_on}"
    for index, reason in enumerate(reasons(comparison.left_out) or ["nothing"]):
        yield f"{'' if index else 'Left out':11}{reason}"
    yield ""
    if not comparison.cracks_lost:
        yield "The candidate misses no labelled crack that the current model finds."
    sections = {
        "CRACKS THAT THE CURRENT MODEL FINDS AND THE CANDIDATE MISSES": comparison.cracks_lost,
        "Cracks that the candidate calls another flaw, which sends no crack alert": comparison.cracks_renamed,
        "Cracks that only the candidate finds": comparison.cracks_gained,
        "Crack calls that nobody has judged; look at these": comparison.unjudged_crack_calls,
    }
    for title, cracks in sections.items():
        if cracks:
            yield f"{title}:"
            yield from map(_crack_line, cracks)
    yield ""
    columns: TableColumns = {title: itemgetter(title.lower()) for title in ("Measure", "Current", "Candidate")}
    rows = [asdict(each) | {"measure": each.name, "change": each.change} for each in comparison.measures]
    yield from table_text(rows, {**columns, "Of": itemgetter("total"), "Change": itemgetter("change")}).splitlines()
    for caution in comparison.cautions:
        yield ""
        yield from textwrap.wrap(caution, 100)


def _crack_line(crack: Crack) -> str:
    page = f", page {crack.page}" if crack.page and crack.page > 1 else ""
    place = " at {}, {} ({} x {} px)".format(*crack.box) if crack.box else ""
    return f"  {crack.film}{page}{place}" + (f": {crack.note}" if crack.note else "")
