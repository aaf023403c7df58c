"""The CoNLL family's layouts: which columns a file has, and how it tells them apart."""

from __future__ import annotations

import re
from dataclasses import dataclass

from xsrl_core import storage
from xsrl_core.errors import at_line


@dataclass(frozen=True)
class Layout:
    name: str
    columns: tuple[str, ...]  # without namespaces; FILLPRED flags a predicate, PRED is its roleset
    header: str | None = None  # CoNLL-U Plus names its columns in the file

    @property
    def has_role_columns(self) -> bool:
        """Whether a column for each predicate follows the named ones."""
        return "ARGHEADS" not in self.columns


def conllup_layout(names: list[str]) -> Layout:
    """The layout that a CoNLL-U Plus header declares, with role columns added if it has none."""
    bare = [name.rpartition(":")[2].upper() for name in names]
    missing = [name for name in ("PRED", "ARGHEADS") if name not in bare]
    header = " ".join(["# global.columns =", *names, *(f"UP:{name}" for name in missing)])
    return Layout("conllup", (*bare, *missing), header)


_UD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
UP1 = Layout("up1", (*_UD, "FILLPRED", "PRED"))
UP1_ENGLISH = Layout("up1-english", (*_UD, "DEPS", "MISC", "PRED"))
CONLLUP = conllup_layout([*_UD, "DEPS", "MISC", "UP:PRED", "UP:ARGHEADS", "UP:ARGSPANS"])
CONLL09 = Layout(
    "conll09",
    (
        *("ID", "FORM", "LEMMA", "PLEMMA", "UPOS", "PUPOS", "FEATS", "PFEATS"),
        *("HEAD", "PHEAD", "DEPREL", "PDEPREL", "FILLPRED", "PRED"),
    ),
)
LAYOUTS = {layout.name: layout for layout in (CONLL09, UP1, UP1_ENGLISH, CONLLUP)}

HEADER = re.compile(r"#\s*global\.columns\s*=(.*)", re.IGNORECASE)


def detect(path: str) -> Layout:
    """Read up to the first row that only one layout allows. CoNLL-U is the English layout."""
    width, uses_eleventh = 0, False
    for number, line in enumerate(storage.lines(path), 1):
        if header := HEADER.match(line):
            layout = conllup_layout(header[1].split())
            if layout.columns[0] != "ID":
                raise at_line(path, number, "the first column should be ID.")
            return layout
        if line.startswith("#") or not line.strip():
            continue
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        width = max(width, len(cells))
        ninth, tenth, eleventh, _, thirteenth = (cells + ["_"] * 13)[8:13]
        if ninth.upper() == "Y":
            return UP1
        if thirteenth.upper() == "Y" or ninth.isdigit():
            return CONLL09
        if ":" in ninth or "=" in tenth or "." in eleventh:
            return UP1_ENGLISH
        uses_eleventh |= eleventh != "_"
    if uses_eleventh:  # for rolesets with no dot
        return UP1_ENGLISH
    # No predicate anywhere, so every layout reads alike; the width says which one to write back.
    return UP1 if width <= 10 else UP1_ENGLISH if width <= 12 else CONLL09
