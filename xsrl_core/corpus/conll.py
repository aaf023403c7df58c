"""Reading and writing the CoNLL family, keeping the rows and comments that xsrl has no use for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from xsrl_core import storage
from xsrl_core.corpus.layouts import CONLL09, HEADER, UP1_ENGLISH, Layout
from xsrl_core.corpus.records import Argument, Predicate, Sentence, long_role, short_role
from xsrl_core.errors import at_line

Row = dict[str, str]
BARE_CR = "rows end in a bare CR. End lines with LF or CRLF."

_TOKEN_FIELDS = {
    "LEMMA": "lemmas",
    "UPOS": "tags",
    "XPOS": "fine_tags",
    "FEATS": "features",
    "DEPREL": "relations",
}
_COMMENT_FIELDS = {"sent_id": "id", "newdoc id": "document_id", "text": "text"}
_UNKNOWN_FIELDS = ("unknown_roles", "unknown_predicates")
_COMMENT = re.compile(
    r"#\s*(sent_id|newdoc id|text(?=\s*=)|propbank|unknown_roles|unknown_predicates)\b\s*=?(.*)"
)
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]+)?")
_LISTED_ARGUMENT = re.compile(r"([^:]+):([0-9]{1,9})(?:-([0-9]{1,9}))?")


@dataclass
class Sheet:
    """A sentence as its file has it: multiword tokens, empty nodes, comments and all."""

    comments: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)

    @property
    def words(self) -> list[Row]:
        return [row for row in self.rows if row["ID"].isdigit()]

    def comment(self, key: str) -> str | None:
        pairs = (comment[1:].partition("=") for comment in self.comments)
        return next((value.strip() for name, _, value in pairs if name.strip() == key), None)

    def surface(self) -> list[str]:
        """The tokens as written, with contractions whole."""
        forms, covered = [], 0
        for row in self.rows:
            first, _, last = row["ID"].partition("-")
            if first.isdigit() and int(first) > covered:
                forms.append(row["FORM"])
                covered = int(last or first)
        return forms


def read(path: str, layout: Layout) -> Iterator[tuple[Sentence, Sheet]]:
    for sheet, role_cells in sheets(path, layout):
        yield as_sentence(path, layout, sheet, role_cells), sheet


def sheets(path: str, layout: Layout) -> Iterator[tuple[Sheet, list[list[str]]]]:
    """Each sentence's rows, and its words' cells beyond the named columns."""
    sheet = Sheet()
    role_cells: list[list[str]] = []
    numbered = enumerate(storage.lines(path), 1)
    for blank, block in groupby(numbered, key=lambda item: not item[1].strip()):
        for number, line in () if blank else block:
            if "\r" in line and re.search(r"\r[0-9]+\t", line):
                raise at_line(path, number, BARE_CR)
            if line.startswith("#"):
                if not HEADER.match(line):
                    sheet.comments.append(line)
                continue
            cells = [cell.strip() or "_" for cell in line.rstrip().split("\t")]
            if len(cells) < 2 or not _ID.fullmatch(cells[0]):
                raise at_line(
                    path, number, f"expected a token's number, a tab and its form: {line[:40]!r}."
                )
            sheet.rows.append(dict(zip(layout.columns, cells, strict=False)))
            if sheet.rows[-1].get("FILLPRED", "_").upper() not in ("Y", "_"):
                raise at_line(
                    path, number, f"the {layout.name} layout wants Y or _ in its predicate column."
                )
            if cells[0].isdigit():
                role_cells.append(cells[len(layout.columns) :])
                sheet.word_lines.append(number)
                if int(cells[0]) != len(role_cells):
                    raise at_line(
                        path,
                        number,
                        f"token {cells[0]} stands where {len(role_cells)} should. Number tokens "
                        "from 1, with a blank line between sentences and none inside them.",
                    )
        if role_cells:
            yield sheet, role_cells
            sheet, role_cells = Sheet(), []


def as_sentence(path: str, layout: Layout, sheet: Sheet, role_cells: list[list[str]]) -> Sentence:
    words = sheet.words
    sentence = Sentence([word["FORM"] for word in words], route="imported")
    for column, name in _TOKEN_FIELDS.items():
        values = _column(words, column)
        if set(values) != {"_"}:
            setattr(sentence, name, values)
    positions = {str(number): number - 1 for number in range(len(words) + 1)}
    heads = [positions.get(head) for head in _column(words, "HEAD")]
    if set(heads) != {None}:
        sentence.heads = heads
    _read_comments(sentence, sheet.comments)

    for position, word in enumerate(words):
        if any(word.get(column, "_") != "_" for column in ("FILLPRED", "PRED", "ARGHEADS")):
            roleset = None if word.get("PRED", "_") in ("_", "Y") else word["PRED"]
            verbal = sentence.is_verbal(position)
            sentence.predicates.append(Predicate(position, roleset, verbal=verbal))
    if layout.has_role_columns:
        _read_role_columns(path, sentence, sheet, role_cells)
    else:
        for predicate in sentence.predicates:
            line = sheet.word_lines[predicate.position]
            predicate.arguments = _listed(path, line, words[predicate.position], len(words))
    return sentence


def _column(words: list[Row], name: str) -> list[str]:
    """A column's values; CoNLL-2009's predicted twin stands in where the gold one is empty."""
    return [
        value if (value := word.get(name, "_")) != "_" else word.get(f"P{name}", "_")
        for word in words
    ]


def _read_comments(sentence: Sentence, comments: list[str]) -> None:
    positions = range(len(sentence.tokens))
    for match in filter(None, map(_COMMENT.match, comments)):
        key, value = match[1], match[2].strip()
        if key in _COMMENT_FIELDS:
            setattr(sentence, _COMMENT_FIELDS[key], value)
        elif key in _UNKNOWN_FIELDS:
            ids = set(value.split())
            setattr(sentence, key, [position for position in positions if str(position + 1) in ids])
        elif value == "no-up":
            sentence.unknown_roles, sentence.unknown_predicates = list(positions), list(positions)


def _read_role_columns(
    path: str, sentence: Sentence, sheet: Sheet, role_cells: list[list[str]]
) -> None:
    predicates = sentence.predicates
    width = max(map(len, role_cells))
    for position, (line, cells) in enumerate(zip(sheet.word_lines, role_cells, strict=True)):
        # No role columns at all is a file that waits to be labelled; too few is a damaged one.
        if (width and len(cells) < len(predicates)) or set(cells[len(predicates) :]) - {"_"}:
            raise at_line(
                path,
                line,
                f"{len(cells)} role columns, but the sentence has {len(predicates)} predicates. "
                "Give each predicate one column, with _ for no role.",
            )
        for predicate, cell in zip(predicates, cells, strict=False):
            for role in map(short_role, cell.split("|") if cell != "_" else ()):
                if (role, position) != ("V", predicate.position):
                    predicate.arguments.append(Argument(position, role))


def _listed(path: str, line: int, word: Row, length: int) -> list[Argument]:
    """CoNLL-U Plus lists a predicate's arguments on its own row: `A0:1|A1:5`, `A0:1-2|A1:4-5`."""

    def entries(column: str) -> Iterator[tuple[str, int, int]]:
        cell = word.get(column, "_")
        for entry in cell.split("|") if cell != "_" else ():
            match = _LISTED_ARGUMENT.fullmatch(entry)
            if not match or not 1 <= int(match[2]) <= int(match[3] or match[2]) <= length:
                raise at_line(
                    path, line, f"{entry!r} in {column} should be ROLE:TOKEN, from 1 to {length}."
                )
            yield short_role(match[1]), int(match[2]) - 1, int(match[3] or match[2])

    spans = list(entries("ARGSPANS"))
    arguments = [Argument(position, role) for role, position, _ in entries("ARGHEADS")]
    for argument in arguments:
        for role, start, end in spans:
            if role == argument.role and start <= argument.position < end:
                argument.start, argument.end = start, end
    return arguments


def render(sentence: Sentence, sheet: Sheet | None, layout: Layout) -> str:
    """A sentence's block, with the sentence's predicates in place of any that the sheet had."""
    sheet = sheet or _blank_sheet(sentence)
    predicates = sorted(sentence.predicates, key=lambda predicate: predicate.position)
    by_id = {str(predicate.position + 1): predicate for predicate in predicates}
    role_columns = [_role_column(p, layout) for p in predicates if layout.has_role_columns]
    lines = [] if layout is CONLL09 else _comments(sentence, sheet)
    for row in sheet.words if layout is CONLL09 else sheet.rows:
        cells = row | _predicate_cells(by_id.get(row["ID"]), layout)
        # Only CoNLL-2009's predicted columns have a twin that lacks the first letter.
        values = [cells.get(name, cells.get(name[1:], "_")) for name in layout.columns]
        values += [column.get(row["ID"], "_") for column in role_columns]
        lines.append("\t".join(values))
    return "\n".join(lines) + "\n\n"


def _blank_sheet(sentence: Sentence) -> Sheet:
    sheet = Sheet(rows=[{"ID": str(i), "FORM": form} for i, form in enumerate(sentence.tokens, 1)])
    columns = {column: getattr(sentence, name) for column, name in _TOKEN_FIELDS.items()}
    columns["HEAD"] = ["_" if head is None else str(head + 1) for head in sentence.heads or ()]
    for column, values in columns.items():
        for row, value in zip(sheet.rows, values or (), strict=False):
            row[column] = value
    for key, name in _COMMENT_FIELDS.items():
        if value := getattr(sentence, name):
            sheet.comments.append(f"# {key} = {' '.join(value.split())}")
    return sheet


def _comments(sentence: Sentence, sheet: Sheet) -> list[str]:
    """The sheet's comments, with those on what is unknown brought up to date."""

    def is_stale(comment: str) -> bool:
        match = _COMMENT.match(comment)
        return bool(match and (match[1] in _UNKNOWN_FIELDS or match[2].strip() == "no-up"))

    comments = [comment for comment in sheet.comments if not is_stale(comment)]
    if not sentence.is_annotated:
        return ["# propbank = no-up", *comments]
    for name in _UNKNOWN_FIELDS:
        if positions := getattr(sentence, name):
            comments.append(f"# {name} = {' '.join(str(position + 1) for position in positions)}")
    return comments


def _predicate_cells(predicate: Predicate | None, layout: Layout) -> Row:
    if predicate is None:
        return dict.fromkeys(("FILLPRED", "PRED", "ARGHEADS", "ARGSPANS"), "_")
    heads = [f"{a.role}:{a.position + 1}" for a in predicate.arguments]
    spans = [f"{a.role}:{a.start + 1}-{a.end}" for a in predicate.arguments if a.start is not None]
    return {
        "FILLPRED": "Y",
        "PRED": predicate.roleset or ("_" if "FILLPRED" in layout.columns else "Y"),
        "ARGHEADS": "|".join(heads) or "_",
        "ARGSPANS": "|".join(spans) or "_",
    }


def _role_column(predicate: Predicate, layout: Layout) -> Row:
    """A predicate's column, by token ID. Only the English layout marks the predicate in it."""
    english = layout is UP1_ENGLISH
    column: Row = {}
    for argument in predicate.arguments if english else predicate.true_arguments:
        key, role = str(argument.position + 1), argument.role
        role = long_role(role) if english else role
        column[key] = f"{column[key]}|{role}" if key in column else role
    if english:
        column.setdefault(str(predicate.position + 1), "V")
    return column
