"""Predicates, rolesets, syntax and roles, all from one vector for each word."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from xsrl_core.corpus.records import Sentence
from xsrl_core.models.examples import Kind
from xsrl_core.models.model import Encoded, Model
from xsrl_core.models.vocabulary import Vocabulary

FARTHEST = 24  # words further apart than this are all equally far
SENSE_SIZE = 64
SENSE_DROPOUT = 0.25  # roles must not lean on a roleset that may be wrong or unknown


@dataclass
class States(Encoded):
    words: Tensor  # [sentences, time, size]
    as_argument: Tensor  # [sentences, time, 2 * hidden]


class OnePassModel(Model):
    """A sentence is read once, however many predicates it has. A subclass says how."""

    def __init__(self, vocabulary: Vocabulary, size: int, hidden: int) -> None:
        super().__init__(vocabulary)
        rolesets = len(vocabulary.rolesets)
        self.kinds = nn.Linear(size, len(Kind))
        self.parser = Parser(size, hidden, len(vocabulary.relations))
        self.sense_query = nn.Linear(size, SENSE_SIZE)
        self.senses = nn.Linear(SENSE_SIZE, rolesets)

        self.as_predicate = nn.Linear(size, 2 * hidden)
        self.as_argument = nn.Linear(size, 2 * hidden)
        self.as_roleset = nn.Embedding(rolesets + 1, hidden)  # row 0 is an unknown one
        self.distance = nn.Embedding(2 * FARTHEST + 1, hidden)
        self.kinship = nn.Linear(4, hidden, bias=False)
        self.roles = nn.Linear(hidden, len(vocabulary.roles) + 1)
        nn.init.zeros_(self.as_roleset.weight)
        nn.init.zeros_(self.distance.weight)
        nn.init.normal_(self.kinship.weight)
        nn.init.constant_(self.roles.bias[1:], -5)  # most words have no role

    @abstractmethod
    def read(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """[sentences, time, size]"""

    def encode(self, sentences: Sequence[Sentence]) -> States:
        words = self.read([sentence.tokens for sentence in sentences])
        lengths = torch.tensor([len(s.tokens) for s in sentences], device=words.device)
        batch = States(words, self.as_argument(words), lengths=lengths)
        if self.vocabulary.relations:
            batch.heads, batch.relations = self.parser(words, lengths)
        return batch

    def kind_scores(self, batch: States) -> Tensor:
        return self.kinds(batch.words)

    def sense_scores(self, batch: States, positions: Tensor, sentences: Tensor) -> Tensor:
        return self.senses(self.sense_query(batch.words[sentences, positions]))

    def role_scores(
        self, batch: States, positions: Tensor, sentences: Tensor, senses: Tensor
    ) -> Tensor:
        """W GELU(p + a + p' * a' + roleset + distance + kinship), for predicate p and word a."""
        rolesets = (senses + 1).clamp(min=0)
        if self.training:
            rolesets = rolesets * (torch.rand(len(senses), device=senses.device) > SENSE_DROPOUT)
        predicate, gate = self.as_predicate(batch.words[sentences, positions]).chunk(2, -1)
        argument, gated = batch.as_argument.index_select(0, sentences).chunk(2, -1)
        pairs = torch.addcmul(argument, gate[:, None], gated)
        pairs += (predicate + self.as_roleset(rolesets))[:, None]
        pairs += self.distance(_distances(positions, pairs.shape[1]))
        if batch.heads is not None:
            pairs += self.kinship(_kinship(batch.heads.detach(), positions, sentences))
        return self.roles(nn.functional.gelu(pairs))


class Parser(nn.Module):
    """Each word's head, by a dot product and a bias for distance, and its relation."""

    def __init__(self, size: int, hidden: int, relations: int) -> None:
        super().__init__()
        self.sides = nn.Sequential(nn.Linear(size, hidden), nn.GELU())
        self.as_dependent = nn.Linear(hidden, hidden // 2)
        self.as_head = nn.Linear(hidden, hidden // 2)
        self.relations = nn.Linear(hidden, max(relations, 1))
        self.distance = nn.Parameter(-torch.arange(-FARTHEST, FARTHEST + 1).abs().log1p())

    def forward(self, words: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        states, time = self.sides(words), torch.arange(words.shape[1], device=words.device)
        heads = self.as_dependent(states) @ self.as_head(states).transpose(1, 2)
        heads = heads + self.distance[_distances(time, len(time))]
        is_padding = (time >= lengths[:, None])[:, None]
        return heads.masked_fill(is_padding, -torch.inf), self.relations(states)


def _distances(positions: Tensor, time: int) -> Tensor:
    """[positions, time], counted from 0 for the farthest to the left."""
    offsets = torch.arange(time, device=positions.device) - positions[:, None]
    return offsets.clamp(-FARTHEST, FARTHEST) + FARTHEST


def _kinship(head_scores: Tensor, positions: Tensor, sentences: Tensor) -> Tensor:
    """[predicates, time, 4]: the chance of being its child, head, sibling and grandchild."""
    heads = head_scores.softmax(-1)
    heads.diagonal(dim1=1, dim2=2).zero_()  # the root has no head
    children = heads.transpose(1, 2)
    kin = children, heads, heads @ children, children @ children
    return torch.stack([relation[sentences, positions] for relation in kin], -1)
