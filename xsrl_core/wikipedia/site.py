"""What a dump's header says of its wiki, and the titles that links stand for."""

from __future__ import annotations

import re
from dataclasses import dataclass

from xsrl_core import languages

# Links to these make no words: they show a file, or put the page in a category.
FILES_AND_CATEGORIES = ("-2", "6", "14")
_ON_EVERY_WIKI = "media", "file", "image", "category"
_OTHER_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")


@dataclass(frozen=True)
class Site:
    language: str
    namespaces: frozenset[str] = frozenset()  # in lower case
    silent: frozenset[str] = frozenset(_ON_EVERY_WIKI)
    capitalizes: bool = True

    @classmethod
    def of(cls, language: str, namespaces: dict[str, str], capitalizes: bool = True) -> Site:
        """`namespaces` has their names by number."""
        own = [namespaces.get(number, "") for number in FILES_AND_CATEGORIES]
        names = (*_ON_EVERY_WIKI, *own, *languages.shipped(language).namespaces)
        silent = frozenset(name.lower() for name in names if name)
        known = frozenset(name.lower() for name in namespaces.values() if name)
        return cls(language, silent | known, silent, capitalizes)

    def is_silent(self, prefix: str, has_label: bool) -> bool:
        """Whether a link with this before its colon shows nothing in the running text."""
        prefix = prefix.strip()
        is_language = not has_label and _OTHER_LANGUAGE.fullmatch(prefix)
        return prefix.lower() in self.silent or bool(is_language)

    def article(self, target: str) -> str | None:
        """The title of the article that a link leads to, or None if it leads elsewhere."""
        if "#" in target or "_" in target:
            target = " ".join(target.partition("#")[0].replace("_", " ").split())
        if ":" in target:
            target = target.lstrip(": ")
            prefix, colon, _ = target.partition(":")
            is_other_wiki = prefix.islower() and prefix.isalpha() and prefix.isascii()
            if colon and (is_other_wiki or prefix.strip().lower() in self.namespaces):
                return None
        target = target.strip()
        if self.capitalizes and len(capital := target[:1].upper()) == 1:  # not ß, as SS
            return capital + target[1:]
        return target or None
