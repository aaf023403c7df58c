"""Which Wikidata item each title is: from the `wb_items_per_site` table, or the JSON dump."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import chain

from pydantic_core import from_json

from xsrl_core import storage
from xsrl_core.errors import InputError, at_line

Sitelink = tuple[int, str, str]  # the item's number, the site, the title

_INSERT = re.compile(r"INSERT INTO\s++`?(\w++)`?\s*+(?:\([^()]*+\)\s*+)?VALUES\s*+", re.IGNORECASE)
_STRING = r"'((?:[^'\\]++|\\.|'')*+)'"
_ROW = re.compile(
    rf"\s*+\(\d++, ?(\d{{1,18}}+), ?{_STRING}, ?(?:_binary ?)?{_STRING}\)\s*+([,;])\s*+"
)
_ESCAPE = re.compile(r"\\(.)|'(')")


def read(path: str, sites: Collection[str]) -> Iterator[Sitelink]:
    """The sitelinks of these sites (`enwiki`)."""
    lines = ((n, line) for n, line in enumerate(storage.lines(path), 1) if line.strip())
    first = next(lines, (1, ""))
    reader = _from_json if first[1].lstrip().startswith(("[", "{")) else _from_sql
    return (link for link in reader(path, chain([first], lines)) if link[1] in sites)


def _from_sql(path: str, lines: Iterator[tuple[int, str]]) -> Iterator[Sitelink]:
    """Rows follow an INSERT on its own line or on the next ones, up to a semicolon."""
    number, is_inside, has_rows = 0, False, False
    for number, line in lines:
        position = 0
        if insert := _INSERT.match(line):
            if insert[1].lower() != "wb_items_per_site":
                raise at_line(
                    path, number, f"this is the table `{insert[1]}`. Give wb_items_per_site."
                )
            position, is_inside, has_rows = insert.end(), True, True
        while is_inside and position < len(line):
            if not (row := _ROW.match(line, position)):
                raise at_line(
                    path,
                    number,
                    f"a truncated or damaged row: {line[position : position + 40]!r}. "
                    "Download the table again.",
                )
            item, site, title, end = row.groups()
            if "'" in title or "\\" in title:
                title = _ESCAPE.sub(r"\1\2", title)
            yield int(item), site, title
            position, is_inside = row.end(), end == ","
    if is_inside:
        raise at_line(path, number, "the table is truncated. Download it again.")
    if not has_rows:
        raise InputError(
            f"{path}: no rows of wb_items_per_site. Give that table's SQL dump, or Wikidata's JSON."
        )


def _from_json(path: str, lines: Iterator[tuple[int, str]]) -> Iterator[Sitelink]:
    """An entity on each line, with or without brackets around them all."""
    number, is_inside = 0, False
    for number, line in lines:
        line = line.strip().removesuffix(",")
        if line in ("[", "]"):
            is_inside = line == "["
            continue
        try:
            entity = from_json(line)
            links = entity.get("sitelinks") or {}
            if entity["id"].startswith("Q"):
                item = int(entity["id"][1:])
                yield from ((item, site, str(link["title"])) for site, link in links.items())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise at_line(
                path, number, "truncated, or not a Wikidata entity. Put one whole on each line."
            ) from None
    if is_inside:
        raise at_line(path, number, "the dump is truncated. Download it again.")
