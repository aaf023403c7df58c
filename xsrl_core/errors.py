"""The one error that users see as a message, not as a traceback."""

from __future__ import annotations


class InputError(Exception):
    """Bad input, settings or set-up. The message gives the place, the cause and the fix."""


def at_line(path: str, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def truncated(path: str) -> InputError:
    return InputError(f"{path}: cannot be read whole, as it is truncated. Fetch or copy it again.")
