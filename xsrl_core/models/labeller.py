"""Labelling sentences with a trained model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch

from xsrl_core.batching import batches
from xsrl_core.corpus.formats import Entry
from xsrl_core.corpus.records import Argument, Predicate, Sentence
from xsrl_core.models.cmodel import CModel, Encoded
from xsrl_core.models.examples import Kind

Given = Literal["predicates", "senses"] | None

# Cost is a sentence's length times its predicates, so a very long one is read in windows.
WINDOW = 256
CONTEXT = 64
TOKENS_PER_CHUNK = 100_000
TOKENS_PER_BATCH = 2000
PREDICATES_PER_BATCH = 256


@dataclass
class _Window:
    """A stretch of a sentence that answers for the predicates in `owned`."""

    sentence: int
    start: int
    tokens: list[str]
    owned: range


def label(model: CModel, sentences: Sequence[Sentence], given: Given = None) -> list[Sentence]:
    """The sentences with the model's predicates, rolesets and roles in place of their own.

    `given` keeps the input's predicates, or its predicates and their rolesets.
    """
    model.eval()
    found: list[list[Predicate]] = [[] for _ in sentences]
    windows = sorted(_windows(sentences), key=lambda window: len(window.tokens))
    with torch.inference_mode():
        for group in batches(windows, TOKENS_PER_BATCH, lambda window: len(window.tokens)):
            batch = model.encode([window.tokens for window in group])
            predicates = _given(group, sentences, given) if given else _find(model, batch, group)
            for some in batches(predicates, PREDICATES_PER_BATCH):
                _complete(model, batch, group, some)
                for row, predicate in some:
                    found[group[row].sentence].append(predicate)
    return [
        replace(
            sentence,
            predicates=sorted(predicates, key=lambda predicate: predicate.position),
            unknown_roles=[],
            unknown_predicates=sentence.unknown_predicates if given else [],
            route="model",
        )
        for sentence, predicates in zip(sentences, found, strict=True)
    ]


def label_entries(model: CModel, entries: Iterable[Entry], given: Given = None) -> Iterator[Entry]:
    """Label a file's entries as they stream by, each keeping its rows and comments."""
    for chunk in batches(entries, TOKENS_PER_CHUNK, lambda entry: len(entry.sentence.tokens)):
        labelled = label(model, [entry.sentence for entry in chunk], given)
        yield from (replace(e, sentence=s) for e, s in zip(chunk, labelled, strict=True))


def _windows(sentences: Sequence[Sentence]) -> Iterator[_Window]:
    for number, sentence in enumerate(sentences):
        length = len(sentence.tokens)
        stride = WINDOW if length <= WINDOW else WINDOW - 2 * CONTEXT
        for first in range(0, length, stride):
            start, owned = max(first - CONTEXT, 0), range(first, min(first + stride, length))
            yield _Window(number, start, sentence.tokens[start : owned.stop + CONTEXT], owned)


def _given(
    windows: list[_Window], sentences: Sequence[Sentence], given: Given
) -> Iterator[tuple[int, Predicate]]:
    for row, window in enumerate(windows):
        for predicate in sentences[window.sentence].predicates:
            if predicate.position in window.owned:
                roleset = predicate.roleset if given == "senses" else None
                yield row, Predicate(predicate.position, roleset, verbal=predicate.verbal)


def _find(model: CModel, batch: Encoded, windows: list[_Window]) -> Iterator[tuple[int, Predicate]]:
    kinds = model.kind_scores(batch).softmax(-1).cpu()
    confidences = 1 - kinds[..., Kind.NOT_A_PREDICATE]
    verbal = (kinds[..., Kind.VERBAL] > kinds[..., Kind.OTHER]).tolist()
    chosen = confidences > 0.5
    places = zip(chosen.nonzero().tolist(), confidences[chosen].tolist(), strict=True)
    for (row, column), confidence in places:
        position = windows[row].start + column
        if position in windows[row].owned:
            yield row, Predicate(position, None, [], verbal[row][column], round(confidence, 3))


def _complete(
    model: CModel, batch: Encoded, windows: list[_Window], predicates: list[tuple[int, Predicate]]
) -> None:
    """Give each predicate its arguments, and a roleset if it has none."""
    places = [(predicate.position - windows[row].start, row) for row, predicate in predicates]
    positions, rows = torch.tensor(places, device=batch.tokens.device).T
    if any(predicate.roleset is None for _, predicate in predicates):
        senses = model.sense_scores(batch, positions, rows).argmax(-1).tolist()
        for (_, predicate), sense in zip(predicates, senses, strict=True):
            predicate.roleset = predicate.roleset or model.vocabulary.rolesets[sense]

    confidences, roles = model.role_scores(batch, positions, rows).softmax(-1).max(-1)
    inside = torch.arange(roles.shape[1], device=roles.device) < batch.lengths[rows, None]
    chosen = (roles > 0) & inside
    for (number, column), role, confidence in zip(
        chosen.nonzero().tolist(), roles[chosen].tolist(), confidences[chosen].tolist(), strict=True
    ):
        row, predicate = predicates[number]
        name = model.vocabulary.roles[role - 1]
        predicate.arguments.append(
            Argument(windows[row].start + column, name, round(confidence, 3))
        )
