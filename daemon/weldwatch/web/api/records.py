"""The API's films and indications: the command line's records, typed for OpenAPI, with a link to the viewer."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, get_type_hints

from pydantic import BaseModel, create_model

from weldwatch.assessment.advice import Ruling
from weldwatch.domain import Shape
from weldwatch.history import FilmRow, IndicationRow
from weldwatch.history.flat import FILM_COLUMNS, INDICATION_COLUMNS, film_record, indication_record
from weldwatch.web.site import Site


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
    Indication = _model(
        "Indication", INDICATION_COLUMNS, _FILM | _OPTIONAL | get_type_hints(IndicationRow) | {"film_id": int}
    )


def as_film(site: Site, row: FilmRow) -> Film:
    return Film(**film_record(row, site.calendar.zone), url=site.settings.viewer_url(row.id))


def as_indication(site: Site, row: IndicationRow) -> Indication:
    url = site.settings.viewer_url(row.film.id, row.number)
    return Indication(**indication_record(row, site.calendar.zone), url=url)
