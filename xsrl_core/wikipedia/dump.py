"""MediaWiki's XML dumps, of any schema version. Each page is read alone, so tasks can share one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from xsrl_core import storage
from xsrl_core.errors import InputError, at_line, truncated
from xsrl_core.wikipedia import articles, wikitext
from xsrl_core.wikipedia.site import Site

PAGE_END, DUMP_END = b"</page>", b"</mediawiki>"
MAX_PAGE_BYTES = 64 << 20  # MediaWiki stores no text of over 2 MB
_CHUNK_BYTES = 1 << 20
_ROOT = re.compile(rb"<mediawiki\b[^>]*>")
_LANGUAGE = re.compile(rb"""xml:lang=["']([\w-]+)""")
_SITE_INFO = re.compile(rb"<siteinfo>.*?</siteinfo>", re.DOTALL)
# Old schemas do not mark redirects. Every wiki's word for one follows a #.
_REDIRECT = re.compile(r"\s*+#[^\s\[\]]++\s*+:?\s*+\[\[([^\[\]|]++)")


class Page(NamedTuple):
    """An article has sentences, and a redirect a target. Whatever else is left out is counted."""

    title: str
    sentences: list[articles.Text]
    redirect: str | None
    dropped: Counter[str]


class BrokenPage(Exception):
    """Its arguments are the cause, and how many lines into the piece it lies."""


def site_of(path: str, language: str | None = None) -> Site:
    """The wiki that a dump's header describes. A `language` overrides the header's."""
    with storage.reading(path) as file:
        head = file.read(_CHUNK_BYTES // 8).partition(b"<page>")[0]
    if not (root := _ROOT.search(head)):
        raise at_line(
            path, 1, "no <mediawiki> element in UTF-8. Give a pages-articles XML dump as published."
        )
    stated, info = _LANGUAGE.search(root[0]), _SITE_INFO.search(head)
    try:
        settings = ElementTree.fromstring(info[0] if info else "<siteinfo/>")
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: its <siteinfo> is not valid XML ({error}).") from None
    return Site.of(
        language or (stated[1].decode().lower() if stated else "en"),
        {space.get("key", ""): space.text or "" for space in settings.iter("namespace")},
        settings.findtext("case") != "case-sensitive",
    )


def pieces(path: str) -> Iterator[bytes]:
    """A file, cut at the end of each page."""
    with storage.reading(path) as file:
        rest = b""
        while chunk := file.read(max(_CHUNK_BYTES, len(rest))):
            *whole, rest = (rest + chunk).split(PAGE_END)
            yield from whole
            if len(rest) > MAX_PAGE_BYTES:
                raise InputError(f"{path}: a page of over 64 MB. Give a dump without history.")
    yield rest


def read(path: str, site: Site) -> Iterator[Page]:
    line, piece = 1, b""
    for piece in pieces(path):
        try:
            if page := parse(piece, site):
                yield page
        except BrokenPage as error:
            raise at_line(path, line + error.args[1], error.args[0]) from None
        line += piece.count(b"\n")
    if not is_last(piece):
        raise truncated(path)


def is_last(piece: bytes) -> bool:
    return DUMP_END in piece and b"<page>" not in piece


def parse(piece: bytes, site: Site) -> Page | None:
    """The page at the end of a piece, if there is one."""
    start = piece.find(b"<page>")
    if start < 0:
        return None
    try:
        page = ElementTree.fromstring(piece[start:] + PAGE_END)
    except ElementTree.ParseError as error:
        title = piece.partition(b"<title>")[2][:300].partition(b"<")[0].decode(errors="replace")
        cause = str(error).partition(":")[0]
        raise BrokenPage(
            f"the page {title!r} is truncated or not valid XML ({cause}). Download the dump again.",
            piece.count(b"\n", 0, start) + error.position[0] - 1,
        ) from None
    title, text = page.findtext("title", ""), page.findtext("revision[last()]/text", "")
    dropped: Counter[str] = Counter()
    if page.findtext("ns", "0" if site.article(title) else "").strip() != "0":
        return Page(title, [], None, Counter(not_an_article=1))
    marked, written = page.find("redirect"), _REDIRECT.match(text)
    if marked is not None or written:
        target = (marked is not None and marked.get("title")) or (written[1] if written else "")
        return Page(title, [], site.article(target), Counter(redirect=1))
    try:
        sentences = articles.sentences(text, site, dropped)
    except wikitext.TooNested:
        return Page(title, [], None, Counter(too_nested=1))
    if not sentences:
        dropped["no_sentences"] += 1
    return Page(title, sentences, None, dropped)
