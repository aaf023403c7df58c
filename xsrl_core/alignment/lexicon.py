"""Counts as translation probabilities, in a hash table that compiled code can read."""

from __future__ import annotations

from typing import NamedTuple

import numba
import numpy as np

from xsrl_core.alignment.bitext import ANY, COGNATE_BITS, NULL
from xsrl_core.alignment.counts import ONE, Counts
from xsrl_core.alignment.hmm import f32, kernel

u64 = np.uint64

# t(f | e) = (count(e, f) + SMOOTHING) / (count(e) + SMOOTHING * VOCABULARY)
SMOOTHING = f32(3e-4)
VOCABULARY = f32(30_000)
NULL_PRIOR = 0.1
# Likely cognates count as seen together once more; before any counting, as six times as likely.
COGNATE_BONUS, FIRST_COGNATE_BONUS = f32(1), f32(5) * SMOOTHING
# Small counts shrink to c * c / (c + DISCOUNT), or a rare word would collect every link near it.
DISCOUNT = 0.3


class Lexicon(NamedTuple):
    """Besides word pairs it has each word's total, under ANY, and its null weight, under NULL."""

    keys: np.ndarray  # 0 marks a free slot, whose value is 0
    values: np.ndarray
    cognate_bonus: np.float32
    least_null: np.float32


def estimate(table: Counts) -> Lexicon:
    sources, targets = table.keys >> 32, table.keys & 0xFFFFFFFF
    is_pair = (sources != NULL) & (targets != NULL)
    pairs = table.counts[is_pair] / ONE
    entries = [(table.keys[is_pair], pairs * pairs / (pairs + DISCOUNT))]
    for keys in (sources << 32 | ANY, u64(ANY << 32) | targets):
        totals = Counts.tally(keys[is_pair], table.counts[is_pair])
        entries.append((totals.keys, totals.counts / ONE))
    for is_null in (sources == NULL, targets == NULL):
        nulls = table.counts[is_null] / ONE
        entries.append((table.keys[is_null], NULL_PRIOR * nulls / max(nulls.sum(), 1)))

    keys, values = map(np.concatenate, zip(*entries, strict=True))
    # Most lookups miss, and a miss is quickest in a sparse table.
    size = 1 << (3 * len(keys)).bit_length()
    slots = np.zeros(size, u64), np.zeros(size, f32)
    _fill(*slots, keys, values.astype(f32))
    if not len(keys):
        return Lexicon(*slots, FIRST_COGNATE_BONUS, f32(NULL_PRIOR / VOCABULARY))
    unaligned = table.counts[~is_pair].sum() / ONE
    return Lexicon(*slots, COGNATE_BONUS, f32(NULL_PRIOR / max(unaligned, VOCABULARY)))


@numba.njit(inline="always")
def pair_key(source: int, target: int) -> np.uint64:
    return (u64(source) << u64(32)) | u64(target)


@numba.njit(inline="always")
def _slot(keys: np.ndarray, key: np.uint64) -> np.uint64:
    mask = u64(len(keys) - 1)
    slot = ((key * u64(0x9E3779B97F4A7C15)) >> u64(32)) & mask
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + u64(1)) & mask
    return slot


@kernel
def _fill(slot_keys: np.ndarray, slots: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for n in range(len(keys)):
        slot = _slot(slot_keys, keys[n])
        slot_keys[slot], slots[slot] = keys[n], values[n]


@kernel
def emissions(
    lexicon: Lexicon, source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """t(source[i] | target[j]) as [i, j] and t(source[i] | null); then the same for the target."""
    keys, values, bonus, least_null = lexicon
    n, m = len(source), len(target)
    of_source, source_null = np.empty((n, m), f32), np.empty(n, f32)
    of_target, target_null = np.empty((m, n), f32), np.empty(m, f32)
    per_target = np.empty(m, f32)
    for j in range(m):
        total = values[_slot(keys, pair_key(ANY, target[j]))]
        per_target[j] = f32(1) / (total + SMOOTHING * VOCABULARY)
        target_null[j] = values[_slot(keys, pair_key(NULL, target[j]))] + least_null
    for i in range(n):
        total = values[_slot(keys, pair_key(source[i], ANY))]
        per_source = f32(1) / (total + SMOOTHING * VOCABULARY)
        source_null[i] = values[_slot(keys, pair_key(source[i], NULL))] + least_null
        for j in range(m):
            count = values[_slot(keys, pair_key(source[i], target[j]))] + SMOOTHING
            if (source[i] ^ target[j]) & ((1 << COGNATE_BITS) - 1) == 0:
                count += bonus
            of_source[i, j], of_target[j, i] = count * per_target[j], count * per_source
    return of_source, source_null, of_target, target_null
