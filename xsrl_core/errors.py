"""The errors that users see as a message, not as a traceback."""

from __future__ import annotations

RESUME = "Run the same command again to resume."


class InputError(Exception):
    """Bad input, settings or set-up. The message gives the place, the cause and the fix."""

    status = 2


class RunError(Exception):
    """A process, a disk or a model fell short, through no fault of the input."""

    status = 1


# Executors and workers report theirs by name.
BY_NAME: dict[str, type[Exception]] = {"InputError": InputError, "RunError": RunError}


def at_line(path: str, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def truncated(path: str) -> InputError:
    return InputError(f"{path}: cannot be read whole, as it is truncated. Fetch or copy it again.")
