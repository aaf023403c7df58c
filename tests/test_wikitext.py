"""From wikitext to clean sentences with links."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xsrl_core.wikipedia import articles, wikitext
from xsrl_core.wikipedia.site import Site

NAMESPACES = {"4": "Wikipedia", "6": "File", "14": "Category"}


def read(page, language="en", dropped=None):
    site = Site.of(language, NAMESPACES)
    return articles.sentences(page, site, Counter() if dropped is None else dropped)


def texts(page, language="en"):
    return [sentence["text"] for sentence in read(page, language)]


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("{{formatnum:18}}", "18"),
        ("{{convert|93|m|ft}}", "93 m"),
        ("{{Convert|5|to|7|km2|abbr=on}}", "5 to 7 km²"),
        ("{{convert|6|ft|2|in|m}}", "6 ft 2 in"),
        ("{{birth date|df=y|1879|3|14}}", "14 March 1879"),
        ("{{date|2007-01-31}}", "31 January 2007"),
        ("{{date|31|janvier|2007}}", "31 janvier 2007"),
        ("{{as of|2015|8|lc=y}}", "as of August 2015"),
        ("{{lang|fr|la tour}}", "la tour"),
        ("{{lang-de|Turm|links=no}}", "Turm"),
        ("{{nowrap|1={{formatnum:3}} [[metre|m]]}}", "3 m"),
        ("{{frac|29|1|2}}", "29 1/2"),
        ("'''bold''' and ''slanted''", "bold and slanted"),
        ("''Vasa'''s own", "Vasa's own"),
        ("A&nbsp;&amp; B<!-- {{ -->", "A & B"),
        ("H<sub>2</sub>O<ref name=a/>{{citation needed|date=May}}<REF>a {{cite}}</REF>", "H2O"),
        ("[https://example.org/a the site][http://example.org]", "the site"),
        ("Bonn ({{IPA|bɔn}}; a town)", "Bonn"),
        ("[[Star Wars: Episode I]]", "Star Wars: Episode I"),
        ("a [[File:A.jpg|thumb|A [[caption]] with [1] words.]] b", "a b"),
    ],
)
def test_inline_markup_gives_its_words(markup, words):
    assert texts(f"It is {markup} now.") == [f"It is {words} now."]


@pytest.mark.parametrize(
    "markup",
    ["{{unknown|3}}", "{{convert}}", "{{date|2007|44|1}}", "<math>x</math>", "{{nowrap|{{x}}}}"],
)
def test_a_sentence_with_a_hole_is_left_out_and_counted(markup):
    dropped = Counter()
    found = read(f"One stays.{{{{a note}}}} It is {markup} high. Two stay.", dropped=dropped)
    assert [sentence["text"] for sentence in found] == ["One stays.", "Two stay."]
    assert dropped == {"sentence_with_hole": 1}


def test_only_prose_becomes_sentences():
    page = """{{Infobox
| caption = Not this one.
}}
{{About|another thing}}
The first
goes on.
== A heading. ==
{| class="wikitable"
| A cell.
{|
| An inner cell.
|}
Still a cell.
|}
<gallery>
A.jpg|A picture.
</gallery>
* [[A list]].
 Some code.
[[Bild:A.png|mini|Eine Unterschrift.]] The second.
__NOTOC__
[[Category:Things.]]
[[sv:Sak]]"""
    assert texts(page) == ["The first goes on.", "The second."]


@pytest.mark.parametrize("opening", ["{{", "{{cite|a=b", "<ref>", "<ref name=a", "[[", "[[File:a|"])
def test_an_unclosed_mark_spoils_its_paragraph_at_most(opening):
    page = (
        f"Before.\n\nIn it {opening} stands this.\n\nAfter {{{{formatnum:1}}}}.<ref>A book.</ref>"
    )
    assert texts(page) == ["Before.", "After 1."]


def test_an_unclosed_table_ends_at_the_next_heading():
    assert texts("Before.\n{|\n| a\nA cell.\n== Next ==\nAfter.") == ["Before.", "After."]


def test_links_have_their_places_and_articles():
    page = (
        "First one. The [[apple]]s of [[new_York#History|the city]] went to [[St. Louis]], "
        "[[#Below|below]], [[:Category:Fruit|fruit]], [[wikt:pip|pips]] and [[Wikipedia:X|y]]."
    )
    _, sentence = read(page)
    links = [(sentence["text"][k["start"] : k["end"]], k["target"]) for k in sentence["links"]]
    assert links == [("apples", "Apple"), ("the city", "New York"), ("St. Louis", "St. Louis")]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("sv", ["År 833 e.Kr. blev det så.", "Sedan gick t.ex. Anna hem."]),
        ("de", ["Er lebte im 19. Jahrhundert.", "Es war 1890.", "Dann ging er."]),
        ("zh", ["他来了。", "她走了！"]),
    ],
)
def test_sentences_end_where_their_language_ends_them(language, sentences):
    assert texts(" ".join(sentences), language) == sentences


PIECES = [
    *"{{ }} [[ ]] {| |} | : # = < > [ ] ( ) ' '' ''' & . *".split(),
    *"</ref> <ref> <ref <!-- --> <math>".split(),
    *[
        "\n",
        "\n\n",
        "\n==",
        " ",
        "A",
        "é",
        "1",
        "File:",
        "convert|",
        "date|",
        "nowrap|",
        "[http://",
    ],
    *["&#1;", "&#10;", "&nbsp;", "\u2028", "__", "lang-", "as of|", "²", "Word. "],
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_wikitext_gives_clean_sentences_with_links_inside_them(page):
    for sentence in read(f"{page} The end."):
        text = sentence["text"]
        assert text == " ".join(text.split()) != ""
        assert not any(mark in text for mark in ("{{", "}}", "[[", "]]", "\x01", "\x02", "\x03"))
        assert all(0 <= k["start"] < k["end"] <= len(text) for k in sentence["links"])


@pytest.mark.parametrize("piece", [*PIECES, "[[a:", "[[a|", "{{a}} ", "(a ", "<a ", "{{a}}(", "a."])
def test_a_page_of_one_mark_repeated_ends(piece):
    """It would take hours if any step were quadratic. benchmarks/fuzzing.py measures growth."""
    try:
        found = texts(f"One.\n\n{{{{nowrap|{piece * 50_000}}}}}\n\n{piece * 100_000}")
    except wikitext.TooNested:
        assert piece == "{{"
    else:
        assert found[0] == "One."
