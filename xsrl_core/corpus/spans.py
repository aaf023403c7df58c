"""Span-annotated PropBank, in the columns of CoNLL-2005, CoNLL-2012 and PropBank's own release."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from xsrl_core import storage
from xsrl_core.corpus.conll import BARE_CR
from xsrl_core.corpus.records import Argument, Predicate, Sentence, short_role
from xsrl_core.errors import InputError, at_line
from xsrl_core.syntax.phrases import Phrase, PhraseTree

# After a word and its tag, some column opens a bracket.
FIRST_ROW = re.compile(r"(?!#)\s*(\S+\s+){2,8}?(\([A-Z][\w=$-]*)+\*\)*(\s|$)")
_CELL = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "/.": ".",
    "/?": "?",
    "/-": "-",
}

Column = tuple[str, ...]


class _Columns(NamedTuple):
    words: Column
    tags: Column
    syntax: Column
    lemmas: Column
    senses: Column  # a number, or a whole roleset
    roles: list[Column]
    document: str | None = None


def read(path: str) -> Iterator[tuple[Sentence, int]]:
    """Each sentence with its first line. A role goes to the head of its span."""
    is_gap = re.compile(r"\s*$|#\s*(begin|end) document").match  # a word may be `#`
    for gap, block in groupby(_lines(path), key=lambda item: bool(is_gap(item[1]))):
        if not gap:
            lines, rows = zip(*((number, line.split()) for number, line in block), strict=True)
            yield _Block(path, lines).sentence(rows), lines[0]


def _lines(path: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(storage.lines(path), 1):
        if "\r" in line:
            raise at_line(path, number, BARE_CR)
        yield number, line


class _Block(NamedTuple):
    path: str
    lines: tuple[int, ...]

    def error(self, position: int, problem: str) -> InputError:
        return at_line(self.path, self.lines[position], problem)

    def sentence(self, rows: tuple[list[str], ...]) -> Sentence:
        columns = self._columns(rows)
        if "[WORD]" in columns.words:
            raise self.error(0, "a skeleton, with [WORD] for each word. Fill the words in first.")
        words = [_ESCAPES.get(word, word) for word in columns.words]
        tree = PhraseTree(words, columns.tags, self._phrases(columns.syntax))
        sentence = Sentence(words, tags=list(columns.tags), heads=list(tree.heads))
        sentence.document_id, sentence.route = columns.document, "imported"
        sentence.head_convention = "ud"
        for phrases in filter(None, map(self._phrases, columns.roles)):
            sentence.predicates.append(self._predicate(columns, phrases, tree))
        sentence.predicates.sort(key=lambda predicate: predicate.position)
        if len({p.position for p in sentence.predicates}) < len(sentence.predicates):
            raise self.error(0, "two columns of roles mark the same word as their predicate.")
        return sentence

    def _columns(self, rows: tuple[list[str], ...]) -> _Columns:
        for position, row in enumerate(rows):
            if len(row) != len(rows[0]):
                problem = f"{len(row)} columns, where the sentence's first row has {len(rows[0])}."
                raise self.error(position, problem)
        columns: list[Column] = list(zip(*rows, strict=True))
        if len(columns) >= 8 and all(map(str.isdecimal, (*columns[1], *columns[2]))):
            # CoNLL-2012 has a word sense, a speaker and names before the roles, and chains after.
            is_2012 = len(columns) > 8 and not _has_brackets(columns[8])
            roles = columns[11:-1] if is_2012 else columns[8:]
            words, tags, syntax, lemmas, senses = columns[3:8]
            return _Columns(words, tags, syntax, lemmas, senses, roles, rows[0][0])

        # CoNLL-2005's columns come in any choice and order, but for words first and roles last.
        plain = [n for n, column in enumerate(columns) if n and not _has_brackets(column)]
        trees = [c for c in columns[1 : max(plain, default=0)] if _has_brackets(c)]
        if len(plain) < 2 or not trees:
            raise self.error(0, "expected words, tags, a syntax tree, lemmas, and then roles.")
        syntax = max(trees, key=lambda column: "".join(column).count("("))
        senses = columns[plain[-2]] if len(plain) > 2 else ("-",) * len(rows)
        lemmas, roles = columns[plain[-1]], columns[plain[-1] + 1 :]
        return _Columns(columns[0], columns[plain[0]], syntax, lemmas, senses, roles)

    def _phrases(self, column: Column) -> list[Phrase]:
        """In the order in which they close."""
        opened, closed = [], []
        for position, cell in enumerate(column):
            if not (match := _CELL.fullmatch(cell)):
                raise self.error(position, f"{cell!r} should be brackets and a star, as `(A0*`.")
            opened += [(label, position) for label in match[1].split("(")[1:]]
            if len(match[2]) > len(opened):
                raise self.error(position, f"{cell!r} closes a bracket that is not open.")
            closed += [Phrase(*opened.pop(), position + 1) for _ in match[2]]
        if opened:
            raise self.error(opened[-1][1], f"the bracket ({opened[-1][0]} is never closed.")
        return closed

    def _predicate(self, columns: _Columns, phrases: list[Phrase], tree: PhraseTree) -> Predicate:
        parts = [n for label, start, end in phrases if label == "V" for n in range(start, end)]
        if not parts:
            raise self.error(
                phrases[0].start, "this column of roles has no (V*) for its predicate."
            )
        position = min(parts, key=lambda n: (columns.senses[n] == "-", columns.lemmas[n] == "-"))
        lemma, sense = columns.lemmas[position], columns.senses[position]
        roleset = sense if "." in sense else f"{lemma}.{sense}"
        arguments = [Argument(part, "C-V") for part in parts if part != position] + [
            Argument(tree.head_of(start, end), short_role(label), start=start, end=end)
            for label, start, end in phrases
            if label != "V" and not label.startswith("LINK")
        ]
        return Predicate(
            position,
            None if "-" in (lemma, sense) or sense == "XX" else roleset,
            sorted(arguments, key=lambda argument: argument.position),
            verbal=columns.tags[position].startswith("V") and position not in tree.auxiliaries,
        )


def _has_brackets(column: Column) -> bool:
    return any("*" in cell for cell in column)
