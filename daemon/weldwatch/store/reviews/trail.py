"""Reads the audit trail."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from weldwatch.domain import Box, Disposition, FlawName, Kind, Verdict
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import indications, inspections
from weldwatch.store.tables.reviews import Action, decisions, film_reviews


@dataclass(frozen=True, kw_only=True)
class Decision:
    id: int
    film_id: int
    relative_path: str
    inspection_id: int
    decided_by: str
    decided_at: datetime
    reason: str
    action: Action
    number: int | None
    """The indication's number in that inspection."""
    page: int | None
    box: Box | None
    machine_kind: Kind | None
    verdict: Verdict | None
    kind: Kind | None
    iso_6520: str | None
    """Only where the person gave a finer name than `kind`, such as a cluster."""
    disposition: Disposition | None
    line: str | None
    joint: str | None
    mm_per_px: float | None

    @property
    def summary(self) -> str:
        kind = FlawName(self.kind, self.iso_6520 or self.kind.iso_6520).label if self.kind else ""
        match self.action:
            case Action.DRAW:
                return f"Drew {self.number}, {kind}"
            case Action.VERDICT if self.verdict is Verdict.DISMISSED:
                return f"Dismissed {self.number}, {kind}"
            case Action.VERDICT if self.machine_kind and self.machine_kind is not self.kind:
                return f"Renamed {self.number} from {self.machine_kind.label} to {kind}"
            case Action.VERDICT:
                return f"Confirmed {self.number}, {kind}"
            case Action.JOINT if self.joint:
                return f"Set the joint to {self.joint}" + (f" on line {self.line}" if self.line else "")
            case Action.SCALE if self.mm_per_px:
                return f"Set the scale to {self.mm_per_px:.4g} mm a pixel"
            case Action.JOINT | Action.SCALE:
                return f"Withdrew the {self.action} that was set by hand"
            case Action.DISPOSITION:
                return f"Disposition: {self.disposition}"


def list_decisions(
    connection: Connection,
    *,
    film_id: int | None = None,
    by: str | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Decision]:
    """Newest first. `before` is a decision's ID."""
    query = (
        select(
            decisions,
            films.c.relative_path,
            *indications.c["number", "page", "x", "y", "width", "height"],
            indications.c.kind.label("machine_kind"),
        )
        .join_from(decisions, films, films.c.id == decisions.c.film_id)
        .outerjoin(indications, indications.c.id == decisions.c.indication_id)
        .order_by(decisions.c.id.desc())
        .limit(limit)
    )
    if film_id is not None:
        query = query.where(decisions.c.film_id == film_id)
    if by is not None:
        query = query.where(decisions.c.decided_by == by)
    if before is not None:
        query = query.where(decisions.c.id < before)
    return [
        Decision(
            id=row.id,
            film_id=row.film_id,
            relative_path=row.relative_path,
            inspection_id=row.inspection_id,
            decided_by=row.decided_by,
            decided_at=row.decided_at,
            reason=row.reason,
            action=Action(row.action),
            number=row.number,
            page=row.page,
            box=None if row.number is None else Box(row.x, row.y, row.width, row.height),
            machine_kind=Kind(row.machine_kind) if row.action == Action.VERDICT and row.number else None,
            verdict=row.verdict and Verdict(row.verdict),
            kind=row.kind and Kind(row.kind),
            iso_6520=row.iso_6520,
            disposition=row.disposition and Disposition(row.disposition),
            line=row.line,
            joint=row.joint,
            mm_per_px=row.mm_per_px,
        )
        for row in connection.execute(query)
    ]


def current_inspection(connection: Connection, film_id: int) -> int | None:
    current = select(inspections.c.id).where(inspections.c.film_id == film_id, inspections.c.current)
    inspection_id: int | None = connection.scalar(current)
    return inspection_id


def revision_of(connection: Connection, film_id: int) -> str:
    """Changes with every decision on the film and every new inspection of it."""
    version = connection.scalar(select(film_reviews.c.version).where(film_reviews.c.film_id == film_id))
    return f"{current_inspection(connection, film_id) or 0}.{version or 0}"
