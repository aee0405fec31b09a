"""Bits that sum up a film, so that a search can pass over it unopened. They are stored, so their order is fixed."""

import zlib
from collections.abc import Iterable

RELEVANT = "relevant"
UNMATCHED = "unmatched"
DISPUTED = "disputed"
MANY_WELDERS = "*"
"""Stands for a list of welders that is too long for the index."""

_TRAITS = (
    *("crack", "lack_of_fusion", "lack_of_penetration", "slag", "undercut", "pore"),
    *("exceeds", "needs_person", "within"),
    *("unreviewed", "confirmed", "dismissed"),
    *("accept", "repair", "reshoot"),
    RELEVANT,
    UNMATCHED,
    DISPUTED,
)
_BITS = {trait: 1 << place for place, trait in enumerate(_TRAITS)}


def trait_bits(traits: Iterable[str | None]) -> int:
    return sum({_BITS.get(trait) or _shared_bit(trait) for trait in traits if trait})


def _shared_bit(kind: str) -> int:
    """Further kinds of flaw share the bits that are left. A search checks the findings of each film that passes."""
    return 1 << len(_TRAITS) + zlib.crc32(kind.encode()) % (31 - len(_TRAITS))


def welder_list(keys: Iterable[str]) -> str:
    """A film's welders as one text. Each key stands between bars, so that a search for "|w-1|" does not find W-12."""
    return f"|{'|'.join(keys)}|"
