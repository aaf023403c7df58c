"""What training minimises."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from xsrl_core.models.cmodel import CModel
from xsrl_core.models.examples import IGNORED, Example


def summed_loss(model: CModel, examples: Sequence[Example]) -> Tensor:
    """Cross-entropy of kinds, senses and roles. It is a sum, so workers' shares add up."""
    batch = model.encode([example.tokens for example in examples])
    time, device = len(batch.tokens), batch.tokens.device

    def cross_entropy(scores: Tensor, labels: np.ndarray) -> Tensor:
        expected = torch.from_numpy(labels).to(device, torch.long).flatten()
        return torch.nn.functional.cross_entropy(
            scores.flatten(0, -2), expected, ignore_index=IGNORED, reduction="sum"
        )

    def padded(rows: list[np.ndarray]) -> np.ndarray:
        matrix = np.full((len(rows), time), IGNORED)
        for target, row in zip(matrix, rows, strict=True):
            target[: len(row)] = row
        return matrix

    loss = cross_entropy(model.kind_scores(batch), padded([e.kinds for e in examples]))
    places = [(int(p), row) for row, example in enumerate(examples) for p in example.positions]
    if places:
        positions, sentences = torch.tensor(places, device=device).T
        senses = np.concatenate([example.senses for example in examples])
        roles = padded([row for example in examples for row in example.roles])
        loss = loss + cross_entropy(model.sense_scores(batch, positions, sentences), senses)
        loss = loss + cross_entropy(model.role_scores(batch, positions, sentences), roles)
    return loss
