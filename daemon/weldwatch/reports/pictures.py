"""Chooses the pictures that fit into a report."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from zipfile import BadZipFile

from markupsafe import Markup

from weldwatch.archive.films import Archive
from weldwatch.reports.content import FlawedFilm


@dataclass(kw_only=True)
class Gallery:
    crops: dict[int, Markup] = field(default_factory=dict)
    """Data addresses by the indication's ID."""
    overlays: dict[int, Markup] = field(default_factory=dict)
    """By the film's ID, of the page with its worst flaw."""
    left_out: int = 0
    unreadable: int = 0


def data_address(content: bytes, media_type: str = "image/jpeg") -> Markup:
    return Markup("data:{};base64,").format(media_type) + Markup(base64.b64encode(content).decode())


def choose_pictures(cards: Sequence[FlawedFilm], archive: Archive, budget: int) -> Gallery:
    """Reads as many pictures as the budget holds.

    Each film's worst flaw comes first. Then the most urgent films get the rest of theirs.
    """
    gallery = Gallery()
    worst = [(card, flaw) for card in cards for flaw in card.flaws[:1]]
    others = [(card, flaw) for card in cards for flaw in (None, *card.flaws[1:])]
    for card, flaw in [*worst, *others]:
        key, page = card.film.pictures_key, card.flaws[0].page if card.flaws else 1
        try:
            if flaw and flaw.crop:
                jpeg = archive.crop(*flaw.crop)
            elif not flaw and key:
                jpeg = archive.overlay(key, page)
            else:
                continue
        except (OSError, BadZipFile):
            jpeg = None
        if jpeg is None:
            gallery.unreadable += 1
        elif len(address := data_address(jpeg)) > budget:
            gallery.left_out += 1
        else:
            budget -= len(address)
            (gallery.crops if flaw else gallery.overlays)[flaw.id if flaw else card.film.id] = address
    return gallery
