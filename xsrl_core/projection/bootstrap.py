"""Bootstrap's view of a projection (Aminian, Rasooli and Diab 2017): how far to trust it."""

from __future__ import annotations

from xsrl_core.corpus.records import Sentence, universal

DISAGREEMENT = 0.5  # what an argument is worth if its English word had another relation


def relabel(projected: Sentence, labelled: Sentence, keep: bool) -> None:
    """Take a model's roles: all of them or, to `keep` the projected ones, those that fill gaps."""
    for ours, theirs in zip(projected.predicates, labelled.predicates, strict=True):
        kept = ours.arguments if keep else []
        words, roles = {a.position for a in kept}, {a.role for a in kept}
        new = [a for a in theirs.arguments if a.position not in words and a.role not in roles]
        ours.arguments = sorted([*kept, *new], key=lambda argument: argument.position)
    projected.unknown_roles = []


def weigh(sentence: Sentence, complete: float, english_relations: list[str] | None) -> None:
    """Set each confidence to the weight of an update.

    An argument's is the mean of how complete the projection is and whether the relations agree.
    A predicate's, which holds for the words with no role, is the first alone.
    """
    assert sentence.relations
    english = english_relations or ["_"] * len(sentence.tokens)
    for predicate in sentence.predicates:
        predicate.confidence = complete
        for argument in predicate.arguments:
            ours, theirs = sentence.relations[argument.position], english[argument.position]
            agreement = 1 if universal(ours) == universal(theirs) else DISAGREEMENT
            argument.confidence = (complete + agreement) / 2
