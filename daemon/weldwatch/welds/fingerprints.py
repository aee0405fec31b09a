"""Compares beads' fingerprints, and gives the keys by which one is found among all others.

A fingerprint lists spots on the bead, the plainest first. Each has a place, a radius and a pattern: 64 bits that say
whether each of 64 waves around it is light or dark. Fingerprints are stored, so a change to this layout or to the way
they are taken needs a new `_FORMAT`.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_FORMAT = b"\x02"
BEAD_PX = 24
"""The width of a bead, in the unit of the spots' places and radii."""
_DOUBTFUL_BITS = 7
_SPOT = np.dtype(
    [("pattern", "<u8"), ("x", "<f4"), ("y", "<f2"), ("radius", "<f2"), ("doubtful", "u1", _DOUBTFUL_BITS)]
)

# A wave that is even both ways says more of the spot itself, which is always round, than of what lies around it.
_WAVES = [(along, across) for along in range(1, 22) for across in range(5) if along % 2 or across % 2]
ORDERS = np.array(sorted(_WAVES, key=lambda wave: wave[0] + 1.5 * max(wave[1] - 2, 0) ** 2)[:64])
"""Half waves along and across the seam. The longest come first: they are the steadiest, and make the key."""
_BITS = np.uint64(1) << np.arange(64, dtype=np.uint64)
# Mirroring a picture turns the odd waves over.
_ODD_ALONG, _ODD_ACROSS = (np.bitwise_or.reduce(_BITS[orders % 2 == 1]) for orders in ORDERS.T)
_MIRRORS = ((1, 1, np.uint64(0)), (-1, 1, _ODD_ALONG), (1, -1, _ODD_ACROSS), (-1, -1, _ODD_ALONG ^ _ODD_ACROSS))

KEY_BITS = 28
_KEY = np.uint64(2**KEY_BITS - 1)
SPOTS_INDEXED = 96
_MOST_KEYS_TRIED = 6000
# For each set of doubtful bits. The further a wave is from 0, the less often it turns over.
_FLIPS_UNLIKELINESS = np.exp(
    (np.arange(2**_DOUBTFUL_BITS)[:, None] >> np.arange(_DOUBTFUL_BITS) & 1) @ (0.3 * np.arange(1, _DOUBTFUL_BITS + 1))
)
_MOST_BITS_APART = 17
_MOST_BITS_APART_IN_INDEX = 13
_SAME_RADIUS, _SAME_PLACE_PX, _SAME_ROW_PX = 0.2, 2.5, 6
_MOST_TRIED = 24
# Unrelated beads have up to three spots in the same places. The first is asked of one film among all, and the second
# of a repair's film beside its original.
_SPOTS_OF_ONE_WELD, _SPOTS_BEYOND_CHANCE = 8, 5
# Small spots may be the film's grain, which another exposure of the same weld does not share.
_LARGE_RADIUS_PX, _FEWEST_LARGE_SPOTS = 2, 40
# In widths of the bead. Between two scans of one film it is seldom longer, and a repair seldom changes less.
_LONGEST_CHANCE_CHANGE = 2


class Overlap(NamedTuple):
    """What two beads have in common."""

    spots: int = 0
    own_share: float = 0.0
    """How much of the first bead's length the second shows too."""
    other_share: float = 0.0
    longest_change: float = np.inf
    """The longest stretch that both show and on which they share no spot, in widths of the bead."""

    @property
    def is_same_weld(self) -> bool:
        return self.spots >= _SPOTS_OF_ONE_WELD


def pack_spots(spots: Array, waves: Array) -> bytes:
    """Makes a fingerprint of rows of x, y and radius, and the waves around each."""
    packed = np.zeros(len(spots), _SPOT)
    packed["x"], packed["y"], packed["radius"] = spots.T
    packed["pattern"] = ((waves > 0) * _BITS).sum(axis=1)
    packed["doubtful"] = np.argsort(np.abs(waves[:, :KEY_BITS]))[:, :_DOUBTFUL_BITS]
    return _FORMAT + packed.tobytes()


def index_entries(fingerprint: bytes) -> dict[int, int]:
    """The patterns of the plainest spots, as signed numbers, by their keys."""
    patterns = _spots(fingerprint)["pattern"][:SPOTS_INDEXED].copy()
    return dict(zip((patterns & _KEY).tolist(), patterns.view(np.int64).tolist(), strict=True))


def keys_to_try(fingerprint: bytes) -> list[int]:
    """The keys that another picture of this bead may have: mirrored, or with doubtful bits the other way.

    The plainest spots are the likeliest to be in the index, so more of their bits are tried.
    """
    spots = _spots(fingerprint)
    flips = np.zeros((len(spots), 1), np.uint64)
    for bit in _BITS[spots["doubtful"]].T:
        flips = np.hstack([flips, flips ^ bit[:, None]])
    unlikeliness = np.outer(np.arange(len(spots)) + SPOTS_INDEXED / 3, _FLIPS_UNLIKELINESS)
    tried = np.argsort(unlikeliness, axis=None, kind="stable")[: _MOST_KEYS_TRIED // len(_MIRRORS)]
    keys = (spots["pattern"][:, None] ^ flips).ravel()[tried, None] ^ np.array([mirror for *_, mirror in _MIRRORS])
    return list(np.unique(keys & _KEY).tolist())


def likeliest(fingerprint: bytes, entries: Sequence[tuple[int, int]], count: int) -> list[int]:
    """Of the index's pairs of an ID and a pattern, the IDs that are worth comparing. In a tie, the oldest."""
    ids, patterns = np.array(entries, np.int64).reshape(-1, 2).T.copy()
    own = np.concatenate([_spots(fingerprint)["pattern"] ^ mirror for *_, mirror in _MIRRORS])
    apart = np.full(len(ids), 64, np.uint8)
    for pattern in own:
        np.minimum(apart, np.bitwise_count(patterns.view(np.uint64) ^ pattern), out=apart)
    ids, places = np.unique(ids, return_inverse=True)
    votes = np.bincount(places, np.maximum(_MOST_BITS_APART_IN_INDEX + 1 - apart.astype(int), 0))
    return [int(ids[place]) for place in np.argsort(-votes, kind="stable")[:count] if votes[place]]


def overlap(fingerprint: bytes, other: bytes) -> Overlap:
    """Finds the mirroring, scale and shift that lay the most spots of one bead on like spots of the other."""
    own, theirs = _spots(fingerprint), _spots(other)
    if not (len(own) and len(theirs)):
        return Overlap()
    return max(_overlap(own, theirs, *mirror) for mirror in _MIRRORS)


def are_alike(own: Iterable[bytes], others: Iterable[bytes]) -> bool | None:
    """Whether two films that should show one bead do. None if the beads are too short or too smooth to tell."""
    pairs = [pair for pair in product(own, others) if _can_be_told_apart(*pair)]
    return any(overlap(*pair).spots >= _SPOTS_BEYOND_CHANCE for pair in pairs) if pairs else None


def is_unchanged(own: Iterable[bytes], others: Sequence[bytes]) -> bool:
    """Whether two films show one bead, with no stretch of it welded anew in between."""
    found = (overlap(a, b) for a in own for b in others)
    return max((each.longest_change for each in found if each.is_same_weld), default=np.inf) < _LONGEST_CHANCE_CHANGE


def _can_be_told_apart(*fingerprints: bytes) -> bool:
    """A smooth bead can be told from a rough one, but not from another smooth one."""
    large = [int((_spots(each)["radius"] > _LARGE_RADIUS_PX).sum()) for each in fingerprints]
    return all(large) and sum(large) >= _FEWEST_LARGE_SPOTS


def _overlap(own: Array, theirs: Array, along: int, across: int, mirror: np.uint64) -> Overlap:
    apart = np.bitwise_count((own["pattern"] ^ mirror)[:, None] ^ theirs["pattern"])
    # Each spot has one partner at most, so an even ripple, whose spots are all alike, gives few pairs in any one place.
    partners = apart.argmin(axis=1)
    paired = np.flatnonzero(apart.argmin(axis=0)[partners] == np.arange(len(own)))
    paired = paired[np.argsort(apart[paired, partners[paired]], kind="stable")]
    paired = paired[apart[paired, partners[paired]] <= _MOST_BITS_APART]
    if len(paired) < _SPOTS_BEYOND_CHANCE:
        return Overlap()
    a, b = own[paired], theirs[partners[paired]]
    x, growth = along * a["x"], b["radius"].astype(float) / a["radius"]

    # Any two of the best pairs propose a scale and a shift.
    first, second = np.triu_indices(min(len(paired), _MOST_TRIED), 1)
    scale = ((b["x"][first] - b["x"][second]) / (x[first] - x[second] + 1e-3))[:, None]
    shift = b["x"][first, None] - scale * x[first, None]
    rise = b["y"] - scale * across * a["y"]
    fitting = (
        (np.abs(b["x"] - scale * x - shift) < _SAME_PLACE_PX)
        & (np.abs(growth - scale) < _SAME_RADIUS * scale)
        & (np.abs(rise - rise[np.arange(len(first)), first, None]) < _SAME_ROW_PX)
    )
    fits = fitting.sum(axis=1)
    if not fits.any():
        return Overlap()
    best = fits.argmax()
    laid, under = scale[best] * along * own["x"] + shift[best], theirs["x"]
    start, end = max(laid.min(), under.min()), min(laid.max(), under.max())
    shares = (round(float((end - start) / max(np.ptp(each), 1)), 2) for each in (laid, under))
    longest_change = float(np.diff(np.sort([start, *b["x"][fitting[best]], end])).max()) / BEAD_PX
    return Overlap(int(fits[best]), next(shares), next(shares), longest_change)


def _spots(fingerprint: bytes) -> Array:
    return np.frombuffer(fingerprint[1:] if fingerprint.startswith(_FORMAT) else b"", _SPOT)
