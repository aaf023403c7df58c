"""CModel, the character model of Aminian, Rasooli and Diab (2019), section 3.1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from xsrl_core.models.bilstm import BiLSTM, CharacterBiLSTM
from xsrl_core.models.examples import Kind
from xsrl_core.models.model import Encoded, Model, padded
from xsrl_core.models.vocabulary import UNKNOWN, Vocabulary
from xsrl_core.settings import Network
from xsrl_core.text import normalize

# A longer token is read by its two ends, where its stem and its inflection are.
MAX_CHARACTERS = 20


@dataclass
class Inputs(Encoded):
    tokens: Tensor  # [time, sentences, size]: random, fixed and character vectors
    types: Tensor  # [time, sentences]: each token's row in `characters`
    characters: Tensor  # [types, longest]
    character_counts: Tensor  # [types]


class CModel(Model):
    """Roles, senses and predicates, each by its own BiLSTM over the same word inputs."""

    vectors: Tensor

    def __init__(self, settings: Network, vocabulary: Vocabulary, vector_size: int) -> None:
        super().__init__(vocabulary)
        self.settings = settings
        s, roles = settings, len(vocabulary.roles) + 1

        def character_bilstm(hidden: int, layers: int) -> CharacterBiLSTM:
            return CharacterBiLSTM(len(vocabulary.characters) + 1, s.character_size, hidden, layers)

        self.words = nn.Embedding(len(vocabulary.words) + 1, s.word_size)
        nn.init.normal_(self.words.weight, std=0.1)
        self.register_buffer("vectors", torch.zeros(len(vocabulary.vector_words) + 1, vector_size))
        self.spelling = character_bilstm(s.character_hidden, s.character_layers)
        token_size = s.word_size + vector_size + 2 * s.character_hidden

        self.input_lemma = character_bilstm(s.lemma_hidden, s.lemma_layers)
        self.encoder = BiLSTM(token_size + 2 * s.lemma_hidden + 1, s.hidden, s.layers, s.dropout)
        self.decoder_lemma = character_bilstm(s.decoder_lemma_hidden, s.lemma_layers)
        self.roles = nn.Parameter(torch.randn(roles, s.role_size))
        # U [u; v] is U_lemma u + U_role v, which spares a product for every pair of the two.
        self.u_lemma = nn.Linear(2 * s.decoder_lemma_hidden, 4 * s.hidden, bias=False)
        self.u_role = nn.Linear(s.role_size, 4 * s.hidden, bias=False)

        self.sense_encoder = BiLSTM(token_size, s.sentence_hidden, s.sentence_layers, s.dropout)
        self.sense_output = nn.Linear(2 * s.sentence_hidden, len(vocabulary.rolesets))
        self.identifier = BiLSTM(token_size, s.sentence_hidden, s.sentence_layers, s.dropout)
        self.identifier_output = nn.Linear(2 * s.sentence_hidden, len(Kind))

    def encode(self, sentences: Sequence[Sequence[str]]) -> Inputs:
        """Each token as [x_re; x_pe; x_char], computed once for each distinct spelling."""
        index: dict[str, int] = {}
        types, lengths = padded(
            [[index.setdefault(normalize.spelling(t), len(index)) for t in s] for s in sentences],
            self.device,
        )
        known, half = self.vocabulary, MAX_CHARACTERS // 2
        ends = (t if len(t) <= MAX_CHARACTERS else t[:half] + t[-half:] for t in index)
        characters, counts = padded(
            [[known.character_ids.get(c, UNKNOWN) for c in token] or [UNKNOWN] for token in ends],
            self.device,
        )
        types = types.T

        def ids(table: dict[str, int]) -> Tensor:
            found = types.new_tensor([table.get(token.lower(), UNKNOWN) for token in index])[types]
            if self.training:  # the model must learn to do without a word that it does not know
                dropped = torch.rand(found.shape, device=found.device) < self.settings.word_dropout
                found = found.masked_fill(dropped, UNKNOWN)
            return found

        inputs = [
            self.words(ids(known.word_ids)),
            nn.functional.embedding(ids(known.vector_ids), self.vectors),
            nn.functional.embedding(types, self.spelling(characters, counts)),
        ]
        return Inputs(torch.cat(inputs, -1), types, characters, counts, lengths=lengths)

    def kind_scores(self, batch: Inputs) -> Tensor:
        return self.identifier_output(self.identifier(batch.tokens, batch.lengths)).transpose(0, 1)

    def sense_scores(self, batch: Inputs, positions: Tensor, sentences: Tensor) -> Tensor:
        states = self.sense_encoder(batch.tokens, batch.lengths)
        return self.sense_output(states[positions, sentences])

    def role_scores(
        self, batch: Inputs, positions: Tensor, sentences: Tensor, senses: Tensor
    ) -> Tensor:
        """W_r [h_p; h_i], where W_r = ReLU(U [u_lemma; v_r]). The sense plays no part."""
        each = torch.arange(len(positions), device=positions.device)
        forms = batch.types[positions, sentences]
        spelt = batch.characters[forms], batch.character_counts[forms]

        lemmas = nn.functional.pad(self.input_lemma(*spelt), (0, 1), value=1)  # 1 is the flag
        lemma_inputs = lemmas.new_zeros(len(batch.tokens), *lemmas.shape)
        lemma_inputs[positions, each] = lemmas
        inputs = torch.cat([batch.tokens.index_select(1, sentences), lemma_inputs], -1)
        states = self.encoder(inputs, batch.lengths[sentences]).transpose(0, 1)

        weights = self.u_lemma(self.decoder_lemma(*spelt))[:, None] + self.u_role(self.roles)
        for_predicate, for_argument = weights.relu().transpose(1, 2).chunk(2, 1)
        return states[each, positions][:, None] @ for_predicate + states @ for_argument
