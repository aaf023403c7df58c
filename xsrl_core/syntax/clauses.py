"""A verb with the phrases around it: an English predicate's arguments, or a verb's dependents."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from xsrl_core.corpus.records import Predicate, Sentence

SUBJECTS = frozenset({"nsubj", "csubj"})
CORE = SUBJECTS | {"obj", "iobj", "ccomp"}
_DEPENDENTS = CORE | {"xcomp", "obl", "advmod", "advcl", "aux", "discourse", "dislocated", "dep"}
_SHARES_A_SUBJECT = frozenset({"conj", "xcomp", "advcl"})
_HEAD_IS_AN_ARGUMENT = frozenset({"acl", "amod", "parataxis"})  # `the book that she wrote`
_BESIDE = frozenset({"conj", "parataxis"})


class Clause(NamedTuple):
    verb: int
    phrase_of: dict[int, int]  # for each token in a phrase, that phrase's head

    @property
    def phrase_heads(self) -> set[int]:
        return set(self.phrase_of.values())


class Tree:
    """A sentence's syntax, which may have gaps or cycles if a labeller guessed it."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, size = sentence, len(sentence.tokens)
        self.heads = [-1 if head is None else head for head in sentence.heads or [-1] * size]
        self.relations = [r.partition(":")[0].lower() for r in sentence.relations or ["_"] * size]
        self._children: list[list[int]] = [[] for _ in range(size + 1)]  # the root's come last
        for word, head in enumerate(self.heads):
            self._children[head].append(word)

    def children(self, word: int, relations: Iterable[str]) -> list[int]:
        return [child for child in self._children[word] if self.relations[child] in relations]

    def verbs(self) -> list[Clause]:
        verbal = filter(self.sentence.is_verbal, range(len(self.heads)))
        return [self._clause(verb, self._dependents(verb)) for verb in verbal]

    def of_predicate(self, predicate: Predicate) -> Clause:
        return self._clause(predicate.position, [a.position for a in predicate.true_arguments])

    def function(self, head: int, verb: int) -> str:
        """What a phrase is to a verb: its relation, unless it stands outside the verb's clause."""
        top = self._top(verb)
        if head == top:
            return "predicative"
        return self.relations[head] if self.heads[head] == top else "outside"

    def _top(self, verb: int) -> int:
        """A copula hangs from what it predicates, and so does the rest of its clause."""
        is_copula = self.relations[verb] == "cop" and self.heads[verb] >= 0
        return self.heads[verb] if is_copula else verb

    def _dependents(self, verb: int) -> list[int]:
        top = self._top(verb)
        found = self.children(top, _DEPENDENTS) + [top] * (top != verb)
        if self.relations[top] in _HEAD_IS_AN_ARGUMENT and self.heads[top] >= 0:
            found.append(self.heads[top])
        for _ in range(3):  # `she tried to start to write`
            above = self.heads[top]
            if above < 0 or self.relations[top] not in _SHARES_A_SUBJECT:
                break
            if self.children(top, SUBJECTS):
                break
            found += self.children(above, SUBJECTS)
            found += self.children(above, ["obj"] if self.relations[top] == "xcomp" else [])
            top = above
        return found

    def _clause(self, verb: int, phrase_heads: list[int]) -> Clause:
        taken = {verb, *phrase_heads, *self.children(self._top(verb), _BESIDE)}
        phrase_of = {}
        for head in phrase_heads:
            waiting = [head] * (head != verb)
            while waiting:
                phrase_of[word := waiting.pop()] = head
                below = [child for child in self._children[word] if child not in taken]
                taken.update(below)
                waiting += below
        return Clause(verb, phrase_of)
