"""A recipe's wall time and peak memory in a new folder, and the time that a second run takes.

python benchmarks/recipe.py benchmarks/recipes/de.toml --out runs/de
"""

from __future__ import annotations

import contextlib
import sys
import time
from pathlib import Path

import psutil


def measure(arguments: list[str]) -> tuple[float, float]:
    """Seconds, and the peak GB that all of the run's processes held together (summed RSS)."""
    started, peak = time.monotonic(), 0
    run = psutil.Popen([Path(sys.executable).with_name("xsrl"), "run", *arguments])
    while run.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(recursive=True)]))
        time.sleep(0.5)
    if run.returncode:
        sys.exit(run.returncode)
    return time.monotonic() - started, peak / 1e9


if __name__ == "__main__":
    for name in ("first", "second"):
        print("{} run: {:.0f} s, peak memory {:.2f} GB".format(name, *measure(sys.argv[1:])))
