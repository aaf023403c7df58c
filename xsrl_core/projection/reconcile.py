"""Checking a projection against a second reading of the translation.

The English encoder model can read the translation itself. It errs where the language is unlike
English, and a projection errs where the links or the translation are loose, so each mends the
other. Every step changes the projected sentence in place, and returns how many labels it changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from xsrl_core.corpus.records import Predicate, Sentence, is_core

SURE = 0.5  # a role of the reading that is less likely only makes its token unknown
FUNCTION_WORDS = frozenset({"aux", "case", "cc", "cop", "det", "mark", "punct"})


def reconcile(projected: Sentence, reading: Sentence) -> dict[str, int]:
    return {name: step(projected, reading) for name, step in STEPS.items()}


def drop_doubtful_predicates(projected: Sentence, reading: Sentence) -> int:
    """A verb is often linked to a noun, an auxiliary or a stray word."""
    confirmed = {predicate.position for predicate in reading.predicates}
    doubtful = {predicate.position for predicate in projected.predicates} - confirmed
    projected.predicates = [p for p in projected.predicates if p.position in confirmed]
    projected.unknown_predicates = sorted(doubtful.union(projected.unknown_predicates))
    return len(doubtful)


def move_to_heads(projected: Sentence, reading: Sentence) -> int:
    """A role that landed on a function word, or just below an argument, goes up to its head."""
    if not reading.heads or not reading.relations:
        return 0
    moved = 0
    for ours, theirs in _in_both(projected, reading):
        found = {argument.position for argument in theirs.arguments}
        for argument in ours.arguments:
            position, head = argument.position, reading.heads[argument.position]
            taken = {-1, ours.position, *(other.position for other in ours.arguments)}
            if position in found or head is None or head in taken:
                continue
            # A modal has a role and is a function word in English too.
            in_english = projected.relations[position] if projected.relations else None
            strayed = reading.relations[position] in FUNCTION_WORDS - {in_english}
            if strayed or head in found:
                argument.position = head
                moved += 1
    return moved


def fill_arguments(projected: Sentence, reading: Sentence) -> int:
    """Add the roles that the reading is sure of. None that was projected is overwritten."""
    added, unknown = 0, set()
    for ours, theirs in _in_both(projected, reading):
        positions = {argument.position for argument in ours.arguments}
        filled = {argument.role for argument in ours.arguments if is_core(argument.role)}
        for argument in theirs.arguments:
            if argument.position in positions or argument.role in filled:
                continue
            if (argument.confidence or 0) > SURE:
                ours.arguments.append(argument)
                added += 1
                if argument.role in ours.lost_roles:
                    ours.lost_roles.remove(argument.role)
            else:
                unknown.add(argument.position)
        ours.arguments.sort(key=lambda argument: argument.position)
    projected.unknown_roles = sorted(unknown)  # the reading has spoken for the unlinked tokens
    return added


def fill_predicates(projected: Sentence, reading: Sentence) -> int:
    """Add the predicates that had no link, or no English counterpart."""
    known = {predicate.position for predicate in projected.predicates}
    added = {p.position: p for p in reading.predicates if p.position not in known}
    projected.predicates = sorted(
        [*projected.predicates, *added.values()], key=lambda p: p.position
    )
    projected.unknown_predicates = [t for t in projected.unknown_predicates if t not in added]
    return len(added)


STEPS: dict[str, Callable[[Sentence, Sentence], int]] = {
    "predicates_dropped": drop_doubtful_predicates,
    "arguments_moved": move_to_heads,
    "arguments_added": fill_arguments,
    "predicates_added": fill_predicates,
}


def _in_both(projected: Sentence, reading: Sentence) -> Iterator[tuple[Predicate, Predicate]]:
    theirs = {predicate.position: predicate for predicate in reading.predicates}
    return ((p, theirs[p.position]) for p in projected.predicates if p.position in theirs)
