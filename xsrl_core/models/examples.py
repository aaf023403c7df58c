"""Training rows: a sentence's tokens with its labels as arrays, stored in binary columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from xsrl_core.batching import batches
from xsrl_core.corpus.records import Sentence
from xsrl_core.models.vocabulary import Vocabulary, universal
from xsrl_core.settings import Encode

IGNORED = -100  # a label that stays out of the loss
# Petastorm refuses ragged lists, so arrays travel as bytes.
_COLUMNS = "tokens", "kinds", "heads", "relations", "positions", "senses", "roles"
SCHEMA = pa.schema(dict.fromkeys(_COLUMNS, pa.binary()))


class Kind(IntEnum):
    """What the predicate identifier says of a token."""

    NOT_A_PREDICATE = 0
    VERBAL = 1
    OTHER = 2


@dataclass
class Example:
    tokens: list[str]
    kinds: np.ndarray  # [tokens]
    heads: np.ndarray  # [tokens]; the root is its own head
    relations: np.ndarray  # [tokens]
    positions: np.ndarray  # [predicates]
    senses: np.ndarray  # [predicates]
    roles: np.ndarray  # [predicates, tokens]

    @classmethod
    def encode(cls, sentence: Sentence, vocabulary: Vocabulary, settings: Encode) -> Example:
        predicates = sentence.predicates
        kinds = np.zeros(len(sentence.tokens), np.int32)
        kinds[sentence.unknown_predicates] = IGNORED
        roles = np.zeros((len(predicates), len(kinds)), np.int32)
        if settings.unknown_roles == "ignore":
            roles[:, sentence.unknown_roles] = IGNORED
        for row, predicate in zip(roles, predicates, strict=True):
            kinds[predicate.position] = Kind.OTHER if predicate.verbal is False else Kind.VERBAL
            for argument in predicate.true_arguments:
                row[argument.position] = vocabulary.role_ids.get(argument.role, 0)
        heads, relations = np.full((2, len(kinds)), IGNORED, np.int32)
        for token, head in enumerate(sentence.heads or ()):
            if head is not None:
                heads[token] = token if head < 0 else head
        for token, relation in enumerate(sentence.relations or ()):
            relations[token] = vocabulary.relation_ids.get(universal(relation), IGNORED)
        positions = np.array([predicate.position for predicate in predicates], np.int32)
        senses = [vocabulary.roleset_ids.get(p.roleset or "", IGNORED) for p in predicates]
        return cls(
            sentence.tokens, kinds, heads, relations, positions, np.array(senses, np.int32), roles
        )

    def to_row(self) -> dict[str, bytes]:
        arrays = {name: getattr(self, name).astype("<i4").tobytes() for name in SCHEMA.names[1:]}
        return {"tokens": "\t".join(self.tokens).encode(), **arrays}

    @classmethod
    def from_row(cls, tokens: bytes, **columns: bytes) -> Example:
        arrays = {name: np.frombuffer(column, "<i4") for name, column in columns.items()}
        arrays["roles"] = arrays["roles"].reshape(-1, len(arrays["kinds"]))
        return cls(tokens.decode().split("\t"), **arrays)


def steps(
    examples: list[Example], batch_predicates: int, length: Callable[[list[str]], int] = len
) -> Iterator[pa.RecordBatch]:
    """One batch for each training step: sentences of like length, and about as many predicates."""
    by_length = sorted(examples, key=lambda example: length(example.tokens))
    for batch in batches(by_length, batch_predicates, lambda example: len(example.positions) or 1):
        yield pa.RecordBatch.from_pylist([example.to_row() for example in batch], SCHEMA)
