"""Giving sentences what a model reads beside their tokens: lemmas or stems, tags and a parse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from xsrl_core.corpus import formats
from xsrl_core.corpus.formats import Entry
from xsrl_core.corpus.records import Sentence
from xsrl_core.errors import InputError
from xsrl_core.morphology.stemmer import Stemmer
from xsrl_core.syntax.parser import Parser

MAX_DEV_SENTENCES = 1000


@dataclass
class Analyser:
    """A parser's columns take the place of the input's own, so they are like those of training."""

    reads: Sequence[str]
    parser: Parser | None = None
    stemmer: Stemmer | None = None

    def __call__(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        if self.reads and self.parser:
            parses = self.parser(sentence.tokens for sentence in sentences)
            sentences = [
                replace(sentence, **{name: getattr(parse, name) for name in self.reads})
                for sentence, parse in zip(sentences, parses, strict=True)
            ]
        for sentence in sentences:
            self._check(sentence, f"the sentence {' '.join(sentence.tokens)[:40]!r}")
        if self.stemmer:
            stem = cache(self.stemmer.__call__)
            sentences = [replace(s, lemmas=list(map(stem, s.tokens))) for s in sentences]
        return sentences

    def checked(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """A file's entries. One that lacks a column is refused by its line."""
        for entry in entries:
            if not self.parser:
                self._check(entry.sentence, entry.place or "plain text")
            yield entry

    def dev_sample(self, files: Sequence[str]) -> Sequence[Sentence]:
        """The first sentences of each file, analysed."""
        each = MAX_DEV_SENTENCES // max(len(files), 1) + 1
        entries = (entry for file in files for entry in islice(formats.read(file), each))
        return self([entry.sentence for entry in self.checked(entries)])

    def _check(self, sentence: Sentence, place: str) -> None:
        for name in self.reads:
            if getattr(sentence, name) is None:
                raise InputError(
                    f"{place}: no {name}, which this model reads. Give CoNLL-U that has them, or "
                    "name a parser that gives them: `--parser`, or `parser` in a recipe."
                )
