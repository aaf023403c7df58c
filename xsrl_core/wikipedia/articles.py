"""An article's sentences, each with the places and targets of its links."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from xsrl_core.text import sentences as splitter
from xsrl_core.wikipedia import wikitext
from xsrl_core.wikipedia.site import Site
from xsrl_core.wikipedia.templates import HOLE

MAX_PARAGRAPH = 50_000  # characters

# Small letters straight after a link are part of it, as in [[apple]]s.
_LINK = re.compile(r"\[\[([^\[\]|]++)(?:\|([^\[\]]*+))?\]\]([a-zß-öø-ſа-џά-ώ]*+)")
_MARKUP = "{", "}", "|", "[[", "]]", "://", "</"
_FULL_STOPS = frozenset(".!?。！？؟।։።۔")
_CLOSERS = "\"'”’»«“)）」』 "
_WRITE_NO_FULL_STOP = {"th", "lo"}


class Link(TypedDict):
    start: int
    end: int
    target: str


class Text(TypedDict):
    text: str
    links: list[Link]


def sentences(page: str, site: Site, dropped: Counter[str]) -> list[Text]:
    """Those that cannot be used are counted in `dropped`."""
    kept = []
    for paragraph in wikitext.paragraphs(page, site):
        if len(paragraph) > MAX_PARAGRAPH:
            dropped["paragraph_too_long"] += 1
            continue
        text, links = _unlinked(paragraph, site)
        left_over = [mark for mark in _MARKUP if mark in text]
        for sentence in _split(text, links, site.language):
            if fault := _fault(sentence["text"], left_over, site.language):
                dropped[fault] += 1
            else:
                kept.append(sentence)
    return kept


def _unlinked(paragraph: str, site: Site) -> tuple[str, list[Link]]:
    pieces = iter(_LINK.split(paragraph))
    words, links = [next(pieces)], []
    start = len(words[0])
    for target, label, suffix, following in zip(pieces, pieces, pieces, pieces, strict=True):
        shown = (label or target.lstrip(":")).strip() + suffix
        end = start + len(shown)
        if shown and (title := site.article(target)):
            links.append(Link(start=start, end=end, target=title))
        words += shown, following
        start = end + len(following)
    return "".join(words), links


def _split(text: str, links: list[Link], language: str) -> Iterator[Text]:
    start = first = last = 0
    for end in splitter.ends(text, language):
        while last < len(links) and links[last]["start"] < end:
            last += 1
        if last > first and links[last - 1]["end"] > end:  # as in [[St. Louis]]
            continue
        sentence = text[start:end].lstrip()
        own, offset = links[first:last], end - len(sentence)
        for link in own:
            link["start"] -= offset
            link["end"] -= offset
        if sentence:
            yield {"text": sentence.rstrip(), "links": own}
        start, first = end, last


def _fault(text: str, markup: list[str], language: str) -> str | None:
    if HOLE in text:
        return "sentence_with_hole"
    if text.rstrip(_CLOSERS)[-1:] not in _FULL_STOPS and language not in _WRITE_NO_FULL_STOP:
        return "sentence_unfinished"
    if text[0] in ",.;:)":
        return "sentence_unfinished"
    return "sentence_with_markup" if markup and any(mark in text for mark in markup) else None
