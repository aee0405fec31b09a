"""What `weldwatch qualify` prints for people."""

from collections.abc import Sequence
from operator import itemgetter

from weldwatch.archive.models import model_label
from weldwatch.cli.listing import TableColumns, printable, table_text
from weldwatch.evaluation.comparison import reasons
from weldwatch.evaluation.qualification import Change, Qualification


def qualification_text(result: Qualification) -> str:
    columns: TableColumns = {
        "Virtual flaws": itemgetter("kind"),
        "Planted": itemgetter("planted"),
        "Found": itemgetter("found"),
        "Named": itemgetter("named"),
        "Missed, but called": itemgetter("missed_but_called"),
        "a90/95, mm": lambda row: row["a90_95_mm"] or "not reached",
        "Largest miss, mm": itemgetter("largest_miss_mm"),
    }
    lines = [
        f"Model        {model_label(result.model.name, result.model.sha256)}",
        f"Films        {len(result.films)}, with {result.share_seen:.1%} of their seam seen ({result.metres:.2f} m)",
        *(f"Left out     {reason}" for reason in reasons(result.left_out)),
        f"False calls  {result.false_calls_per_m:.1f} a metre, if all that nobody has confirmed are false",
    ]
    rows = [each.as_json() | {"kind": each.kind.label} for each in result.results]
    return "\n".join(map(printable, lines)) + "\n\n" + table_text(rows, columns)


def changes_text(changes: Sequence[Change]) -> str:
    columns: TableColumns = {
        "On the same pictures": itemgetter("name"),
        "Before": itemgetter("old"),
        "Now": itemgetter("new"),
        "Of": itemgetter("total"),
        "Change": lambda row: "worse" if row["is_worse"] else None,
    }
    return "\n" + table_text(map(vars, changes), columns) if changes else ""
