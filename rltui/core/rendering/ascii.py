"""ASCII fallback: one replacement per character, so that layout is preserved on a terminal without Unicode."""

import unicodedata
from functools import cache

_REPLACEMENT_GROUPS = {
    "─╌╸╺⋯−–—": "-",
    "━": "=",
    "│┃▎▐▌▊▋▍▏▕": "|",
    "┊": ":",
    "╭╮╰╯┏┓┗┛┌┐└┘┤├┬┴┼┣┫±": "+",
    "●○☺": "o",
    "◆": "@",
    "★✓": "*",
    "■█▓▆▇▟▙▀": "#",
    "▒▅▄": "=",
    "░▃▂": ":",
    "▁▔": "_",
    "·…": ".",
    "←◀": "<",
    "→▸▶⭘🔎": ">",
    "↑▴▲": "^",
    "↓▾▼": "v",
    "↻": ")",
    "↺": "(",
    "‖": '"',
    "°": "'",
    "×✗": "x",
    "♠": " ",
    "α": "a",
    "γ": "g",
    "δ": "d",
    "ε": "e",
    "λ": "l",
    "π": "p",
    "τ": "t",
    "Σ": "R",
}
_REPLACEMENTS = {character: replacement for group, replacement in _REPLACEMENT_GROUPS.items() for character in group}
_UPPER_DOTS_MASK, _LOWER_DOTS_MASK = 0x1B, 0xE4  # The top and bottom two rows of a Braille pattern.


@cache
def to_ascii_character(character: str) -> str:
    """Return the ASCII character that best approximates `character`, or "?" if there is none."""
    if character.isascii():
        return character
    if "⠀" <= character <= "⣿":
        return _approximate_braille(ord(character) & 0xFF)
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return unaccented[:1] or "?"


def _approximate_braille(dots: int) -> str:
    if dots.bit_count() > 3:
        return "|"
    if dots & _UPPER_DOTS_MASK:
        return ":" if dots & _LOWER_DOTS_MASK else "'"
    return "." if dots & _LOWER_DOTS_MASK else " "
