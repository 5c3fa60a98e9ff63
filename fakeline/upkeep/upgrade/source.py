"""Editing Python source at the places that its syntax tree gives, so that comments and layout stay."""

import ast
from collections.abc import Iterable

from fakeline.pipeline.core.errors import InputError

Edit = tuple[int, int, bytes]  # the first byte, the byte after the last, and what replaces them


def parse(source: bytes, name: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}. Mend it first.") from None


def span(source: bytes, node: ast.stmt | ast.expr) -> tuple[int, int]:
    lines = source.splitlines(keepends=True)
    assert node.end_lineno and node.end_col_offset is not None
    return (
        sum(map(len, lines[: node.lineno - 1])) + node.col_offset,
        sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset,
    )


def line_start(source: bytes, position: int) -> int:
    return source.rfind(b"\n", 0, position) + 1


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source
