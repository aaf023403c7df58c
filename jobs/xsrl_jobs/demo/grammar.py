"""What the demo's two small grammars share."""

from __future__ import annotations

import io
from collections.abc import Iterable

from xsrl_core.corpus import formats, layouts
from xsrl_core.corpus.records import Sentence

NOTICE = "Model-written and model-labelled, from the grammars in xsrl_jobs/demo."


def entries(text: str) -> list[list[str]]:
    return [entry.strip().split("/") for entry in text.split(",")]


def as_file(sentences: Iterable[Sentence], layout: layouts.Layout) -> bytes:
    file = io.BytesIO()
    file.write(f"# {NOTICE}\n".encode())
    formats.write(map(formats.Entry, sentences), file, layout)
    return file.getvalue()
