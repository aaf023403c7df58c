"""Progress on standard error: sentences on a terminal, and JSON Lines anywhere else."""

from __future__ import annotations

import json
import sys
from datetime import UTC, datetime
from typing import Any, Literal


def say(message: str, level: Literal["info", "warning", "error"] = "info", **fields: Any) -> None:
    if not sys.stderr.isatty():
        time = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"time": time, "level": level, "message": message.strip(), **fields}
        message = json.dumps(record, ensure_ascii=False)
    sys.stderr.write(f"{message}\n")  # in one piece, since workers share the stream
    sys.stderr.flush()
