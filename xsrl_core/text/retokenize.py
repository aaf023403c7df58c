"""Positions in one tokenisation of a sentence, as positions in another."""

from __future__ import annotations

from difflib import SequenceMatcher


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
