"""The code blocks of the README and the guides."""

import re
from pathlib import Path
from typing import NamedTuple

from tests.support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r'^(?:<!-- ([^\n]*) -->\n)?```(\w*)(?: title="([^"]*)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL
)


class Block(NamedTuple):
    mark: str  # "not run: needs ..." or "run by tests/..."
    language: str
    file: str  # that the block is, or changes
    text: str


def blocks_of(page):
    return [Block(*found) for found in BLOCK.findall(Path(page).read_text())]


def marked_for(test_file):
    """The commands that the docs leave to this test file, each once."""
    mark = f"run by {Path(test_file).relative_to(CHECKOUT)}"
    blocks = (block for page in PAGES for block in blocks_of(page) if block.mark == mark)
    return list(
        dict.fromkeys(line.partition("  #")[0].strip() for b in blocks for line in b.text.splitlines())
    )
