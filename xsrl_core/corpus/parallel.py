"""Parallel text: two line-aligned files, or one with a tab or `|||` between the two sides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from xsrl_core import storage
from xsrl_core.errors import InputError, at_line

_ENGLISH_COLUMN = re.compile(r"(?i)\s*(en|eng|english|source|src)([-_ ](text|sentence|us|gb))?\s*")
_COLUMN_NAME = re.compile(r"\s*[\w-]+( text| sentence)?\s*")
_LINKS_CELL = re.compile(r"[\d\s?p-]*")
# A spreadsheet wraps a cell that holds quotation marks in more of them, and doubles those inside.
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


class Pair(NamedTuple):
    line: int
    english: str
    translation: str
    is_header: bool = False


def read(files: Sequence[str]) -> Iterator[Pair]:
    """A pair for every line, blank ones too, so that line numbers hold in every later step."""
    sides = _one_file(files[0]) if len(files) == 1 else in_step(*files)
    started = False
    for number, (english, translation) in enumerate(sides, 1):
        is_header = False
        if not started and english.strip() and translation.strip():
            started = True
            is_header = _names_columns(english, translation)
            if not is_header and _names_columns(translation, english):
                raise at_line(files[0], number, "the header puts English second. Put it first.")
        yield Pair(number, english, translation, is_header)


def in_step(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Two files' lines side by side. Blank lines at the end are all that may differ in number."""
    for left, right in zip_longest(storage.lines(first), storage.lines(second)):
        if (left is None and right.strip()) or (right is None and left.strip()):
            first_count, second_count = (sum(1 for _ in storage.lines(f)) for f in (first, second))
            raise InputError(
                f"{first} has {first_count} lines, but {second} has {second_count}. "
                "Each line must translate the line with the same number."
            )
        yield left or "", right or ""


def _names_columns(first: str, second: str) -> bool:
    return bool(_ENGLISH_COLUMN.fullmatch(first) and _COLUMN_NAME.fullmatch(second))


def _one_file(path: str) -> Iterator[tuple[str, str]]:
    separator, lines = None, storage.lines(path)
    head = list(islice(lines, 100))
    # Quoted speech looks the same, but does not fill both sides of line after line.
    rows = [line.rstrip("\t").split("\t") for line in head if line.strip()]
    all_quoted = len(rows) > 1 and all(map(_QUOTED_CELL.fullmatch, chain(*rows)))
    for number, line in enumerate(chain(head, lines), 1):
        if not line.strip():
            yield "", ""
            continue
        separator = separator or ("|||" if "|||" in line else "\t")
        english, *rest = line.split(separator)
        # Further columns may be empty or hold links, as gold alignments do; text would be lost.
        if not rest or not all(map(_LINKS_CELL.fullmatch, rest[1:])):
            fix = "End lines with LF or CRLF" if "\r" in line else "Keep two, or give two files"
            name = "a tab" if separator == "\t" else "|||"
            raise at_line(
                path,
                number,
                f"expected English, {name} and a translation, but found "
                f"{len(rest) + 1} column{'s' if rest else ''}. {fix}.",
            )
        yield _unquoted(english, all_quoted), _unquoted(rest[0], all_quoted)


def _unquoted(cell: str, all_quoted: bool) -> str:
    match = _QUOTED_CELL.fullmatch(cell) if all_quoted or '""' in cell else None
    return match[1].replace('""', '"') if match else cell
