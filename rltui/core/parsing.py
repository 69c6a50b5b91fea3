"""Parsing of the numbers and values that users type, in options, prompts, config files, maps and lessons."""

import math
import re
import tomllib
from typing import Any

from rltui.core.errors import InputError

_GROUPED_NUMBER_PATTERN = re.compile(r"[+-]?[1-9](\d{0,2}(,\d{3})+|\d?(,\d\d)+,\d{3})(\.\d+)?")  # Also 1,00,000.
_DECIMAL_COMMA_PATTERN = re.compile(r"[+-]?(\d+(\.\d{3})*)?,\d+([eE][+-]?\d+)?")
# A decimal fraction needs no trailing zero, so 1.500 may mean 1500. 1.125 is always a fraction.
_AMBIGUOUS_POINT_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0")


class AmbiguousNumber(float):
    """A number such as 1.000 or 2.500, whose point may be a thousands separator. Its value is the decimal reading."""


def require_unambiguous(value: Any, name: str = "", low: float = -math.inf, high: float = math.inf) -> None:
    """Raise `InputError`, citing `name`, if `value` is an `AmbiguousNumber` whose other reading is in [low, high]."""
    if isinstance(value, AmbiguousNumber) and low <= (integer := round(value * 1000)) <= high:
        subject = f"{name} = {value:.3f}" if name else f"{value:.3f}"
        raise InputError(f"{subject} is ambiguous: write {integer} or {value:g}.")


def parse_toml(text: str) -> dict[str, Any]:
    """Parse the TOML document `text`. A float such as 1.000 becomes an `AmbiguousNumber`."""
    # Text pasted from a web page has no-break spaces around its keys, which are invisible and invalid.
    text = re.sub(r"(?m)^[\w.\xa0 -]*=[\xa0 ]*", lambda match: match[0].replace("\xa0", " "), text)
    return tomllib.loads(text, parse_float=_parse_float)


def parse_value(text: str) -> Any:
    """Parse `text` as a TOML value or a number with thousands separators. Other text is returned as a string.

    Raises:
        InputError: `text` is a number with a comma that is not a thousands separator, such as 2,5.
    """
    text = text.strip()
    toml_text = {"True": "true", "False": "false"}.get(text) or _normalize_number(text)
    try:
        return parse_toml(f"value = {toml_text}")["value"]
    except (ValueError, RecursionError):
        return text


def parse_number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Parse `text` as a finite number from `low` to `high`, or raise `InputError`."""
    text = text.strip()
    normalized_text = _normalize_number(text)
    try:
        number = _parse_float(normalized_text)
    except ValueError:
        number = math.nan
    if not (low <= number <= high and math.isfinite(number)):
        expected = f"a number from {low:g} to {high:g}" if math.isfinite(high - low) else "a finite number"
        raise InputError(f"{text[:20]!r} is not {expected}.")
    require_unambiguous(number, low=low, high=high)
    return float(number)


def parse_integer(text: str) -> int:
    """Parse `text` as an integer, which may be written as 50000, 50,000, 50_000 or 5e4, or raise `InputError`."""
    value = parse_value(text)
    require_unambiguous(value)
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise InputError(f"expected an integer, such as 50000 or 50,000, not {text[:20]!r}.")


def split_list(text: str) -> list[str]:
    """Split `text` at its commas. Raise `InputError` if an item, such as the 000 of 10,000, is part of a number."""
    if re.search(r"(?<![^,])\s*[+-]?\d+,0\d+\s*(?![^,])", text):
        raise InputError(f"{text[:40]!r} is ambiguous: commas separate the values, so write 10000 and 0.05 in a list.")
    return text.split(",")


def _parse_float(text: str) -> float:
    return AmbiguousNumber(text) if _AMBIGUOUS_POINT_PATTERN.fullmatch(text) else float(text)


def _normalize_number(text: str) -> str:
    """Rewrite `text` in TOML's syntax if it is a number."""
    text = re.sub(r"^−(?=[\d.])", "-", text)
    if _GROUPED_NUMBER_PATTERN.fullmatch(text):
        return text.replace(",", "")
    if _DECIMAL_COMMA_PATTERN.fullmatch(text):
        decimal_text = text.replace(".", "").replace(",", ".")
        raise InputError(f"{text} is ambiguous: commas only group thousands; for a fraction, write {decimal_text}.")
    return re.sub(r"^([+-]?)\.(?=\d)", r"\g<1>0.", text)
