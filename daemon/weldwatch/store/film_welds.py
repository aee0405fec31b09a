"""Which weld a film shows, in a few words."""

from sqlalchemy import Connection, select

from weldwatch.store.tables.welds import assessments


def weld_in_words(connection: Connection, film_id: int) -> str:
    """Only what is known, which may be nothing."""
    query = select(assessments.c.line, assessments.c.joint, assessments.c.welders)
    row = connection.execute(query.where(assessments.c.film_id == film_id)).first()
    facts = {"line": row.line, "joint": row.joint, "welder": " and ".join(row.welders)} if row else {}
    return ", ".join(f"{name} {value}" for name, value in facts.items() if value)
