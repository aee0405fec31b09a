"""What the API's routes have in common. Its films and indications are the command line's, typed for OpenAPI."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, get_type_hints

from fastapi import Query
from pydantic import BaseModel, create_model

from weldwatch.assessment.advice import Ruling
from weldwatch.domain import Form, Shape
from weldwatch.history import FILTER_KEYS, FilmRow, IndicationRow
from weldwatch.history.flat import FILM_COLUMNS, INDICATION_COLUMNS, film_record, indication_record
from weldwatch.web.site import Site

ItemT = TypeVar("ItemT")

Limit = Annotated[int, Query(ge=1, le=1000, description="Items a page.")]
After = Annotated[str | None, Query(description="The `next` of the page before.")]
# For lists whose cursor is a number.
Position = Annotated[int | None, Query(ge=0, le=2**62, description="The `next` of the page before.")]

FILTERS = {
    "parameters": [
        {
            "name": key,
            "in": "query",
            "description": f"As `--{key.replace('_', '-')}` of `weldwatch query`.",
            "schema": {"type": "array", "items": {"type": "string"}},
        }
        for key in FILTER_KEYS
    ]
}


@dataclass(frozen=True)
class Listing(Generic[ItemT]):
    items: list[ItemT]
    next: str | None = None
    """Pass it as `after` for the following page. Null on the last."""


@dataclass(frozen=True)
class Refusal:
    detail: str
    code: str


def listing(rows: list[ItemT], limit: int, offset: int) -> Listing[ItemT]:
    """Makes a page from one row more than `limit`, which tells whether there is another."""
    return Listing(rows[:limit], str(offset + limit) if len(rows) > limit else None)


def _model(name: str, columns: Iterable[str], types: dict[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {column: types[column] for column in columns}
    return create_model(name, **fields, url=str)


if TYPE_CHECKING:
    Film = BaseModel
    Indication = BaseModel
else:
    _FILM = get_type_hints(FilmRow)
    _OPTIONAL = {name: kind | None for part in (Ruling, Shape) for name, kind in get_type_hints(part).items()}
    Film = _model("Film", FILM_COLUMNS, _FILM)
    _DERIVED = {"film_id": int, "drawn_as": Form | None, "machine_length_mm": float | None}
    Indication = _model("Indication", INDICATION_COLUMNS, _FILM | _OPTIONAL | get_type_hints(IndicationRow) | _DERIVED)


def as_film(site: Site, row: FilmRow) -> Film:
    return Film(**film_record(row, site.calendar.zone), url=site.settings.viewer_url(row.id))


def as_indication(site: Site, row: IndicationRow) -> Indication:
    url = site.settings.viewer_url(row.film.id, row.number)
    return Indication(**indication_record(row, site.calendar.zone), url=url)
