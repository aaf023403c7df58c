"""Parsing tokens with a spaCy model, into Universal Dependencies."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib import metadata
from typing import Any

from xsrl_core.corpus.records import Sentence
from xsrl_core.errors import InputError
from xsrl_core.syntax import tiger


def version(name: str) -> str:
    """What tells one installed model from another, without loading it."""
    try:
        return f"{name}-{metadata.version(name)}"
    except (metadata.PackageNotFoundError, ValueError):
        raise InputError(
            f"parser = {name!r} is neither a folder nor installed. Install it: "
            f"python -m spacy download {name}"
        ) from None


@lru_cache(maxsize=1)
def load(name: str, stamp: str = "") -> Any:
    """`stamp` tells apart the models that one folder has held."""
    import spacy

    try:
        model = spacy.load(name, exclude=["ner"])
    except (OSError, ValueError) as error:
        cause = "it has no spaCy model" if os.path.isdir(name) else str(error).partition("\n")[0]
        raise InputError(f"parser = {name!r} cannot be loaded: {cause}.") from None
    labels = set(model.pipe_labels.get("parser", ()))
    if not labels & {"nsubj", tiger.SUBJECT} or "pobj" in labels:
        raise InputError(
            f"parser = {name!r} gives neither Universal Dependencies nor TIGER's relations. "
            "Name another model, or give CoNLL-U as `parsed`."
        )
    return model


def parse(model: Any, sentences: Iterable[list[str]]) -> Iterator[Sentence]:
    from spacy.tokens import Doc

    is_tiger = tiger.SUBJECT in model.pipe_labels["parser"]
    # Each is one sentence, so that the parser gives it one root.
    docs = (
        Doc(model.vocab, words, sent_starts=[n == 0 for n in range(len(words))])
        for words in sentences
    )
    for doc in model.pipe(docs, batch_size=64):
        sentence = Sentence(
            [token.text for token in doc],
            lemmas=[token.lemma_.strip() or "_" for token in doc],
            tags=[token.pos_ or "_" for token in doc],
            heads=[-1 if token.head == token else token.head.i for token in doc],
            relations=[token.dep_.lower() or "_" for token in doc],
        )
        yield tiger.to_universal(sentence) if is_tiger else sentence
