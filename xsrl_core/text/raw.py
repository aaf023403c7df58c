"""Sentences from a file of plain text."""

from __future__ import annotations

from collections.abc import Iterator

from xsrl_core import storage
from xsrl_core.corpus.records import Sentence
from xsrl_core.text import sentences, tokenizer


def read(path: str, language: str, tokenized: bool = False) -> Iterator[Sentence]:
    """Each line is a paragraph, or one sentence if tokenised. Ids are `LINE-SENTENCE`."""
    tokenize = tokenizer.given_tokens if tokenized else tokenizer.for_language(language)
    for line_number, line in enumerate(storage.lines(path), 1):
        texts = [line] if tokenized else sentences.split(line, language)
        found = ((text.strip(), tokens) for text in texts if (tokens := tokenize(text)))
        for number, (text, tokens) in enumerate(found, 1):
            yield Sentence(tokens, language=language, id=f"{line_number}-{number}", text=text)
