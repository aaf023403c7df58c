"""What training minimises."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from xsrl_core.models.examples import IGNORED, Example
from xsrl_core.models.model import Model, padded

SIDE_TASK = 0.5  # the weight of senses and syntax, beside predicates and roles


def summed_loss(model: Model, examples: Sequence[Example]) -> Tensor:
    """Its perceptrons' mistakes, and the cross-entropy of all else that the model predicts.

    It is a sum, so workers' shares add up.
    """
    batch, steps = model.encode([example.sentence for example in examples]), model.perceptrons

    def cross_entropy(scores: Tensor, rows: list[np.ndarray]) -> Tensor:
        expected, _ = padded(rows, model.device, IGNORED, width=scores.shape[-2])
        return torch.nn.functional.cross_entropy(
            scores.flatten(0, -2), expected.flatten(), ignore_index=IGNORED, reduction="sum"
        )

    loss = torch.zeros((), device=model.device)
    for step in steps.values():
        loss += step.loss(step.lesson(batch.attributes, examples))
    if "predicates" not in steps:
        loss += cross_entropy(model.kind_scores(batch), [e.kinds for e in examples])
    if batch.heads is not None and batch.relations is not None:
        loss += SIDE_TASK * cross_entropy(batch.heads, [e.heads for e in examples])
        loss += SIDE_TASK * cross_entropy(batch.relations, [e.relations for e in examples])
    places = [(int(p), row) for row, example in enumerate(examples) for p in example.positions]
    if places and "classification" not in steps:
        positions, sentences = torch.tensor(places, device=model.device).T
        senses = np.concatenate([example.senses for example in examples])
        if "senses" not in steps:
            chosen = model.sense_scores(batch, positions, sentences)
            loss += SIDE_TASK * cross_entropy(chosen, [senses])
        roles = model.role_scores(batch, positions, sentences, positions.new_tensor(senses))
        loss += cross_entropy(roles, [row for example in examples for row in example.roles])
    return loss
