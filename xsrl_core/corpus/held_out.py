"""Recognising the sentences of dev and test files, so that none is trained on."""

from __future__ import annotations

from collections.abc import Iterable

from xsrl_core.corpus import formats
from xsrl_core.text.normalize import letters


class HeldOut:
    """Matches whatever the case, punctuation, script, or treatment of contractions."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.known: set[str] = set()
        for entry in (entry for path in paths for entry in formats.read(path)):
            surface = entry.sheet.surface() if entry.sheet else []
            forms = ("".join(entry.sentence.tokens), "".join(surface), entry.sentence.text or "")
            self.known.update(map(letters, forms))
        self.known.discard("")

    def holds(self, text: str, tokens: list[str]) -> bool:
        return bool(self.known) and any(letters(t) in self.known for t in (text, "".join(tokens)))
