"""Cutting a stream into batches, and a long sequence into windows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(
    items: Iterable[T], size: int, weight: Callable[[T], int] = lambda item: 1
) -> Iterator[list[T]]:
    """Runs of items, each closed as soon as its weights add up to `size`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += weight(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def windows(length: int, size: int) -> Iterator[tuple[range, range]]:
    """Overlapping stretches of at most `size`, each with the part that it answers for.

    Those parts cover the sequence once, and have a quarter of `size` as context on either side.
    """
    context = size // 4
    stride = size if length <= size else size - 2 * context
    for first in range(0, length, stride):
        owned = range(first, min(first + stride, length))
        yield range(max(first - context, 0), min(owned.stop + context, length)), owned
