"""The averaged perceptron (Collins 2002), in mini-batches, over one table of hashed weights."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

# A batch's mistakes are all made with the same weights, so their sum can throw a common feature far
# past where it belongs. With a much lower limit, rare features learn a projection's noise.
MAX_STEP = 32


class Lesson(NamedTuple):
    features: np.ndarray  # [cases, templates]
    options: np.ndarray  # [cases or 1, choices]: each choice's class; negative for no choice
    answers: np.ndarray  # [cases]: the right choice
    weights: np.ndarray  # [cases]: how far a mistake moves the perceptron


class Perceptron(nn.Module):
    def __init__(self, bits: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(1 << bits))

    def forward(self, features: np.ndarray, options: np.ndarray) -> Tensor:
        """[cases, choices]: the mean weight of a case's features."""
        hashes, classes = (torch.from_numpy(a).to(self.weight.device) for a in (features, options))
        # A feature's weights for its classes lie side by side.
        slots = (hashes[:, :, None] + classes[:, None]) & (len(self.weight) - 1)
        scores = self.weight.index_select(0, slots.flatten()).view(slots.shape).mean(1)
        return scores.masked_fill(classes < 0, -torch.inf)

    def loss(self, lesson: Lesson) -> Tensor:
        """Its gradient is the perceptron's update: each mistake's features, less the answer's."""
        with torch.no_grad():
            scores = self(lesson.features, lesson.options).cpu().numpy()
        cases, templates = np.arange(len(scores)), lesson.features.shape[1]
        scores[cases, lesson.answers] -= 1 / templates  # a tie is a mistake
        guesses = scores.argmax(1)
        wrong = np.flatnonzero(guesses != lesson.answers)
        choices = np.stack([guesses, lesson.answers], 1)[wrong]
        classes = np.take_along_axis(
            np.broadcast_to(lesson.options, scores.shape)[wrong], choices, 1
        )
        guessed, right = self(lesson.features[wrong], classes).T
        return (guessed - right) @ self.weight.new_tensor(templates * lesson.weights[wrong])


class Averaging(torch.optim.ASGD):
    """Steps against the gradient, and the mean of the weights after every step so far."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, lr=1, lambd=0, alpha=0, t0=-1)
        members = self.param_groups[0]["params"]
        self.register_step_pre_hook(lambda *_: nn.utils.clip_grad_value_(members, MAX_STEP))

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within it, the perceptrons have their mean weights."""
        latest = {weight: weight.data for weight in self.state}
        for weight, state in self.state.items():
            weight.data = state["ax"]
        try:
            yield
        finally:
            for weight, data in latest.items():
                weight.data = data
