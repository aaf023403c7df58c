"""Feature templates: attributes joined by `+`, as in `predicate.lemma+path`."""

from __future__ import annotations

from typing import Literal

Step = Literal["predicates", "senses", "identification", "classification"]

OF_A_WORD = (
    *("form", "ending", "lemma", "tag", "relation", "head_lemma", "head_tag", "head_relation"),
    *("previous", "next", "children", "subject", "object", "particle", "marker", "auxiliary"),
)
OF_A_PREDICATE = frozenset(f"predicate.{name}" for name in OF_A_WORD)
OF_A_PAIR = OF_A_PREDICATE | {
    *(f"argument.{name}" for name in OF_A_WORD),
    *("path", "tag_path", "side", "distance", "roleset"),
}


def _listed(text: str) -> list[str]:
    return text.replace("P.", "predicate.").replace("A.", "argument.").split()


PREDICATES = _listed(
    """P.form P.ending P.lemma P.tag P.relation P.tag+P.relation P.lemma+P.relation P.children
    P.tag+P.head_tag P.tag+P.head_lemma P.lemma+P.head_tag P.tag+P.previous P.tag+P.next
    P.tag+P.auxiliary P.ending+P.tag P.lemma+P.children"""
)
SENSES = _listed(
    """P.form P.tag P.relation P.head_lemma P.head_tag P.children P.subject P.object P.particle
    P.marker P.auxiliary P.next"""
)
IDENTIFICATION = _listed(
    """path tag_path path+side path+A.tag path+P.tag path+P.lemma path+A.lemma path+A.marker
    path+P.relation path+P.children path+roleset path+P.auxiliary path+distance A.tag+distance
    A.relation+A.tag A.lemma A.relation+distance A.marker+P.lemma A.tag+A.head_tag
    A.relation+A.children A.tag+A.previous+A.next path+A.ending"""
)
CLASSIFICATION = _listed(
    """path tag_path path+side A.lemma A.form A.ending A.tag A.relation A.marker roleset P.lemma
    path+roleset path+P.lemma path+P.auxiliary path+P.children path+A.tag path+A.marker
    path+P.relation path+A.ending A.marker+roleset A.marker+A.lemma A.relation+side+P.ending
    A.relation+roleset+P.auxiliary A.tag+side+roleset A.children A.tag+A.previous A.tag+distance"""
)


def of_a_predicate(templates: list[str]) -> list[str]:
    return _checked(templates, OF_A_PREDICATE)


def of_a_pair(templates: list[str]) -> list[str]:
    return _checked(templates, OF_A_PAIR)


def _checked(templates: list[str], known: frozenset[str]) -> list[str]:
    for name in (name for template in templates for name in template.split("+")):
        if name not in known:
            raise ValueError(f"{name!r} is no attribute of this step. See docs/papers.md")
    return list(dict.fromkeys(templates))
