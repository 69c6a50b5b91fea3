"""Compact, human-readable formatting of numbers and durations."""

import math

MAX_UNABBREVIATED_MAGNITUDE = 1e9
CUT_LABEL = "cut"  # Follows a score that includes an episode that rltui's default time limit truncated.


def format_number(value: float, digits: int = 3, max_width: int | None = None) -> str:
    """Format `value` with every integer digit, and at least `digits` significant ones: 0.744, -104, -1,440.

    If that exceeds `max_width` characters, the thousands separators are dropped, and then digits: -1440, -1.4k.
    """
    candidates = [format_abbreviated(value, count) for count in range(digits, 0, -1)]
    if 999.5 <= abs(value) < MAX_UNABBREVIATED_MAGNITUDE:
        candidates = [f"{value:,.0f}", f"{value:.0f}", *candidates]
    return next((text for text in candidates if max_width is None or len(text) <= max_width), candidates[-1])


def format_score(value: float, cut_at: int | None = None) -> str:
    """Format the score `value`, marked if it includes an episode that was truncated after `cut_at` steps."""
    return f"{format_number(value)} {CUT_LABEL}" if cut_at else format_number(value)


def format_abbreviated(value: float, digits: int = 3) -> str:
    """Format `value` with about `digits` significant digits: 0.744, -104, 12.5k, 3M. A non-finite value is "-"."""
    if not math.isfinite(value):
        return "-"
    magnitude = abs(value)
    if magnitude >= 1e15 or 0 < magnitude < 1e-3:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+", "e")
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if magnitude >= unit * 0.9995:  # Includes values that round up to `unit`.
            return format_abbreviated(value / unit, digits) + suffix
    decimals = max(0, min(digits - 1 - math.floor(math.log10(magnitude or 1)), digits + 1))
    text = f"{value + 0.0:.{decimals}f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def drop_leading_zero(text: str, width: int) -> str:
    """Remove the leading zero of the number `text` ("0.25" becomes ".25") if it is longer than `width`."""
    return text.replace("0.", ".", 1) if len(text) > width and text.lstrip("-").startswith("0.") else text


def format_age(seconds: float) -> str:
    """Format an age of `seconds` in its largest whole unit: "2 d ago", "5 min ago", "just now"."""
    for unit_seconds, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= unit_seconds:
            return f"{seconds // unit_seconds:.0f} {unit} ago"
    return "just now"


def format_duration(seconds: float) -> str:
    """Format a duration of `seconds`: "1.5 h", "12 min", "40 s". The minimum is "1 s"."""
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{max(seconds, 1):.0f} s"
