"""The attributes of parsed words and of pairs of words, as hashes. All of a batch go at once."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce

import numpy as np

from xsrl_core.corpus.records import Sentence, universal
from xsrl_core.text import normalize

CLIMB = 4  # a path is followed for so many arcs from each end
_DISTANCES = [-12, -6, -3, -1, 0, 1, 2, 4, 7, 13]
# The attributes that are the lemmas of a word's children, and those children's relations.
_CHILDREN = {
    "subject": {"nsubj", "nsubjpass"},
    "object": {"obj", "dobj"},
    "particle": {"compound", "prt", "expl"},
    "marker": {"case", "mark"},
    "auxiliary": {"aux", "auxpass", "cop"},
}


class Attributes:
    """Words are numbered through the whole batch. One more, the last, stands for no word."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.lengths = np.array([len(sentence.tokens) for sentence in sentences])
        self.starts = self.lengths.cumsum() - self.lengths
        self.nothing = int(self.lengths.sum())
        self.lemmas = [s.lemma(n) for s in sentences for n in range(len(s.tokens))]
        self.relations = [relation for s in sentences for relation in s.relations or ()]
        heads = (
            self.nothing if head is None or head < 0 else start + head
            for start, sentence in zip(self.starts, sentences, strict=True)
            for head in sentence.heads or ()
        )
        self.heads = np.array([*heads, self.nothing])
        forms = [normalize.word(token) for s in sentences for token in s.tokens]
        self._known = {
            "form": _hashes(forms),
            "ending": _hashes(form[-2:] for form in forms),
            "lemma": _hashes(self.lemmas),
            "tag": _hashes(tag for s in sentences for tag in s.tags or ()),
            "relation": _hashes(self.relations),
        }

    def pairs(self, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For predicates in these sentences, each with each word: its index, and the word."""
        lengths = self.lengths[sentences]
        index = np.arange(len(sentences)).repeat(lengths)
        offsets = self.starts[sentences] - (lengths.cumsum() - lengths)
        return index, np.arange(len(index)) + offsets[index]

    def features(
        self,
        templates: Sequence[str],
        predicates: np.ndarray,
        arguments: np.ndarray | None = None,
        rolesets: np.ndarray | None = None,
    ) -> np.ndarray:
        """[cases, templates]. The empty template is the same in every case."""
        values = {"": np.zeros(len(predicates), np.uint64)}
        if arguments is not None and rolesets is not None:
            values |= self._of_pairs(predicates, arguments)
            values["roleset"] = rolesets.astype(np.uint64)
        for name in {name for t in templates for name in t.split("+")} - values.keys():
            who, attribute = name.split(".")
            values[name] = self._of_words(attribute)[arguments if who == "argument" else predicates]
        columns = [
            reduce(_mix, (values[name] for name in t.split("+")), _hashes([t])[:1])
            for t in templates
        ]
        return (np.stack(columns, 1) >> 1).astype(np.int64)

    def _of_words(self, name: str) -> np.ndarray:
        if name not in self._known:
            self._known[name] = self._derive(name)
        return self._known[name]

    def _derive(self, name: str) -> np.ndarray:
        if name.startswith("head_"):
            return self._known[name.removeprefix("head_")][self.heads]
        if name in ("previous", "next"):
            tags = np.roll(self._known["tag"], 1 if name == "previous" else -1)
            tags[self.starts if name == "previous" else self.starts + self.lengths - 1] = 0
            return tags
        found = np.zeros(len(self.heads), np.uint64)
        if name == "children":  # the set of their relations, a bit for each
            np.bitwise_or.at(found, self.heads, 1 << self._known["relation"] % 64)
        else:
            chosen = np.flatnonzero([universal(r) in _CHILDREN[name] for r in self.relations])
            np.add.at(found, self.heads[chosen], self._known["lemma"][chosen])
        return found

    @cached_property
    def _ancestors(self) -> np.ndarray:
        """[words, CLIMB + 1], from the word itself."""
        levels = [np.arange(len(self.heads))]
        for _ in range(CLIMB):
            levels.append(self.heads[levels[-1]])
        return np.stack(levels, 1)

    def _of_pairs(self, predicates: np.ndarray, arguments: np.ndarray) -> dict[str, np.ndarray]:
        ours, theirs = self._ancestors[predicates], self._ancestors[arguments]
        meet = (ours[:, :, None] == theirs[:, None]) & (ours != self.nothing)[:, :, None]
        meet = meet.reshape(len(predicates), (CLIMB + 1) ** 2)
        up, down = np.divmod(meet.argmax(1), CLIMB + 1)  # to the lowest common ancestor

        def path(attribute: str) -> np.ndarray:
            climbs = [np.ones(len(self.heads), np.uint64)]
            for ancestors in self._ancestors.T[:-1]:
                climbs.append(_mix(climbs[-1], self._known[attribute][ancestors]))
            table = np.stack(climbs)
            return _mix(table[up, predicates], table[down, arguments]) * meet.any(1)

        return {
            "path": path("relation"),
            "tag_path": path("tag"),
            "side": (arguments > predicates).astype(np.uint64),
            "distance": np.digitize(arguments - predicates, _DISTANCES).astype(np.uint64),
        }


@lru_cache(maxsize=1 << 18)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode()) + 1


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.array([*map(_hash, texts), 0], np.uint64)


def _mix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    product = (first * 0x9E3779B97F4A7C15 + second) * 0xBF58476D1CE4E5B9
    return product ^ (product >> 32)
