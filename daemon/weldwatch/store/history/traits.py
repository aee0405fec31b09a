"""One bit for each thing that a search asks of a film. The bits are stored, so add new ones at the end."""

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
    return sum({_BITS[trait] for trait in traits if trait})


def welder_list(keys: Iterable[str]) -> str:
    """Each key stands between bars, so that a search for "|w-1|" does not find W-12."""
    return f"|{'|'.join(keys)}|"
