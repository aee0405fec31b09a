"""The review queue, and decisions."""

from enum import StrEnum
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response, status
from pydantic import BaseModel, ConfigDict, Field

from weldwatch.assessment.decisions import Decision
from weldwatch.assessment.drawing import Sketch
from weldwatch.assessment.quality import Quality
from weldwatch.assessment.sampling import Lane
from weldwatch.domain import NAMES_TO_GIVE, BeltMark, Box, Disposition, Form, Verdict
from weldwatch.errors import InputError
from weldwatch.history import films_by_id
from weldwatch.records.decisions import Review
from weldwatch.records.users import canonical_name
from weldwatch.store.review_queue import list_queue
from weldwatch.store.reviews import list_decisions, revision_of
from weldwatch.web.access import Inspector
from weldwatch.web.api.shapes import Film, Limit, Listing, Position, as_film, listing
from weldwatch.web.films import crop_saver, only_film
from weldwatch.web.site import RowId, ThisSite

router = APIRouter(tags=["review"])

Name = Annotated[str, Field(max_length=100, pattern=r"^\P{Cc}*$")]
GivenName = StrEnum("GivenName", list(NAMES_TO_GIVE))  # type: ignore[misc]
Pixel = Annotated[float, Field(ge=0, le=10**6)]
Spot = Annotated[tuple[Pixel, Pixel], Field(description="x and y in pixels of the upright original.")]

_BELT_UNITS_MM = {"cm": 10.0, "inch": 25.4, "mm": 1.0}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Request(_Strict):
    revision: str = Field(description="The film's, as you last read it. If it has moved on, the answer is 409.")
    reason: str = Field(default="", max_length=1000, pattern=r"^[^\x00]*$")


class GiveVerdict(_Request):
    action: Literal["verdict"]
    numbers: list[int] = Field(min_length=1, description="The indications' numbers on the film.")
    verdict: Verdict
    kind: GivenName | None = Field(default=None, description="Renames them.")

    def record(self, review: Review) -> None:
        review.judge(self.numbers, self.verdict, NAMES_TO_GIVE[self.kind] if self.kind else None, self.reason)


class Line(_Strict):
    ends: tuple[Spot, Spot]
    width: Annotated[Pixel, Field(gt=0)]


class DrawFlaw(_Request):
    """Takes one of `line`, `circle`, `outline` and `box`."""

    action: Literal["draw"]
    kind: GivenName | None = Field(default=None, description="May be left out if it replaces indications.")
    line: Line | None = None
    circle: tuple[Spot, Spot] | None = Field(default=None, description="The ends of a diameter.")
    outline: list[Spot] | None = Field(default=None, min_length=3)
    box: Box | None = Field(default=None, description="x, y, width and height. It only bounds the flaw's size.")
    page: int = 1
    replaces: list[int] = Field(default=[], description="The numbers of the indications that it takes the place of.")

    def record(self, review: Review) -> int:
        given = (
            self.line and Sketch(Form.LINE, self.line.ends, self.line.width),
            self.circle and Sketch(Form.CIRCLE, self.circle),
            self.outline and Sketch(Form.OUTLINE, self.outline),
            self.box and Sketch.of_box(self.box),
        )
        sketches = [each for each in given if each]
        if len(sketches) != 1:
            raise InputError("give one of line, circle, outline and box")
        name = NAMES_TO_GIVE[self.kind] if self.kind else None
        return review.draw(name, sketches[0], self.page, self.reason, self.replaces)


class SplitFlaw(_Request):
    action: Literal["split"]
    number: int
    at: Spot

    def record(self, review: Review) -> int:
        return review.split(self.number, self.at, self.reason)


class JoinFlaws(_Request):
    action: Literal["join"]
    numbers: list[int]

    def record(self, review: Review) -> int:
        return review.join(self.numbers, self.reason)


class Undo(_Request):
    action: Literal["undo"]

    def record(self, review: Review) -> int | None:
        return review.undo(self.reason)


class Attest(_Request):
    """What the radiograph itself shows. What is left out goes by the machine's reading."""

    action: Literal["quality"]
    identification: bool | None = None
    position_marks: bool | None = None
    sensitivity: bool | None = Field(default=None, description="The required wire is seen.")
    wire: Name | None = Field(default=None, description="The thinnest that is seen, such as W11, or `none`.")
    density: float | None = Field(default=None, gt=0, le=6)

    def record(self, review: Review) -> None:
        review.attest(Quality(**self.model_dump(exclude={"action", *_Request.model_fields})), self.reason)


class Mark(_Strict):
    number: int = Field(ge=0, le=10**6)
    at: Spot


class SetBelt(_Request):
    action: Literal["belt"]
    marks: tuple[Mark, Mark]
    unit: Literal["cm", "inch", "mm"]
    page: int = 1

    def record(self, review: Review) -> None:
        marks = [BeltMark(number=each.number, at=(round(each.at[0]), round(each.at[1]))) for each in self.marks]
        review.set_belt(marks, _BELT_UNITS_MM[self.unit], self.page, self.reason)


class SetJoint(_Request):
    action: Literal["joint"]
    joint: Name | None
    line: Name | None = None
    segment: Name | None = Field(default=None, description="The film's interval, such as 0-30 or A-B.")
    must_be_logged: bool = Field(default=False, description="Refuses a joint that is not one of the weld log's.")

    def record(self, review: Review) -> None:
        review.set_joint(self.joint, self.line, self.reason, self.segment, must_be_logged=self.must_be_logged)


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
    number: int | None = Field(description="Of the indication that was drawn, split, joined or put back.")


_Drawing = DrawFlaw | SplitFlaw | JoinFlaws
NewDecision = Annotated[
    GiveVerdict | _Drawing | Undo | Attest | SetJoint | SetScale | SetBelt | GiveDisposition,
    Body(discriminator="action"),
]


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
    save_crop = crop_saver(site, film_id) if isinstance(decision, _Drawing) else None
    with site.database.begin() as connection:
        only_film(films_by_id(connection, [film_id]))
        result = decision.record(Review(connection, film_id, by=user.name, seen=decision.revision, save_crop=save_crop))
        waits = isinstance(decision, GiveDisposition) and not result
        response.status_code = status.HTTP_202_ACCEPTED if waits else status.HTTP_201_CREATED
        number = None if isinstance(decision, GiveDisposition) else result
        return Recorded(revision=revision_of(connection, film_id), awaits_second_person=waits, number=number)
