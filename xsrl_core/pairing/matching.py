"""Which English predicate is which target verb, and which of the verb's phrases has each role."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xsrl_core.corpus.records import Argument, Predicate, Sentence, is_core
from xsrl_core.pairing import units
from xsrl_core.pairing.units import Unit
from xsrl_core.projection.project import Link
from xsrl_core.settings import Pair
from xsrl_core.syntax.clauses import CORE, Clause, Tree

HEAD_VOTES = 3  # a link of an argument's head says more than one of its other words
_SAY_NOTHING = frozenset({"punct", "det", "cc"})


class Match(NamedTuple):
    predicate: Predicate
    verb: Clause
    lemma: str
    roles: dict[int, Argument]  # the English argument that each phrase of the verb answers to
    is_linked: bool
    units: tuple[set[str], set[str]]  # under the predicate's arguments, and under the verb


@dataclass
class SentencePair:
    english: Sentence
    target: Tree
    english_units: list[Unit]
    target_units: list[Unit]
    links: list[Link]  # none by the paper's methods

    @cached_property
    def english_tree(self) -> Tree:
        return Tree(self.english)

    @cached_property
    def anchors(self) -> list[units.Anchor]:
        return units.anchors(self.english_units, self.target_units)

    @cached_property
    def matches(self) -> list[Match]:
        """Every verbal predicate with every verb."""
        ours = units.of_pair(self.english_units, (unit for unit, _ in self.anchors))
        theirs = units.of_pair(self.target_units, (unit for _, unit in self.anchors))
        linked = {(link.source, link.target) for link in self.links}
        sentence, verbs, found = self.target.sentence, self.target.verbs(), []
        for predicate in self.english.predicates:
            if predicate.verbal is False or not predicate.roleset:
                continue
            clause = self.english_tree.of_predicate(predicate)
            for verb in verbs:
                lemma = sentence.lemmas[verb.verb] if sentence.lemmas else "_"
                found.append(
                    Match(
                        predicate,
                        verb,
                        (sentence.tokens[verb.verb] if lemma == "_" else lemma).lower(),
                        self._roles(predicate, clause, verb),
                        (predicate.position, verb.verb) in linked,
                        (_keys_under(clause, ours), _keys_under(verb, theirs)),
                    )
                )
        return found

    def alignments(self, settings: Pair) -> list[Match]:
        """The matches that count toward the lexicon of predicates and verbs."""
        if settings.method == "baseline":
            return self.matches
        if settings.method == "projected":
            return [m for m in self.matches if units.is_match(*m.units, settings.entities)]
        agreeing = (m for m in self.matches if m.roles and m.is_linked + len(m.roles) >= 2)
        return one_to_one(sorted(agreeing, key=lambda m: (-m.is_linked, -len(m.roles))))

    def _roles(self, predicate: Predicate, clause: Clause, verb: Clause) -> dict[int, Argument]:
        """Each argument goes to the phrase that most of its units and linked words are in."""
        votes: defaultdict[int, Counter[int | None]] = defaultdict(Counter)
        for head, phrase, weight in self._votes(clause, verb):
            votes[head][phrase] += weight  # type: ignore[assignment]
        ranked = []
        for argument in predicate.true_arguments:
            own = votes[argument.position]
            for phrase, weight in own.most_common(1):
                if phrase is not None and weight >= 1 and 2 * weight > own.total():
                    ranked.append((weight, phrase, argument))
        return {
            phrase: argument
            for _, phrase, argument in sorted(ranked, key=lambda entry: entry[0])
            if not (self.links and self._is_implausible(argument, phrase, verb))
        }

    def _votes(self, clause: Clause, verb: Clause) -> Iterator[tuple[int, int | None, float]]:
        for ours, theirs in self.anchors:
            if (argument := _phrase_of(ours, clause)) is not None:
                is_head = ours.start <= argument < ours.end
                yield argument, _phrase_of(theirs, verb), HEAD_VOTES if is_head else 1
        for source, target, confidence in self.links:
            argument = clause.phrase_of.get(source)
            if argument is not None and self.english_tree.relations[source] not in _SAY_NOTHING:
                weight = HEAD_VOTES if source == argument else 1
                yield argument, verb.phrase_of.get(target), weight * confidence

    def _is_implausible(self, argument: Argument, phrase: int, verb: Clause) -> bool:
        """In a loose pair a place may be the subject of one sentence and not of the other."""
        is_own = self.target.heads[phrase] in (verb.verb, self.target.heads[verb.verb])
        relation = self.target.relations[phrase] if is_own else None
        if relation == "aux" or argument.role == "AM-MOD":
            return (relation, argument.role) != ("aux", "AM-MOD")
        return relation in CORE and not is_core(argument.role.removeprefix("R-"))


def one_to_one(ranked: list[Match]) -> list[Match]:
    """Each predicate and each verb in its first match alone."""
    kept: list[Match] = []
    for match in ranked:
        if not any(match.predicate is m.predicate or match.verb.verb == m.verb.verb for m in kept):
            kept.append(match)
    return kept


def _phrase_of(unit: Unit, clause: Clause) -> int | None:
    """A name may straddle phrases where a parser has erred. One whose head it holds comes first."""
    inside = [clause.phrase_of[t] for t in range(unit.start, unit.end) if t in clause.phrase_of]
    return max(inside, key=lambda head: unit.start <= head < unit.end, default=None)


def _keys_under(clause: Clause, found: list[Unit]) -> set[str]:
    return {unit.key for unit in found if _phrase_of(unit, clause) is not None}
