"""Finds a typed part of a file's name, whatever its accents and punctuation."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import pairwise

from sqlalchemy import ColumnElement

from weldwatch.welds.names import search_name

# Spelt out, since Python and PostgreSQL disagree on what a letter is. A slash is not among them.
_PUNCTUATION = "[ -.:-@\\[-`{-~\u2010-\u2019]"
_LETTERS_WITH_ACCENTS = (*range(0xC0, 0x250), *range(0x370, 0x500), *range(0x1E00, 0x1F00))
_WITH_A_STROKE = str.maketrans("øłđħı", "oldhi")


def name_holds(column: ColumnElement[str], typed: str) -> ColumnElement[bool]:
    """Tests a column of `search_name`s. A text with a wildcard, or with no letter or digit, is taken as it stands."""
    text = search_name(typed)
    if re.search(r"[*?]", text) or not any(map(str.isalnum, text)):
        plain = re.sub(r"([\\%_])", r"\\\1", text)
        return column.like(re.sub(r"\*+", "%", f"*{plain}*").replace("?", "_"), escape="\\")
    # The numbers come first, since LIKE rules most names out far faster.
    return column.like("%".join(["", *re.findall("[0-9]+", text), ""])) & column.regexp_match(_pattern(text))


def _pattern(text: str) -> str:
    """Any punctuation stands for any other. It may be missing, unless it parts two numbers or ends the text."""
    signs = ["", *re.findall(f"{_PUNCTUATION}+|.", text, re.DOTALL), ""]
    pattern = ""
    for (before, sign), after in zip(pairwise(signs), signs[2:], strict=False):
        if re.match(_PUNCTUATION, sign):
            is_needed = not (before and after) or (before.isdigit() and after.isdigit())
            pattern += _PUNCTUATION + ("+" if is_needed else "*")
            continue
        if before.isalnum() and sign.isalnum() and before.isdigit() != sign.isdigit():
            pattern += f"{_PUNCTUATION}*"
        forms = _accented_forms().get(_bare(sign))
        pattern += f"[{forms}]" if forms else re.escape(sign)
    return pattern


@cache
def _accented_forms() -> dict[str, str]:
    forms: dict[str, str] = defaultdict(str)
    for letter in map(chr, _LETTERS_WITH_ACCENTS):
        if letter.islower() and (bare := _bare(letter)) != letter:
            forms[bare] += letter
    return {bare: bare + accented for bare, accented in forms.items()}


def _bare(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].translate(_WITH_A_STROKE)
