"""The heads of Penn Treebank phrases, as Universal Dependencies has them: content words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

COPULAS = frozenset("be am is are was were been being 'm 's 're ’m ’s ’re m s ai".split())
_AUXILIARIES = COPULAS | set(
    "have has had having 've 'd ’ve ’d ve do does did get gets got getting gotten".split()
)
_NOUNS = "NN.*|NML|NX|NR|NT|PRP|PN|EX|WP"
_CLAUSES = "S|SQ|SINV|SBARQ|IP|FRAG"
_PUNCTUATION = re.compile(r"\W+|-[LR]RB-|HYPH|NFP|PU")
_FUNCTION_WORDS = re.compile("IN|TO|CC|CONJP|DT|PDT|POS|MD|RP|PRT|P|LC|DE[CGRV]|SP|AS")
# For each kind of phrase: the labels to look for among its parts, the best first. `<` takes the
# last such part, and `>` the first.
_RULES = {
    "NP|NML|NX|NAC|WHNP": rf"<{_NOUNS} >NP|WHNP <\$|# <CD|QP <JJ.*|ADJP|VBG <DT",
    "PP|WHPP|LCP|DNP": f">NP|WHNP|LCP|QP >{_CLAUSES}|SBAR|VP >PP|ADJP >ADVP",
    "SBAR|CP": f">{_CLAUSES}|CP >SBAR",
    f"{_CLAUSES}|RRC|TOP|S1|ROOT": f">VP >{_CLAUSES} <ADJP <NP|PP >SBAR",
    "VP": ">V[A-Z]{1,2}(?<!VP) >VP",
    "ADJP|WHADJP": ">JJ.*|VB[NG]|ADJP <NN.*",
    "ADVP|WHADVP": "<RB.*|WRB|AD >ADVP <JJ.*",
    "QP": r">\$|# <CD|NN.*",
}
_COMPLEMENTS = "ADJP|UCP", "NP", "PP", "ADVP"  # of a copula, the likeliest first


class Phrase(NamedTuple):
    label: str
    start: int
    end: int


class _Part(NamedTuple):
    label: str
    start: int
    head: int


class PhraseTree:
    def __init__(self, words: Sequence[str], tags: Sequence[str], phrases: list[Phrase]) -> None:
        """`phrases` come in the order in which they close."""
        self.words, self.tags = [word.lower() for word in words], tags
        self.heads: list[int] = [-1] * len(words)
        self.auxiliaries: set[int] = set()
        stack: list[_Part] = []
        read = 0
        for label, start, end in (*phrases, Phrase("TOP", 0, len(words))):
            stack += [_Part(tags[n], n, n) for n in range(read, end)]
            read = max(read, end)
            parts: list[_Part] = []
            while stack and stack[-1].start >= start:
                parts.insert(0, stack.pop())
            label = re.split("[-=]", label)[0]
            head = self._head(label, parts).head
            for part in parts:
                self.heads[part.head] = -1 if part.head == head else head
            stack.append(_Part(label, start, head))

    def head_of(self, start: int, end: int) -> int:
        """A span need not be one phrase. Its head is the best of those that hang from outside."""
        span = range(start, end)
        children = Counter(self.heads[start:end])
        tops = (n for n in span if self.heads[n] not in span)
        return max(tops, key=lambda n: (_weight(self.tags[n]), children[n]))

    def _head(self, label: str, parts: list[_Part]) -> _Part:
        parts = _first_conjunct(parts)
        if label in ("VP", "SQ", "SINV") and (found := self._after_auxiliary(parts)):
            return found
        rules = next((r for kinds, r in _RULES.items() if label in kinds.split("|")), "")
        for rule in rules.split():
            if fitting := [part for part in parts if re.fullmatch(rule[1:], part.label)]:
                return fitting[0 if rule[0] == ">" else -1]
        return max(parts, key=lambda part: _weight(part.label))

    def _after_auxiliary(self, parts: list[_Part]) -> _Part | None:
        """An auxiliary yields to its verb, and a copula to its complement."""
        verb = next((part for part in parts if re.fullmatch("VB.?|AUXG?", part.label)), None)
        if not verb or self.words[verb.head] not in _AUXILIARIES:
            return None
        later = parts[parts.index(verb) + 1 :]
        if main := next((part for part in later if part.label == "VP"), None):
            self.auxiliaries.add(verb.head)
            return main
        # In `there is a cat` the verb is the head.
        if (
            self.words[verb.head] not in COPULAS
            or "EX" in self.tags[max(verb.head - 3, 0) : verb.head]
        ):
            return None
        fitting = (p for labels in _COMPLEMENTS for p in later if re.fullmatch(labels, p.label))
        return next(fitting, None)


def _first_conjunct(parts: list[_Part]) -> list[_Part]:
    """The parts before the first conjunction or comma, if a conjunction joins like with like."""
    labels = [part.label for part in parts]
    if "CC" not in labels[1:-1] or labels[labels.index("CC", 1) - 1].startswith(("JJ", "ADJ")):
        return parts
    cut = labels.index("CC", 1)
    is_list = "," in labels[1:cut] and labels[0][:2] == labels[-1][:2]
    return parts[: labels.index(",", 1) if is_list else cut]


def _weight(label: str) -> int:
    return 0 if _PUNCTUATION.fullmatch(label) else 1 if _FUNCTION_WORDS.fullmatch(label) else 2
