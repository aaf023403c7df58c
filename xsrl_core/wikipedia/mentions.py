"""The Wikidata items that a document mentions: by its links, and by names that it leaves bare."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import marisa_trie
import numpy as np

from xsrl_core.text.tokenizer import Token
from xsrl_core.wikipedia.articles import Text

MAX_NAME = 80  # characters
MAX_ENDING = 3  # letters that inflection may add to a name of at least MIN_INFLECTED
MIN_INFLECTED = 4
MIN_CASELESS = 3  # where there are no capitals, a shorter name is too often a common word
_DATE = re.compile(r"\d+\S*|\d\d?\.? \w+|\w+ \d\d?")
_QUALIFIER = re.compile(r"\s*[(,（].*")


class Mention(NamedTuple):
    item: int
    start: int  # tokens
    end: int


class Items:
    """Titles or names with their items, small enough to send to every executor."""

    def __init__(self, names: Iterable[str], items: Sequence[int]) -> None:
        names = list(names)
        self.trie = marisa_trie.Trie(names)
        self.items = np.zeros(len(self.trie), np.int64)
        self.items[[self.trie[name] for name in names]] = items

    def get(self, name: str) -> int | None:
        number = self.trie.get(name)
        return None if number is None else int(self.items[number])

    def opening(self, text: str) -> list[tuple[str, int]]:
        """The names that a text starts with."""
        return [(name, int(self.items[n])) for name, n in self.trie.iter_prefixes_with_ids(text)]


class Linker:
    """Links one document's sentences, in order."""

    def __init__(self, titles: Items, names: Items, title: str, words: set[str]) -> None:
        """`words` are all that stand in the document other than first in a sentence."""
        self.titles, self.names, self.words = titles, names, words
        self.met: dict[str, int] = {}
        self.lengths: defaultdict[str, set[int]] = defaultdict(set)  # by a name's first 2 letters
        self.subject = titles.get(title)
        if self.subject is not None:
            self._meet(_QUALIFIER.sub("", title), self.subject)

    def mentions(self, sentence: Text, tokens: list[Token]) -> list[Mention]:
        text, links = sentence["text"], sentence["links"]
        found, covered, link = [], 0, 0
        for position, (word, start, end) in enumerate(tokens):
            if start < covered:
                continue
            if link < len(links) and links[link]["start"] < end:
                covered, item = links[link]["end"], self.titles.get(links[link]["target"])
                anchor = text[links[link]["start"] : covered]
                link += 1
                if item is None or _DATE.fullmatch(anchor):
                    continue  # years and dates match as numbers, linked or not
                self._meet(anchor, item)
            elif word[0].islower() or not word[0].isalpha():
                continue
            else:
                stop = links[link]["start"] if link < len(links) else len(text)
                names = list(self._named(text[start:stop][:MAX_NAME], tokens, position))
                if not names:
                    continue
                covered, _, item = max(names)
            last = position + 1
            while last < len(tokens) and tokens[last][1] < covered:
                last += 1
            found.append(Mention(item, position, last))
        return found

    def _meet(self, name: str, item: int) -> None:
        """A name met once stands for its item from then on, and so does a surname."""
        parts = name.split()
        is_person_like = len(parts) > 1 and all(part[0].isupper() for part in parts)
        has_surname = is_person_like and parts[-1].lower() not in self.words
        for form in (name, parts[-1]) if has_surname else (name,):
            self.met.setdefault(form, item)
            self.lengths[form[:2]].add(min(len(form), MAX_NAME))

    def _named(self, text: str, tokens: list[Token], first: int) -> Iterator[tuple[int, bool, int]]:
        """The end of each name that the text starts with, whether it was met before, its item."""
        word, start, _ = tokens[first]
        openings = (text[:length] for length in self.lengths[text[:2]])
        own = [(name, self.met[name], True) for name in openings if name in self.met]
        shortest = 2 if word[0].isupper() else MIN_CASELESS
        if not first and word.istitle() and word not in self.words:  # its capital proves nothing
            shortest = len(word) + 1
        known = [(n, item, False) for n, item in self.names.opening(text) if len(n) >= shortest]
        for name, item, is_met in own + known:
            end = start + len(name)
            word_end = next((stop for _, _, stop in tokens[first:] if stop >= end), end)
            is_inflected = len(name) >= MIN_INFLECTED and word[0].isupper()
            if word_end - end <= MAX_ENDING * is_inflected:
                yield end, is_met, item
