"""The columns that tables show. The other formats have every field."""

from operator import itemgetter

from weldwatch.cli.listing import Record, TableColumns


def _minute(record: Record) -> str:
    return f"{record['digitized_at']:%Y-%m-%d %H:%M}"


def _weld(record: Record) -> str:
    return " ".join(filter(None, (record["line"], record["joint"], record.get("exposure"))))


def _film(record: Record) -> str:
    return f"{record['path']}, film {record['part']}" if record["part"] else str(record["path"])


def _size(record: Record) -> str:
    if record["length_mm"] is None:
        return f"{record['length_px']:.0f} x {record['width_px']:.0f} px"
    return f"{record['length_mm']:.1f} x {record['width_mm']:.1f} mm"


def _rule(record: Record) -> str | None:
    from weldwatch.assessment.advice import Ruling
    from weldwatch.reasons import Why

    if record["advice"] is None:
        return None
    why = Why.SENTENCE(sentence=record["note"]) if record["note"] else None
    ruling = Ruling(why=why, **{name: record[name] for name in ("advice", "rule", "measured", "limit", "unit")})
    return f"{ruling.summary}; {record['code']}{'' if record['code_verified'] else ', unverified'}"


def _film_advice(record: Record) -> str | None:
    """It stands beside the worst class, so worse advice on another class names that class."""
    own, overall = record["worst_kind_advice"], record["advice"]
    if record["worst_kind"] is None or own is overall:
        return overall.label if overall else None
    return f"{own.label if own else 'none'}; {record['advice_kind'].label}: {overall.label}"


INDICATIONS: TableColumns = {
    "Digitized": _minute,
    "Weld": _weld,
    "Welders": itemgetter("welders"),
    "Welded": itemgetter("welded_on"),
    "No.": itemgetter("number"),
    "Class": lambda record: record["kind"].label + ("" if record["relevant"] else " (minor)"),
    "Opinions": lambda record: (
        f"{record['first_kind'].label} or {record['second_kind'].label}" if record["disputed"] else None
    ),
    "Size": _size,
    "Conf.": lambda record: f"{record['confidence']:.2f}",
    "Advice": lambda record: record["advice"] and record["advice"].label,
    "Review": itemgetter("review"),
    "Film": itemgetter("path"),
    "Rule": _rule,
}
FILMS: TableColumns = {
    "Digitized": _minute,
    "Weld": _weld,
    "Welders": itemgetter("welders"),
    "Welded": itemgetter("welded_on"),
    "State": itemgetter("state"),
    "Status": lambda record: record["status"] and record["status"].label,
    "Worst": lambda record: record["worst_kind"] and record["worst_kind"].label,
    "Advice": _film_advice,
    "Disposition": itemgetter("disposition"),
    "Film": _film,
    "Reason": itemgetter("reason"),
}
UNMATCHED_FILMS: TableColumns = {
    "Digitized": _minute,
    "Weld": _weld,
    "Film": _film,
    "Why": itemgetter("unmatched"),
}
WELDS: TableColumns = {
    "Project": itemgetter("project"),
    "Line": itemgetter("line"),
    "Joint": itemgetter("joint"),
    "Welders": itemgetter("welders"),
    "Thickness": lambda record: record["thickness_mm"] and f"{record['thickness_mm']:g} mm",
    "Diameter": itemgetter("diameter"),
    "Welded": itemgetter("welded_on"),
    "Code": itemgetter("code"),
    "Repairs": itemgetter("repairs"),
    "Lot": itemgetter("lot"),
    "RT": lambda record: record["rt_percent"] and f"{record['rt_percent']:g}%",
}
VERDICTS: TableColumns = {"Verdict": lambda record: record["verdict"].label, "Owed": itemgetter("owed")}


def groups(heading: str) -> TableColumns:
    return {
        heading: lambda record: record["group"] or "(none)",
        **{name.capitalize(): itemgetter(name) for name in ("indications", "films", "confirmed", "exceeding")},
    }
