"""What the API's routes have in common."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Query

from weldwatch.history import FILTER_KEYS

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
