"""Cutting words into the pieces that a pretrained encoder reads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

import safetensors.numpy
from tokenizers import Tokenizer

from xsrl_core import storage
from xsrl_core.models.description import Description
from xsrl_core.text import normalize

# A longer word, such as an address or a run of symbols, is read by its two ends.
MAX_PIECES = 8
MAX_CHARACTERS = 100
TENSOR = "tokenizer"  # under which a model's weights file holds the definition


class Subwords:
    def __init__(self, definition: str) -> None:
        """`definition` is the text of a `tokenizer.json`."""
        self.definition = definition
        self.tokenizer = Tokenizer.from_str(definition)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.of_word = lru_cache(maxsize=1 << 18)(self._of_word)

    @classmethod
    def of_model(cls, folder: str) -> Subwords:
        """A saved encoder model's, without loading its network."""
        path = storage.join(folder, Description.read(folder).weights_file)
        return cls(safetensors.numpy.load(storage.read_bytes(path))[TENSOR].tobytes().decode())

    @cached_property
    def brackets(self) -> tuple[list[int], list[int]]:
        """The pieces that open and close a sequence."""
        whole = self.tokenizer.encode("a")
        inside = [n for n, special in enumerate(whole.special_tokens_mask) if not special]
        return whole.ids[: inside[0]], whole.ids[inside[-1] + 1 :]

    def count(self, tokens: Sequence[str]) -> int:
        return sum(len(self.of_word(token)) for token in tokens)

    def _of_word(self, token: str) -> list[int]:
        """At least one piece, even for a token that the tokeniser makes nothing of."""
        word = normalize.spelling(token)[:MAX_CHARACTERS]
        pieces = self._cut(word)
        # In running text no space stands before punctuation or Chinese, so none is read there.
        follows_space = word[:1].isdigit() or word[:1].lower() != word[:1].upper()
        if (
            pieces[1:]
            and not follows_space
            and not self.tokenizer.decode(pieces[:1], False).strip()
        ):
            pieces = pieces[1:]
        if len(pieces) > MAX_PIECES:
            pieces = pieces[: MAX_PIECES // 2] + pieces[-MAX_PIECES // 2 :]
        return pieces or self._cut("?")

    def _cut(self, word: str) -> list[int]:
        return self.tokenizer.encode([word], is_pretokenized=True, add_special_tokens=False).ids
