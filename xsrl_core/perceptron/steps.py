"""The four decisions of Björkelund, Hafdell and Nugues (2009), each by a perceptron of its own."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from xsrl_core.models.examples import IGNORED, Example, Kind
from xsrl_core.models.vocabulary import Vocabulary
from xsrl_core.perceptron.attributes import Attributes
from xsrl_core.perceptron.perceptron import Lesson, Perceptron
from xsrl_core.perceptron.templates import Step

NEVER = -1e4  # the score of a roleset that a lemma has not had


class Decision(Perceptron):
    """Its first feature is a bias, which no template needs to name."""

    has_none = False  # whether the first choice is "not at all"

    def __init__(self, templates: Sequence[str], vocabulary: Vocabulary, bits: int) -> None:
        super().__init__(bits)
        self.templates, self.vocabulary = ["", *templates], vocabulary

    @abstractmethod
    def lesson(self, words: Attributes, examples: Sequence[Example]) -> Lesson: ...


class Predicates(Decision):
    """Whether a word is a predicate, and of which kind."""

    has_none = True
    options = np.arange(len(Kind))[None]

    def scores(self, words: Attributes) -> Tensor:
        return self(words.features(self.templates, np.arange(words.nothing)), self.options)

    def lesson(self, words: Attributes, examples: Sequence[Example]) -> Lesson:
        kinds = np.concatenate([example.kinds for example in examples])
        known = np.flatnonzero(kinds != IGNORED)
        features = words.features(self.templates, known)
        return Lesson(features, self.options, kinds[known], np.ones(len(known)))


class Senses(Decision):
    """A predicate's roleset, among those of its lemma. No two lemmas share a feature."""

    def __init__(self, templates: Sequence[str], vocabulary: Vocabulary, bits: int) -> None:
        super().__init__(templates, vocabulary, bits)
        self.templates = [f"predicate.lemma+{template}" for template in self.templates]

    def scores(self, words: Attributes, positions: Tensor, sentences: Tensor) -> Tensor:
        """[predicates, rolesets]. They are all alike for a lemma that training did not show."""
        predicates = words.starts[sentences.cpu().numpy()] + positions.cpu().numpy()
        options = self._options(words, predicates)
        found = self(words.features(self.templates, predicates), options)
        scores = found.new_full((len(found), len(self.vocabulary.rolesets) + 1), NEVER)
        return scores.scatter(1, positions.new_tensor(options + 1), found)[:, 1:]

    def lesson(self, words: Attributes, examples: Sequence[Example]) -> Lesson:
        predicates, _, senses = _predicates(words, examples)
        options = self._options(words, predicates)
        cases, answers = (options == senses[:, None]).nonzero()
        features = words.features(self.templates, predicates[cases])
        return Lesson(features, options[cases], answers, np.ones(len(cases)))

    def _options(self, words: Attributes, predicates: np.ndarray) -> np.ndarray:
        rows = [self.vocabulary.senses_of.get(words.lemmas[word], []) for word in predicates]
        options = np.full((len(rows), max([1, *map(len, rows)])), -1)
        for target, row in zip(options, rows, strict=True):
            target[: len(row)] = row
        return options


class OfPairs(Decision):
    """A decision about a predicate and a word of its sentence."""

    options: np.ndarray

    @abstractmethod
    def answers(self, roles: np.ndarray) -> np.ndarray:
        """The right choice for each pair; negative where a pair has nothing to teach."""

    def scores(self, words: Attributes, *pairs: np.ndarray) -> Tensor:
        """`pairs` are predicates, words and rolesets."""
        return self(words.features(self.templates, *pairs), self.options)

    def lesson(self, words: Attributes, examples: Sequence[Example]) -> Lesson:
        predicates, sentences, senses = _predicates(words, examples)
        answers = self.answers(np.concatenate([example.roles.ravel() for example in examples]))
        weights = np.concatenate([example.weights.ravel() for example in examples]) / 100
        known = answers >= 0
        index, arguments = (column[known] for column in words.pairs(sentences))
        features = words.features(self.templates, predicates[index], arguments, senses[index])
        return Lesson(features, self.options, answers[known], weights[known])


class Identification(OfPairs):
    """Whether the word is an argument."""

    has_none = True
    options = np.arange(2)[None]

    def answers(self, roles: np.ndarray) -> np.ndarray:
        return np.sign(roles)


class Classification(OfPairs):
    """An argument's role."""

    def __init__(self, templates: Sequence[str], vocabulary: Vocabulary, bits: int) -> None:
        super().__init__(templates, vocabulary, bits)
        self.options = np.arange(len(vocabulary.roles))[None]

    def answers(self, roles: np.ndarray) -> np.ndarray:
        return roles - 1


DECISIONS: dict[Step, type[Decision]] = {
    "predicates": Predicates,
    "senses": Senses,
    "identification": Identification,
    "classification": Classification,
}


def _predicates(words: Attributes, examples: Sequence[Example]) -> list[np.ndarray]:
    """Each predicate's word, sentence and roleset."""
    sentences = np.arange(len(examples)).repeat([len(example.positions) for example in examples])
    positions = np.concatenate([example.positions for example in examples])
    senses = np.concatenate([example.senses for example in examples])
    return [words.starts[sentences] + positions, sentences, senses]
