"""Wording that messages and notes share."""

from collections.abc import Collection
from difflib import get_close_matches


def first_few(names: Collection[str], limit: int = 5) -> str:
    """Join the first few names in sorted order, and say how many more there are."""
    shown = ", ".join(sorted(names)[:limit]).encode(errors="backslashreplace").decode()
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def listed(what: str, names: Collection[str], limit: int = 5) -> list[str]:
    """Return a list with one note that counts and names `names`, or an empty list if there are none."""
    return [f"{what} ({len(names):,}): {first_few(names, limit)}."] if names else []


def suggest(name: str, known: Collection[str]) -> str:
    """Return a sentence that suggests the closest known name, or else lists all known names."""
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
