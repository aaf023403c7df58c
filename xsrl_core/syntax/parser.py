"""Lemmas, tags and trees for our own tokens, from a spaCy or a UDPipe model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib import metadata
from typing import Protocol

from xsrl_core import storage
from xsrl_core.corpus.records import Sentence
from xsrl_core.errors import InputError
from xsrl_core.syntax import tiger
from xsrl_core.text import normalize

# The tokens are given, and some languages' own tokenisers need further packages.
_ANY_TOKENIZER = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}


class Parser(Protocol):
    is_universal: bool  # whether content words are its heads, as in Universal Dependencies

    def __call__(self, sentences: Iterable[list[str]]) -> Iterator[Sentence]: ...


def version(name: str) -> str:
    """What tells one installed spaCy model from another, without loading it."""
    if name not in _installed():
        raise _not_installed(name)
    return f"{name}-{metadata.version(name)}"


@lru_cache(maxsize=1)
def load(name: str, stamp: str = "") -> Parser:
    """A file is UDPipe's. `stamp` tells apart the models that one path has held."""
    if name in _installed():
        return Spacy(name)
    if not storage.exists(name):  # spaCy would import any package of this name
        raise _not_installed(name)
    path = storage.on_disk(name)
    return UDPipe(path) if os.path.isfile(path) else Spacy(path)


def _installed() -> set[str]:
    return metadata.entry_points(group="spacy_models").names


def _not_installed(name: str) -> InputError:
    return InputError(
        f"the parser {name!r} is not installed, and is no path that you gave. "
        f"Install it: python -m spacy download {name}"
    )


class Spacy:
    def __init__(self, name: str) -> None:
        import spacy

        try:
            self.model = spacy.load(name, exclude=["ner", "tokenizer"], config=_ANY_TOKENIZER)
        except (OSError, ValueError) as error:
            cause = "it has no spaCy model" if os.path.isdir(name) else str(error).split("\n")[0]
            raise InputError(f"the parser {name!r} cannot be loaded: {cause}.") from None
        labels = set(self.model.pipe_labels.get("parser", ()))
        self.is_tiger = tiger.SUBJECT in labels
        self.is_universal = self.is_tiger or ("nsubj" in labels and "pobj" not in labels)

    def __call__(self, sentences: Iterable[list[str]]) -> Iterator[Sentence]:
        from spacy.tokens import Doc

        def as_doc(tokens: list[str]) -> tuple[Doc, list[str]]:
            # The Chinese models know Simplified characters alone.
            words = list(map(normalize.spelling, tokens)) if self.model.lang == "zh" else tokens
            # One sentence, so that the parser gives it one root.
            starts: list[int | None] = [n == 0 for n in range(len(words))]
            return Doc(self.model.vocab, words, sent_starts=starts), tokens

        for doc, tokens in self.model.pipe(map(as_doc, sentences), as_tuples=True, batch_size=64):
            sentence = Sentence(tokens, lemmas=[token.lemma_.strip() or "_" for token in doc])
            if doc.has_annotation("POS"):
                sentence.tags = [token.pos_ or "_" for token in doc]
            if doc.has_annotation("DEP"):
                sentence.heads = [-1 if token.head == token else token.head.i for token in doc]
                sentence.relations = [token.dep_.lower() or "_" for token in doc]
            yield tiger.to_universal(sentence) if self.is_tiger else sentence


class UDPipe:
    is_universal = True

    def __init__(self, path: str) -> None:
        try:
            from ufal import udpipe
        except ImportError:
            raise InputError(f"{path}: a UDPipe model needs: pip install ufal.udpipe") from None
        self.udpipe, self.model = udpipe, udpipe.Model.load(path)
        if not self.model:
            raise InputError(f"{path}: not a UDPipe 1 model. Name one, or a spaCy model's folder.")

    def __call__(self, sentences: Iterable[list[str]]) -> Iterator[Sentence]:
        for tokens in sentences:
            theirs, sentence = self.udpipe.Sentence(), Sentence(tokens)
            for token in tokens:
                theirs.addWord(token)
            is_tagged = self.model.tag(theirs, self.model.DEFAULT)
            is_parsed = self.model.parse(theirs, self.model.DEFAULT)
            words = [theirs.words[n + 1] for n in range(len(tokens))]  # the first is the root
            if is_tagged:
                sentence.lemmas = [word.lemma.strip() or "_" for word in words]
                sentence.tags = [word.upostag or "_" for word in words]
            if is_parsed:
                sentence.heads = [word.head - 1 for word in words]
                sentence.relations = [word.deprel for word in words]
            yield sentence
