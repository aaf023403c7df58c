"""The words that common inline templates give. Any other template leaves a hole."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable
from importlib import resources

from xsrl_core import languages

# Marks in the cleaned text, which XML cannot hold: something unknown stood here; a block did.
HOLE, BLOCK = "\x01", "\x02"

_TABLE = tomllib.loads(resources.files(__package__).joinpath("templates.toml").read_text("utf-8"))
_SILENT = frozenset(_TABLE["silent"])
_PATTERNS = {name: pattern for pattern, names in _TABLE["words"].items() for name in names}
_NAME = re.compile(r"[^|:]{0,60}")
_PARAMETER = re.compile(r"[|:]((?:[^|\[]++|\[\[[^\[\]]*+\]\]|\[)*+)")
_NAMED = re.compile(r"\s*+([\w -]++)=(.*)", re.DOTALL)
_RANGE_WORDS = frozenset({"-", "–", "to", "and", "or", "by", "x", "×", "to(-)", "and(-)", "+/-"})
_UNITS = {"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "sqmi": "sq mi"}


def render(body: str, language: str) -> str:
    """What stands in the text for `{{body}}`."""
    written = _NAME.match(body)[0]  # type: ignore[index]
    name = written.strip().lower().replace("_", " ")
    if name in _SILENT:
        return BLOCK
    pattern = _PATTERNS.get(name) or _PATTERNS.get(name[: name.find("-") + 1])
    if not pattern and name not in _COMPUTED:
        return BLOCK if "\n" in body else HOLE
    values, named = _parameters(body[len(written) :])
    try:
        if not pattern:
            return _COMPUTED[name](values, named, language) or HOLE
        if "{" not in pattern:
            return pattern
        parts = {"last": values[-1], "all": " ".join(values), "joined": "".join(values)}
        return pattern.format("", *values, **parts) or HOLE
    except (IndexError, ValueError):  # not the parameters that it needs
        return HOLE


def _parameters(text: str) -> tuple[list[str], dict[str, str]]:
    values, named = [], {}
    for parameter in _PARAMETER.findall(text):
        match = _NAMED.match(parameter)
        if match and not match[1].isdigit():
            named[match[1].strip()] = match[2].strip()
        else:
            values.append((match[2] if match else parameter).strip())
    return values, named


def _convert(values: list[str], named: dict[str, str], language: str) -> str:
    """The quantity as it was given, without its conversion: `93 m`, `5 to 7 km`, `6 ft 2 in`."""
    unit = 1
    while values[unit] in _RANGE_WORDS:
        unit += 2
    has_second_unit = len(values) > unit + 2 and values[unit + 1].isdigit()
    words = values[: unit + (3 if has_second_unit else 1)]
    return " ".join(_UNITS.get(word, word.removesuffix("(-)")) for word in words)


def _date(values: list[str], named: dict[str, str], language: str) -> str:
    """Parts in words stay as they are. Numbers are year, month and day, or the reverse."""
    parts = re.split(r"[-/]", values[0]) if len(values) == 1 else list(filter(None, values[:3]))
    if len(parts) < 2 or not all(map(str.isdecimal, parts)):
        return " ".join(parts if len(values) > 1 else values)
    if len(parts[0]) > 2:
        parts.reverse()
    *day, month, year = parts
    months = languages.shipped(language).months
    name = months[int(month) - 1].split()[0] if months else month
    return " ".join([*(str(int(number)) for number in day), name, year])


def _as_of(values: list[str], named: dict[str, str], language: str) -> str:
    words = "since" if named.get("since") else "as of"
    opening = words if named.get("lc") else words.capitalize()
    return named.get("alt") or f"{opening} {_date(values, named, language)}"


def _fraction(values: list[str], named: dict[str, str], language: str) -> str:
    *whole, numerator, denominator = values if len(values) > 1 else ["1", *values]
    return " ".join([*whole, f"{numerator}/{denominator}"])


def _old_style_date(values: list[str], named: dict[str, str], language: str) -> str:
    return f"{values[0]} {values[1]}"


_DATES = (
    "birth date,birth date and age,death date,death date and age,start date,end date,"
    "start date and age,date,date-,date de naissance,date de décès,data,datum,dtlink,fecha"
)
_COMPUTED: dict[str, Callable[[list[str], dict[str, str], str], str]] = {
    **dict.fromkeys(("convert", "cvt"), _convert),
    **dict.fromkeys(_DATES.split(","), _date),
    **dict.fromkeys(("as of", "asof"), _as_of),
    **dict.fromkeys(("frac", "sfrac"), _fraction),
    "oldstyledate": _old_style_date,
}
