"""Streaming training batches from Parquet through Petastorm."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from xsrl_core import storage
from xsrl_core.models.examples import Example
from xsrl_train.petastorm_adapter import make_batch_reader


def epoch_batches(files: list[str], seed: int, first_step: int = 0) -> Iterator[list[Example]]:
    """One epoch's batches, in the order that `seed` gives them. A row group is a batch."""
    filesystem = storage.locate(files[0])[0]
    with make_batch_reader(
        [storage.locate(file)[1] for file in files],
        filesystem=filesystem,
        workers_count=1,  # reads ahead; a second thread would make the order a matter of chance
        shuffle_row_groups=True,
        seed=seed or 1,  # Petastorm takes 0 for "no seed"
    ) as groups:
        for group in islice(groups, first_step, None):
            rows = zip(*group, strict=True)
            yield [Example.from_row(**dict(zip(group._fields, row, strict=True))) for row in rows]


def share(batch: list[Example], rank: int, workers: int) -> list[Example]:
    """One worker's part of a batch, dealt back and forth so that all get about as much work.

    Every worker sees every batch, so all take the same steps, even one whose part is empty.
    """
    by_cost = sorted(batch, key=lambda example: -len(example.positions))
    turns = (rank, 2 * workers - 1 - rank)
    return [example for turn, example in enumerate(by_cost) if turn % (2 * workers) in turns]
