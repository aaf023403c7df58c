"""Scores as a table for a terminal."""

from __future__ import annotations

from typing import Any

from xsrl_core.scoring.measures import MEASURES


def render(scores: dict[str, Any]) -> str:
    def row(name: str, figures: dict[str, Any]) -> str:
        numbers = "".join(f"{figures[key]:10.2f}" for key in ("precision", "recall", "f1"))
        interval = "   {:.2f} to {:.2f}".format(*i) if (i := figures.get("f1_interval")) else ""
        return f"{name:24}{numbers}{figures['gold']:9}{interval}"

    return "\n".join(
        [
            f"{'':24}{'precision':>10}{'recall':>10}{'F1':>10}{'gold':>9}   95% interval",
            *(row(f"{name}, {kind}", scores[name][kind]) for name, kind in MEASURES),
            "",
            *(row(role, figures) for role, figures in scores["roles"].items()),
        ]
    )
