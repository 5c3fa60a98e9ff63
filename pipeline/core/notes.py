"""Wording that messages and notes share."""

from collections.abc import Collection
from difflib import get_close_matches


def first_few(names: Collection[str], limit: int = 5) -> str:
    """The first few names in sorted order, and how many more there are."""
    shown = ", ".join(sorted(names)[:limit]).encode(errors="backslashreplace").decode()
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def listed(what: str, names: Collection[str], limit: int = 5) -> list[str]:
    """One note that counts and names things, or no note if there are none."""
    return [f"{what} ({len(names):,}): {first_few(names, limit)}."] if names else []


def suggest(name: str, known: Collection[str]) -> str:
    """A sentence with the known name that is closest to a mistyped one, or else with all of them."""
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
