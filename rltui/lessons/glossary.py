"""The glossary of reinforcement learning terms."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def load_terms() -> dict[str, str]:
    """Return the definition of each term, in alphabetical order."""
    entries = tomllib.loads(Path(__file__).with_name("glossary.toml").read_text(encoding="utf-8"))
    return dict(sorted(entries.items(), key=lambda entry: entry[0].lower()))


def search_terms(query: str) -> dict[str, str]:
    """Return the entries that contain every word of `query`. Entries whose term alone matches come first."""
    words = query.lower().split()

    def matches_query(text: str) -> bool:
        return all(word in text.lower() for word in words)

    entries = [(term, definition) for term, definition in load_terms().items() if matches_query(f"{term} {definition}")]
    return dict(sorted(entries, key=lambda entry: not matches_query(entry[0])))
