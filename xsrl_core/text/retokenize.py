"""Positions in one tokenisation of a sentence, as positions in another."""

from __future__ import annotations

from difflib import SequenceMatcher

from xsrl_core.corpus.records import Sentence


def spans(ours: list[str], theirs: list[str]) -> list[tuple[int, int]]:
    """For each of our tokens, the stretch of theirs that stands in its place. It may be empty."""
    found = []
    for kind, start, end, other, other_end in SequenceMatcher(
        None, ours, theirs, False
    ).get_opcodes():
        for offset in range(end - start):
            is_same = kind == "equal"
            found.append((other + offset, other + offset + 1) if is_same else (other, other_end))
    return found


def syntax(ours: list[str], theirs: Sentence) -> Sentence:
    """Our tokens, each with the lemma, tag and arc of the head of their words in its place."""
    if ours == theirs.tokens:
        return theirs
    heads = theirs.heads or [None] * len(theirs.tokens)
    stretches = [range(*span) for span in spans(ours, theirs.tokens)]
    chosen = [next((n for n in own if heads[n] not in own), None) for own in stretches]
    place = {-1: -1} | {n: position for position, own in enumerate(stretches) for n in own}
    sentence = Sentence(ours)
    for name in "lemmas", "tags", "relations":
        if column := getattr(theirs, name):
            setattr(sentence, name, ["_" if n is None else column[n] for n in chosen])
    if theirs.heads:
        sentence.heads = [None if n is None else place.get(heads[n]) for n in chosen]  # type: ignore[arg-type]
    return sentence
