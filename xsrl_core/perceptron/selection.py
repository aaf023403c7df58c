"""Choosing feature templates greedily, as Johansson and Nugues (2008) do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice

import numpy as np
import torch

from xsrl_core.models.examples import Example
from xsrl_core.models.vocabulary import Vocabulary
from xsrl_core.perceptron.attributes import Attributes
from xsrl_core.perceptron.perceptron import Averaging, Lesson, Perceptron
from xsrl_core.perceptron.steps import DECISIONS
from xsrl_core.perceptron.templates import Step

# A trial is a small, short training.
BITS = 17
EPOCHS = 2
LEAST_STEPS = 50

Judge = Callable[[list[list[str]]], list[float]]  # scores many sets of templates, side by side


def select(candidates: Sequence[str], judge: Judge, least_gain: float) -> tuple[list[str], float]:
    """Add the best template while it gains enough. Then drop any that the rest can do without."""
    chosen: list[str] = []
    [score] = judge([chosen])
    while sets := [[*chosen, new] for new in candidates if new not in chosen]:
        best, better = _best(sets, judge)
        if better <= score + least_gain:
            break
        chosen, score = best, better
    while sets := [[kept for kept in chosen if kept != old] for old in chosen]:
        best, as_good = _best(sets, judge)
        if as_good < score:
            break
        chosen, score = best, as_good
    return chosen, score


def _best(sets: list[list[str]], judge: Judge) -> tuple[list[str], float]:
    return max(zip(sets, judge(sets), strict=True), key=lambda trial: trial[1])


@dataclass
class Trials:
    """One step's data. Every candidate's features are made once, and a trial takes some columns."""

    step: Step
    candidates: list[str]
    vocabulary: Vocabulary
    batches: list[list[Example]]
    dev: list[Example]

    @cached_property
    def _lessons(self) -> list[Lesson]:
        decision = DECISIONS[self.step](self.candidates, self.vocabulary, 0)
        return [
            decision.lesson(Attributes([example.sentence for example in batch]), batch)
            for batch in (*self.batches, self.dev)
        ]

    def score(self, templates: list[str]) -> float:
        """The step's F1 on the dev set, in per cent, where the steps before it are right."""
        columns = [0, *(self.candidates.index(template) + 1 for template in templates)]
        *lessons, dev = (own._replace(features=own.features[:, columns]) for own in self._lessons)
        perceptron = Perceptron(BITS)
        optimizer = Averaging(perceptron.parameters())
        for lesson in islice(cycle(lessons), max(EPOCHS * len(lessons), LEAST_STEPS)):
            optimizer.zero_grad()
            perceptron.loss(lesson).backward()
            optimizer.step()
        with optimizer.averaged(), torch.no_grad():
            guesses = perceptron(dev.features, dev.options).argmax(1).numpy()
        first = int(DECISIONS[self.step].has_none)
        right = np.sum((guesses == dev.answers) & (guesses >= first))
        return float(200 * right / max(np.sum(guesses >= first) + np.sum(dev.answers >= first), 1))
