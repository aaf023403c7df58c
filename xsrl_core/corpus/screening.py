"""Which sentence pairs are worth aligning."""

from __future__ import annotations

from xsrl_core.settings import Ingest

# Very short sentences differ by a large ratio with no fault in them.
LENGTH_SLACK = 2


def unalignable(english: list[str], translation: list[str], max_tokens: int) -> str | None:
    """Why a pair can have no links at all, or None."""
    if not english or not translation:
        return "empty"
    return "too_long" if max(len(english), len(translation)) > max_tokens else None


def unusable(english: list[str], translation: list[str], settings: Ingest) -> str | None:
    """Why a pair should not be projected over, or None."""
    if reason := unalignable(english, translation, settings.max_tokens):
        return reason
    shorter, longer = sorted((len(english), len(translation)))
    if longer > settings.max_length_ratio * shorter + LENGTH_SLACK:
        return "length_mismatch"
    return "untranslated" if "".join(english) == "".join(translation) else None
