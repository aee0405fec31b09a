"""Pictures: those stored with a result, and those cut from the archived original."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response, status

from weldwatch.domain import Box, Page
from weldwatch.store.results import read_original
from weldwatch.web.pyramids import TILE_OVERLAP, TILE_SIZE, Pyramid, Window
from weldwatch.web.site import RowId, ThisSite

router = APIRouter()

Key = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
Index = Annotated[int, Path(ge=0)]
Offset = Annotated[int, Query(ge=0, le=10**6)]
Extent = Annotated[int, Query(ge=1, le=10**6)]
Value = Annotated[int, Query(ge=-(2**17), le=2**17)]


def _open_page(site: ThisSite, film_id: RowId, page: int) -> tuple[Page, Pyramid]:
    with site.database.connect() as connection:
        original = read_original(connection, film_id)
    # Only what an inspection has decoded: a file that crashes a decoder must not reach this process.
    known = {each.number: each for each in original.pages} if original else {}
    if not original or page not in known:
        raise HTTPException(status.HTTP_404_NOT_FOUND, f"film {film_id} has no page {page}")
    if not site.pyramids.is_kept(original.sha256):
        raise HTTPException(status.HTTP_410_GONE, "the original is no longer in the archive")
    return known[page], site.pyramids.get(original.sha256, page)


def _box(x: Offset, y: Offset, width: Extent, height: Extent) -> Box:
    return Box(x, y, width, height)


OpenPage = Annotated[tuple[Page, Pyramid], Depends(_open_page)]
Region = Annotated[Box, Depends(_box)]


@router.get("/pictures/{key}/overlays/{page}")
def overlay(site: ThisSite, key: Key, page: Index) -> Response:
    return _picture(site.archive.overlay(key, page), "image/jpeg")


@router.get("/pictures/{key}/crops/{number}")
def crop(site: ThisSite, key: Key, number: Index) -> Response:
    return _picture(site.archive.crop(key, number), "image/jpeg")


@router.get("/films/{film_id}/pages/{page}/layout")
def layout(opened: OpenPage) -> dict[str, Any]:
    _, pyramid = opened
    return {
        "layers": len(pyramid.layers),
        "tile_size": TILE_SIZE,
        "tile_overlap": TILE_OVERLAP,
        "white": pyramid.white,
    }


@router.get("/films/{film_id}/pages/{page}/window")
def window(opened: OpenPage, region: Region) -> tuple[float, float]:
    return opened[1].fitting_window(region)


@router.get("/films/{film_id}/pages/{page}/sketch")
def sketch(opened: OpenPage, region: Region) -> Response:
    return _picture(opened[1].sketch(region), "image/jpeg")


@router.get("/films/{film_id}/pages/{page}/tiles/{layer}/{column}/{row}")
def tile(opened: OpenPage, layer: Index, column: Index, row: Index, low: Value, high: Value) -> Response:
    return _picture(opened[1].tile(layer, column, row, Window(low, high)), "image/png")


def _picture(content: bytes | None, media_type: str) -> Response:
    if content is None:
        raise HTTPException(status.HTTP_404_NOT_FOUND, "there is no such picture")
    return Response(content, media_type=media_type)
