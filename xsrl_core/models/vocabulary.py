"""The words, characters and labels that a model knows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from pydantic import Field

from xsrl_core.corpus.records import Sentence
from xsrl_core.settings import Settings
from xsrl_core.text import normalize

UNKNOWN = 0  # the id of a word or character that is not listed, and of "no role"


class Vocabulary(Settings):
    words: list[str]
    characters: list[str]
    roles: list[str]
    rolesets: list[str]
    relations: list[str] = Field(default_factory=list)
    vector_words: list[str] = Field(default_factory=list)  # the words that have a fixed vector

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return _numbered(self.words)

    @cached_property
    def character_ids(self) -> dict[str, int]:
        return _numbered(self.characters)

    @cached_property
    def role_ids(self) -> dict[str, int]:
        return _numbered(self.roles)

    @cached_property
    def roleset_ids(self) -> dict[str, int]:
        return _numbered(self.rolesets, first=0)

    @cached_property
    def relation_ids(self) -> dict[str, int]:
        return _numbered(self.relations, first=0)

    @cached_property
    def vector_ids(self) -> dict[str, int]:
        return _numbered(self.vector_words)


def _numbered(entries: list[str], first: int = UNKNOWN + 1) -> dict[str, int]:
    return {entry: number for number, entry in enumerate(entries, first)}


def universal(relation: str) -> str:
    """A relation without the subtype that its language gives it: `nsubj:pass` is `nsubj`."""
    return relation.partition(":")[0]


def count_entries(sentences: Iterable[Sentence]) -> dict[str, Counter[str]]:
    """How often each candidate occurs, under the name of its vocabulary."""
    tokens: Counter[str] = Counter()
    names = "words", "characters", "roles", "rolesets", "relations"
    counts = {name: Counter[str]() for name in names}
    for sentence in sentences:
        tokens.update(sentence.tokens)
        counts["relations"].update(universal(r) for r in sentence.relations or () if r != "_")
        for predicate in sentence.predicates:
            counts["roles"].update(argument.role for argument in predicate.true_arguments)
            if predicate.roleset:
                counts["rolesets"][predicate.roleset] += 1
    for token, count in tokens.items():
        counts["words"][normalize.word(token)] += count
        for character in normalize.spelling(token):
            counts["characters"][character] += count
    return counts
