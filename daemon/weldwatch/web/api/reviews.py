"""The review queue, and decisions."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response, status
from pydantic import BaseModel, ConfigDict, Field

from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import NAMES_TO_GIVE, Box, Disposition, Verdict
from weldwatch.history import films_by_id
from weldwatch.records.decisions import Review
from weldwatch.records.users import canonical_name
from weldwatch.store.review_queue import list_queue
from weldwatch.store.reviews import list_decisions, revision_of
from weldwatch.web.access import Inspector
from weldwatch.web.api.shapes import Film, Limit, Listing, Position, as_film, listing
from weldwatch.web.films import only_film, save_crop
from weldwatch.web.site import RowId, ThisSite

router = APIRouter(tags=["review"])

Name = Annotated[str, Field(max_length=100, pattern=r"^\P{Cc}*$")]
GivenName = StrEnum("GivenName", list(NAMES_TO_GIVE))  # type: ignore[misc]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: str = Field(description="The film's, as you last read it. If it has moved on, the answer is 409.")
    reason: str = Field(default="", max_length=1000, pattern=r"^[^\x00]*$")


class GiveVerdict(_Request):
    action: Literal["verdict"]
    numbers: list[int] = Field(min_length=1, description="The indications' numbers on the film.")
    verdict: Verdict
    kind: GivenName | None = Field(default=None, description="Renames them.")

    def record(self, review: Review) -> None:
        review.judge(self.numbers, self.verdict, NAMES_TO_GIVE[self.kind] if self.kind else None, self.reason)


class DrawFlaw(_Request):
    action: Literal["draw"]
    kind: GivenName
    box: Box = Field(description="x, y, width and height in pixels of the upright original.")
    page: int = 1

    def record(self, review: Review, pictures_key: str | None) -> None:
        review.draw(NAMES_TO_GIVE[self.kind], self.box, self.page, self.reason, pictures_key)


class SetJoint(_Request):
    action: Literal["joint"]
    joint: Name | None
    line: Name | None = None

    def record(self, review: Review) -> None:
        review.set_joint(self.joint, self.line, self.reason)


class SetScale(_Request):
    action: Literal["scale"]
    mm_per_px: float | None

    def record(self, review: Review) -> None:
        review.set_scale(self.mm_per_px, self.reason)


class GiveDisposition(_Request):
    action: Literal["disposition"]
    disposition: Disposition
    concession: Name = Field(default="", description="Lets a lab's only inspector accept a flaw over its limit.")

    def record(self, review: Review) -> bool:
        return review.dispose(self.disposition, self.reason, self.concession)


class Recorded(BaseModel):
    revision: str
    awaits_second_person: bool = Field(description="The film is not accepted until another inspector accepts it too.")


NewDecision = Annotated[GiveVerdict | DrawFlaw | SetJoint | SetScale | GiveDisposition, Body(discriminator="action")]


@router.get("/queue")
def queue(site: ThisSite, lane: Lane | None = None, limit: Limit = 100, after: Position = None) -> Listing[Film]:
    """The films that wait for a person, worst first."""
    with site.database.snapshot() as connection:
        share = site.settings.spot_check_share
        entries = list_queue(connection, share, limit=limit + 1, offset=after or 0, lane=lane)
        films = films_by_id(connection, [entry.film_id for entry in entries])
    return listing([as_film(site, film) for film in films], limit, after or 0)


@router.get("/decisions")
def decisions(site: ThisSite, by: str = "", limit: Limit = 100, after: Position = None) -> Listing[Decision]:
    """The audit trail, newest first."""
    with site.database.connect() as connection:
        rows = list_decisions(connection, by=canonical_name(by) or None, before=after, limit=limit + 1)
    return Listing(rows[:limit], str(rows[limit - 1].id) if len(rows) > limit else None)


@router.post(
    "/films/{film_id}/decisions",
    status_code=status.HTTP_201_CREATED,
    responses={
        status.HTTP_202_ACCEPTED: {"model": Recorded, "description": "The acceptance waits for a second person."}
    },
)
def decide(site: ThisSite, user: Inspector, film_id: RowId, decision: NewDecision, response: Response) -> Recorded:
    """Records a decision in the name of the token's user, who must be an inspector."""
    record: Callable[[Review], bool | None]
    if isinstance(decision, DrawFlaw):
        # Before the transaction, since the film may have to be decoded.
        record = partial(decision.record, pictures_key=save_crop(site, film_id, decision.page, decision.box))
    else:
        record = decision.record
    with site.database.begin() as connection:
        only_film(films_by_id(connection, [film_id]))
        waits = record(Review(connection, film_id, by=user.name, seen=decision.revision)) is False
        response.status_code = status.HTTP_202_ACCEPTED if waits else status.HTTP_201_CREATED
        return Recorded(revision=revision_of(connection, film_id), awaits_second_person=waits)
