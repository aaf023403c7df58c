"""The measures. Each turns a sentence into a set of items; an item in both sets is right."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable

from xsrl_core.corpus.records import Predicate

Items = set[Hashable]
Measure = Callable[[list[Predicate]], Items]


def sense(roleset: str | None) -> str | int | None:
    """What the CoNLL-2009 scorer compares: `sell.01` equals `buy.1`."""
    if roleset is None or roleset.count(".") != 1:
        return roleset
    after_dot = roleset.partition(".")[2]
    return int(after_dot) if after_dot.isdecimal() else after_dot


def labelled_arguments(predicates: list[Predicate]) -> set[tuple[int, int, str]]:
    return {(p.position, a.position, a.role) for p in predicates for a in p.true_arguments}


def _unlabelled_arguments(predicates: list[Predicate]) -> Items:
    return {(predicate, argument) for predicate, argument, _ in labelled_arguments(predicates)}


def _strict_arguments(predicates: list[Predicate]) -> Items:
    """PriMeSRL: a numbered role needs its roleset, `C-X` is part of `X`, and `R-X` needs `X`."""
    items: Items = set()
    for predicate in predicates:
        parts: defaultdict[str, list[list[int]]] = defaultdict(list)
        # Continuations last, so that each finds the argument that it continues.
        for a in sorted(predicate.true_arguments, key=lambda a: (a.role[:2] == "C-", a.position)):
            role = a.role.removeprefix("C-")
            if role != a.role and parts[role]:
                before = [part for part in parts[role] if part[0] < a.position]
                (before[-1] if before else parts[role][0]).append(a.position)
            else:
                parts[role].append([a.position])
        whole = {role: frozenset(map(frozenset, found)) for role, found in parts.items()}
        for role, arguments in whole.items():
            roleset = predicate.roleset if re.match(r"(R-)?A[\dA]", role) else None
            referent = whole.get(role[2:]) if role.startswith("R-") else None
            items |= {(predicate.position, roleset, role, tokens, referent) for tokens in arguments}
    return items


MEASURES: dict[tuple[str, str], Measure] = {
    ("conll09", "labelled"): lambda predicates: {
        *labelled_arguments(predicates),
        *((p.position, sense(p.roleset)) for p in predicates),
    },
    ("conll09", "unlabelled"): lambda predicates: {
        *_unlabelled_arguments(predicates),
        *(p.position for p in predicates),
    },
    ("arguments", "labelled"): lambda predicates: set(labelled_arguments(predicates)),
    ("arguments", "unlabelled"): _unlabelled_arguments,
    ("strict", "labelled"): _strict_arguments,
    ("predicates", "labelled"): lambda predicates: {(p.position, p.roleset) for p in predicates},
    ("predicates", "unlabelled"): lambda predicates: {p.position for p in predicates},
}
