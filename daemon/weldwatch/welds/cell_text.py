"""Turns a spreadsheet's cell into the text that a person sees in it, but with no digit rounded away.

A number format can carry meaning: 14 shown as J-014 is a name, and 1.25 shown as 1.250" is in inches.
"""

import operator
import re
import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')

# Quoted text, an escape, a spacer, a colour or condition, the digits of a fraction or a number, or any other character.
_FORMAT_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)'
    r'|(?:[#0?]+(?:\\?[ -]|" "))?[#0?]+/[#?\d]+|\.?[#0?][#0?,.]*(?:[Ee][+-]0+)?|.',
    re.DOTALL,
)
_DIGITS = re.compile(r"\.?[#0?]|(?i:general)")
_CONDITION = re.compile(r"\[(<>|[<>]=?|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_SHOWN_NUMBER = re.compile(r"(?:\d+[ -]+)?\d+/\d+|[.,]?\d+(?:[.,]\d+|['\u2019\s]\d{3}(?!\d))*")


class DateCell(str):
    """A cell that the spreadsheet holds as a date, spelled year-month-day, or as a time."""


class NumberCell(str):
    """A cell that the spreadsheet holds as a number. Its decimal mark is a point, and its thousands have none."""


class FormulaCell(str):
    """A formula whose result is not in the file, as programs other than spreadsheets write them."""


UNCOMPUTED = FormulaCell("=?")


def check_computed(cell: str) -> None:
    if isinstance(cell, FormulaCell):
        raise ValueError("it is a formula with no saved result: recalculate the workbook in a spreadsheet, and save it")


def clean_text(text: str) -> str:
    """Drops invisible characters, outer spaces, and the ="007" with which a CSV file keeps a number as text."""
    text = unicodedata.normalize("NFC", text)
    if not text.isprintable():
        lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
        text = "\n".join(filter(None, lines))
    kept = _KEPT_AS_TEXT.fullmatch(text) if text.startswith("=") else None
    return (kept[1] if kept else text).strip()


def formatted_text(value: object, number_format: str | None = None) -> str:
    """Spells a value by one of Excel's number formats."""
    if value is None:
        return ""
    if isinstance(value, date):
        return DateCell(f"{value:%Y-%m-%d}")
    if isinstance(value, time | timedelta):
        return DateCell(value)
    sections = _sections(number_format or "General")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return NumberCell(clean_text(_formatted_number(_exact(value), sections)))
    text = clean_text(str(value))
    if text and "@" in sections[-1]:
        return clean_text("".join(text if token == "@" else _literal(token) for token in sections[-1]))
    return text


def unrounded_text(value: float, shown: str) -> str:
    """Spells a number as a spreadsheet has shown it, in whichever language, with its exact value put back."""
    number, shown = _exact(value), clean_text(shown)
    found = [*_SHOWN_NUMBER.finditer(shown)]
    if number < 0 or not shown or re.search(r"\d[Ee][+-]\d", shown):
        return NumberCell(f"{number:f}")
    if not found or "%" in shown or (number == int(number) and all(each[0].isdecimal() for each in found)):
        return NumberCell(shown)
    last = found[-1]
    digits = re.sub(r"\D", "", last[0])
    # Zeros at either end stay where the digits are exact: joint 1.10 is not joint 1.1.
    spellings = (f"{digits[:point]}.{digits[point:]}".rstrip(".") for point in range(1, len(digits) + 1))
    exact = next((each for each in spellings if Decimal(each) == number), f"{number:f}")
    if "/" in last[0]:
        # Whole numbers get here only as names, such as 12/345.
        exact = last[0] if number == int(number) else _fraction(number)
    return NumberCell(shown[: last.start()] + exact + shown[last.end() :])


def _exact(value: float) -> Decimal:
    # Spreadsheets show 15 digits, which hides the error of binary arithmetic.
    return Decimal(value if isinstance(value, int) else f"{value:.15g}")


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[list[str]]:
    """Splits a format into the tokens for positive numbers, negative numbers, zero and text."""
    sections: list[list[str]] = [[]]
    for token in _FORMAT_TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section_for(number: Decimal, sections: list[list[str]]) -> list[str]:
    if number == 0 and len(sections) > 2 and not any(map(_CONDITION.fullmatch, sections[0])):
        return sections[2]
    for tokens in sections:
        conditions = filter(None, map(_CONDITION.fullmatch, tokens))
        if all(_COMPARISONS[each[1]](number, Decimal(each[2])) for each in conditions):
            return tokens
    return ["General"]


def _formatted_number(number: Decimal, sections: list[list[str]]) -> str:
    if number < 0 or not number.is_finite():
        return f"{number:f}"
    tokens = ["General" if token == "@" else token for token in _section_for(number, sections)]
    places = [at for at, token in enumerate(tokens) if _DIGITS.match(token)]
    texts = ["" if at in places else _literal(token) for at, token in enumerate(tokens)]
    if places:
        last = tokens[places[-1]]
        # A per cent sign multiplies by 100, and each comma after the digits divides by 1,000.
        number = number.scaleb(2 * tokens.count("%") - 3 * (len(last) - len(last.rstrip(",")))).normalize()
        digits = _fraction(number) if "/" in last else _padded(number, "".join(tokens[at] for at in places))
        # In a format such as 00-000, the digits fill their places from the right.
        for at in reversed(places[1:]):
            digits, texts[at] = digits[: -len(tokens[at])], digits[-len(tokens[at]) :]
        texts[places[0]] = digits
    return "".join(texts)


def _padded(number: Decimal, pattern: str) -> str:
    """Adds the leading and trailing zeros that a pattern such as 000.00 asks for."""
    before, _, after = ("" if "E" in pattern.upper() else pattern).partition(".")
    whole, _, decimals = f"{number:f}".partition(".")
    return f"{whole.zfill(before.count('0'))}.{decimals.ljust(after.count('0'), '0')}".rstrip(".")


def _fraction(number: Decimal) -> str:
    whole, part = divmod(Fraction(number).limit_denominator(10_000), 1)
    return " ".join(str(each) for each in (whole, part) if each) or "0"


def _literal(token: str) -> str:
    if token[0] in "_*[":
        return ""
    return token[1:] if token[0] == "\\" else token[1:-1] if token[0] == '"' and token[1:] else token
