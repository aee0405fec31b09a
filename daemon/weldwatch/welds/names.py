"""Compares and splits the names of joints, lines and welders, which logs and file names spell in many ways."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache

# Both forms of a name go into indexes, whose rows PostgreSQL keeps short.
_LONGEST_SEARCH_NAME = 300
_LONGEST_KEY = 48

# A point between digits stays inside its token, so that joint 1.5 is not joint 1.
_TOKEN = re.compile(r"[^\W_]+(?:(?<=\d)\.\d[^\W_]*)*")
# Pipelines number their joints both ways from a stake, so 031+001 is not 031-001.
_SIGNED_TOKEN = re.compile(rf"(\+(?= *\d))? *({_TOKEN.pattern})")
_LETTER_THEN_DIGIT = re.compile(r"(?<=[^\W\d_])(?=\d)")
_STEP = r"(?:RW|RS)(?:0?\d)?|R0?\d"
_SUFFIX = re.compile(rf"(?:{_STEP})+", re.IGNORECASE)
_GLUED_SUFFIX = re.compile(rf"(.*?\d[A-Z]?)((?:[\s_/-]?(?:{_STEP}))+)", re.IGNORECASE)
_SUFFIX_TOKEN = re.compile(rf"(?<![^\W_])(?:{_STEP})+(?![^\W_])", re.IGNORECASE)


def search_name(text: str) -> str:
    """Folds text for searching, the same on every database and for either Unicode form."""
    return unicodedata.normalize("NFKC", text).casefold()[-_LONGEST_SEARCH_NAME:]


@lru_cache(maxsize=4096)
def name_key(name: str | None) -> str:
    """Reduces a name to a key that is the same for J-14, j14 and "J 14". No name gives an empty key."""
    tokens = _SIGNED_TOKEN.findall(unicodedata.normalize("NFKC", name or "").casefold())
    key = _LETTER_THEN_DIGIT.sub("-", "-".join(map("".join, tokens)))
    return key if len(key) <= _LONGEST_KEY else f"{key[:_LONGEST_KEY]}~{zlib.crc32(key.encode()):x}"


def unsigned(key: str) -> str:
    """The key that a name has with a dash for each plus."""
    return key.replace("+", "")


def letters_and_digits(text: str) -> str:
    """Reduces a name or lettering to capitals and digits, since lead letters set signs and spaces anyhow."""
    plain = unicodedata.normalize("NFKD", text).upper()
    return "".join(filter(str.isalnum, plain))


def of_one_series(name: str, other: str | None) -> bool:
    """Tells whether two names differ only in their numbers, as L-104 and L-200 do. A bare number may be a year."""
    first, second = (re.sub(r"\d+", "0", name_key(each)) for each in (name, other))
    return first == second and any(map(str.isalpha, first))


def leading_names(stem: str) -> Iterator[tuple[str, str]]:
    """Yields each way to cut a file's name after a whole token, or before a glued suffix, as (start, rest)."""
    stem = unicodedata.normalize("NFKC", stem)
    for token in _TOKEN.finditer(stem):
        if glued := _GLUED_SUFFIX.fullmatch(token[0]):
            cut = token.start() + glued.end(1)
            yield stem[:cut], stem[cut:]
        yield stem[: token.end()], stem[token.end() :]


def is_suffix(text: str) -> bool:
    return _SUFFIX.fullmatch(text) is not None


def tidy_suffix(text: str) -> str | None:
    """Spells a suffix in its standard form: R01 is R1, RS1 is RS, and R0 is the original weld."""
    steps = []
    for letters, digits in re.findall(r"(RW|RS|R)(\d*)", text.upper()):
        count = int(digits or 1)
        if count:
            steps.append(letters if count == 1 and letters != "R" else f"{letters}{count}")
    return "".join(steps) or None


def split_joint(name: str) -> tuple[str, str | None]:
    """Splits the suffix off a name: J-14R1 is joint J-14 with the suffix R1."""
    glued = _GLUED_SUFFIX.fullmatch(name)
    return (glued[1], tidy_suffix(glued[2])) if glued else (name, None)


def split_segment(text: str) -> tuple[str | None, str | None]:
    """Splits what follows the joint in a name: "_R1_a" is segment a with the suffix R1."""
    suffix = tidy_suffix("".join(_SUFFIX_TOKEN.findall(text)))
    return re.sub(r"[ ()]+", " ", _SUFFIX_TOKEN.sub("", text)).strip(" _-.") or None, suffix


def repair_of(suffix: str | None) -> str | None:
    """Names the repair that an exposure shows, by dropping reshoots from its suffix: R1RS shows R1."""
    return re.sub(r"RS\d*", "", suffix or "") or None


def shows_reshoot(suffix: str | None) -> bool:
    return "RS" in (suffix or "")


def repair_stage(suffix: str | None) -> tuple[int, int]:
    """Orders the states of a weld: by its re-welds, then by the repairs since the last of them."""
    rewelds = repairs = 0
    for letters, digits in re.findall(r"(RW|R)(\d*)", repair_of(suffix) or ""):
        count = int(digits or 1)
        rewelds, repairs = (max(rewelds + 1, count), 0) if letters == "RW" else (rewelds, count)
    return rewelds, repairs
