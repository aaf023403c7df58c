"""A page's running text: wikitext with all markup taken out but its links.

Every step takes time linear in the page. Patterns are possessive, and a search for a closing mark
stops at the next opening one, so an unclosed mark costs one scan and spoils one paragraph.
"""

from __future__ import annotations

import html
import re

from xsrl_core.wikipedia import templates
from xsrl_core.wikipedia.site import Site
from xsrl_core.wikipedia.templates import BLOCK, HOLE

MAX_NESTING = 40  # of templates
SPOILT = "\x03"  # the rest of the paragraph cannot be trusted

_BLOCK_TAGS = (
    "ref|references|gallery|table|timeline|imagemap|includeonly|source|syntaxhighlight|pre|poem|"
    "score|graph|mapframe|ol|ul|dl"
)
_FORMULA_TAGS = "math|chem|ce|hiero|code"
_HIDDEN = re.compile(
    rf"<(?:!--.*?(?:-->|\Z)|({_BLOCK_TAGS}|{_FORMULA_TAGS})\b[^<>\n]*+"
    r"(?:(?<=/)>|(>)(?:(?:[^<]++|<(?!/?\1\b))*+(</\1\s*+>))?)?)",
    re.DOTALL | re.IGNORECASE,
)
_FORMULAS = frozenset(_FORMULA_TAGS.split("|"))
_BRACES = re.compile(r"(\{\{|\}\})")
_TABLE_MARK = re.compile(r"(\{\||\|\}|\n(?===))")
_PREFIXED_LINK = re.compile(
    r"\[\[([^\[\]|:\n]{1,30}+):([^\[\]|]*+)"
    r"((?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+)\]\]"
)
_MEDIA_FILE = re.compile(r"(?i)\.(jpe?g|png|svg|gif|tiff?|webp|og[gv]|webm)\s*+$")
_NOT_PROSE = frozenset("*#:;=|!")
_TAG = re.compile(r"</?([a-zA-Z][a-zA-Z0-9]*+)(?:[\s/][^<>]*+)?>")
_TAG_TEXT = {"br": " ", "p": "\n", "div": "\n", "blockquote": "\n", "center": "\n"}
_ITALIC_POSSESSIVE = re.compile(r"''(?<!''')([^'\n]++)''(?='s\b)")  # not the start of bold
_EMPHASIS = re.compile(r"''(?:'''|')?")
_WEB_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_SWITCH = re.compile(r"__[A-ZÅÄÖÉ_]{3,30}__")
_ASIDE = re.compile(r"[(（][^()（）\n]*+[)）]")
# A template straight after a full stop is a footnote, and one that opens a line may be a notice.
_HARMLESS_HOLES = re.compile(
    rf"{HOLE}(?:(?<=[.!?。]{HOLE})|(?<=[.!?][\"”)]{HOLE})){HOLE}*+|"
    rf"{HOLE}(?<![^\n]{HOLE}){HOLE}*+(?=[A-ZÀ-Þ]|\[\[|\n|\Z)"
)
_LOOSE_PUNCTUATION = re.compile(r" (?=[,.](?: |$))")


class TooNested(Exception):
    pass


def paragraphs(wikitext: str, site: Site) -> list[str]:
    """Prose with its `[[links]]`. HOLE marks what could not be rendered."""
    text = _HIDDEN.sub(_hide, wikitext)
    text = _expand_templates(text, site.language)
    text = _without_tables(text) if "{|" in text else text
    text = _PREFIXED_LINK.sub(lambda link: BLOCK if _is_silent(link, site) else link[0], text)
    text = _EMPHASIS.sub("", _ITALIC_POSSESSIVE.sub(r"\1", "\n".join(_prose(text))))
    text = _TAG.sub(lambda tag: _TAG_TEXT.get(tag[1].lower(), ""), text)
    text = _SWITCH.sub("", _WEB_LINK.sub(r"\1", text))
    return [_tidy(line) for line in text.split("\n") if line]


def _hide(element: re.Match[str]) -> str:
    tag, is_open, is_closed = element.groups()
    if not tag:  # a comment
        return ""
    if not is_closed and (is_open or not element[0].endswith("/>")):
        return SPOILT
    return HOLE if tag.lower() in _FORMULAS else BLOCK


def _expand_templates(text: str, language: str) -> str:
    pieces = iter(_BRACES.split(text))
    current, outer = [next(pieces)], []
    for brace, following in zip(pieces, pieces, strict=True):
        if brace == "{{":
            outer.append(current)
            current = []
            if len(outer) > MAX_NESTING:
                raise TooNested
        elif outer:
            body, current = "".join(current), outer.pop()
            current.append(templates.render(body, language))
        else:
            current.append(brace)
        current.append(following)
    return SPOILT.join("".join(unclosed) for unclosed in (*outer, current))


def _without_tables(text: str) -> str:
    """A heading ends a table that nothing else has closed."""
    pieces = iter(_TABLE_MARK.split(text))
    kept, depth = [next(pieces)], 0
    for mark, following in zip(pieces, pieces, strict=True):
        depth = depth + 1 if mark == "{|" else max(depth - 1, 0) if mark == "|}" else 0
        if not depth:
            kept += "\n", following
    return "".join(kept)


def _is_silent(link: re.Match[str], site: Site) -> bool:
    prefix, name, label = link.groups()
    return site.is_silent(prefix, bool(label)) or bool(_MEDIA_FILE.search(name))


def _prose(text: str) -> list[str]:
    """Runs of lines that are no heading, list, table row or preformatted text, each as one line."""
    runs: list[list[str]] = [[]]
    for line in text.split("\n"):
        words = line.replace(BLOCK, "").strip()
        opening = words.lstrip(HOLE)[:1]
        if opening and opening not in _NOT_PROSE and line[0] != " ":
            runs[-1].append(words.removeprefix("----"))
        elif runs[-1]:
            runs.append([])
    return [" ".join(run) for run in runs]


def _tidy(paragraph: str) -> str:
    paragraph, spoilt, _ = paragraph.partition(SPOILT)
    if HOLE in paragraph:
        paragraph = _HARMLESS_HOLES.sub("", paragraph)
        # A sentence is whole without an aside, which is where pronunciations stand.
        paragraph = _ASIDE.sub(lambda aside: "" if HOLE in aside[0] else aside[0], paragraph)
    if "&" in paragraph:
        paragraph = html.unescape(paragraph)
    paragraph = paragraph.replace("()", "").strip()
    if "  " in paragraph or not paragraph.isprintable():  # tabs and no-break spaces are not
        paragraph = " ".join(paragraph.split())
    return _LOOSE_PUNCTUATION.sub("", paragraph) + (" " + HOLE if spoilt else "")
