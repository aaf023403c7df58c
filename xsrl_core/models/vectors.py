"""Fixed word vectors: from word2vec and fastText text files, and in our own storage."""

from __future__ import annotations

import json
from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from xsrl_core import storage
from xsrl_core.errors import InputError, at_line
from xsrl_core.text import normalize


@dataclass
class WordVectors:
    words: list[str]
    matrix: np.ndarray  # [words, size]

    @classmethod
    def read_text(cls, path: str, max_words: int) -> WordVectors:
        """The first `max_words` words. Such files list the commonest first, so that casing wins."""
        rows: dict[str, np.ndarray] = {}
        size = promised = seen = 0
        for number, line in enumerate(storage.lines(path), 1):
            # Only a space or a tab divides: fastText's words may hold other white space.
            cells = line.replace("\t", " ").strip(" ").split(" ")
            if not line.strip():
                continue
            if not size and len(cells) == 2 and all(map(str.isdecimal, cells)):
                promised, size = map(int, cells)
                continue
            size = size or max(len(cells) - 1, 1)
            try:
                vector = np.array(cells[1:], np.float32)
                if len(vector) != size or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise at_line(
                    path, number, f"expected a word and {size} numbers, as in a .vec file."
                ) from None
            seen += 1
            rows.setdefault(normalize.word(cells[0]), vector)
            if len(rows) == max_words:
                break
        else:
            if seen < max(promised, 1):
                raise InputError(f"{path}: ends after {seen} vectors. Download it again.")
        return cls(list(rows), np.stack(list(rows.values())))

    def standardized(self) -> np.ndarray:
        """Centred, and at one scale whatever tool made them."""
        centred = self.matrix - self.matrix.mean(0)
        return 0.5 * centred / np.maximum(centred.std(1, keepdims=True), 1e-6)

    def save(self, path: str) -> None:
        words = np.frombuffer(json.dumps(self.words).encode(), np.uint8)
        storage.write_bytes(path, safetensors.numpy.save({"words": words, "matrix": self.matrix}))

    @classmethod
    def load(cls, path: str) -> WordVectors:
        arrays = safetensors.numpy.load(storage.read_bytes(path))
        return cls(json.loads(arrays["words"].tobytes()), arrays["matrix"])
