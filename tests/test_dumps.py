"""Wikimedia's files: XML dumps through `xsrl extract`, and sitelinks."""

import bz2
import gzip
import json
import lzma
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xsrl_core.errors import InputError
from xsrl_core.wikipedia import dump, sitelinks

HEAD = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.3/" xml:lang="sv">
<siteinfo><case>first-letter</case><namespaces>
<namespace key="0"/><namespace key="1">Diskussion</namespace><namespace key="6">Fil</namespace>
</namespaces></siteinfo>
"""


def page(title, text, extra=""):
    revision = f"<revision><text>{escape(text)}</text></revision>"
    return f"<page>\n<title>{escape(title)}</title>{extra}\n{revision}\n</page>\n"


def xml(*pages):
    return f"{HEAD}{''.join(pages)}</mediawiki>\n"


SMALL = xml(
    page("Sagan: del 1", "Den utspelas i [[lund]]."),
    page("Diskussion:Lund", "Ett inlägg."),
    page("Gammal", "#OMDIRIGERING [[lund#Historia]]"),
    page("Ny", "#REDIRECT [[Annat]]", '<ns>0</ns><redirect title="Lund"/>'),
    "<page><title>Tom</title><ns>0</ns><revision><text/></revision></page>",
    page("Djup", "{{" * 100),
    page("Två", "Nu.", "<ns>0</ns><revision><text>Förr.</text></revision>"),
)


def test_articles_redirects_and_other_pages(write):
    path = write("a.xml", SMALL)
    pages = dump.read(path, dump.site_of(path))
    assert [(p.title, [s["text"] for s in p.sentences], p.redirect, *p.dropped) for p in pages] == [
        ("Sagan: del 1", ["Den utspelas i lund."], None),
        ("Diskussion:Lund", [], None, "not_an_article"),
        ("Gammal", [], "Lund", "redirect"),
        ("Ny", [], "Lund", "redirect"),
        ("Tom", [], None, "no_sentences"),
        ("Djup", [], None, "too_nested"),
        ("Två", ["Nu."], None),
    ]


def test_a_dump_reads_alike_however_it_is_saved(xsrl, write):
    plain = xsrl("extract", write("a.xml", SMALL))
    assert json.loads(plain.splitlines()[0])["sentences"] == [
        {"text": "Den utspelas i lund.", "links": [{"start": 15, "end": 19, "target": "Lund"}]}
    ]
    data = SMALL.encode()
    saved = {
        "windows.xml": b'\xef\xbb\xbf<?xml version="1.0"?>\r\n' + data.replace(b"\n", b"\r\n"),
        "streams.xml.bz2": bz2.compress(data[:300]) + bz2.compress(data[300:]),
        "a.xml.gz": gzip.compress(data),
        "a.xml.xz": lzma.compress(data),
    }
    assert {xsrl("extract", write(name, content)) for name, content in saved.items()} == {plain}
    assert xsrl("extract", write("b.xml", SMALL), write("c.xml", SMALL)) == 2 * plain


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", SMALL.removesuffix("</mediawiki>\n"), "truncated"),
        ("a.xml", SMALL[:-40], "truncated"),
        ("a.xml", SMALL + SMALL[:-40], "truncated"),
        ("a.xml.bz2", bz2.compress(SMALL.encode())[:-30], "truncated"),
        ("a.xml.gz", gzip.compress(SMALL.encode())[:-30], "truncated"),
        ("a.xml", SMALL.replace("Ett inlägg", "Ett & inlägg"), "line 11: the page 'Diskussion"),
        ("a.xml", SMALL.encode("utf-16"), "no <mediawiki> element in UTF-8"),
        ("a.xml", "", "no <mediawiki> element"),
    ],
)
def test_a_bad_dump_is_refused_and_leaves_no_output(xsrl, write, tmp_path, name, content, message):
    error = xsrl("extract", write(name, content), "-o", tmp_path / "out.jsonl", status=2)
    assert name in error and message in error
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.shared_data
def test_every_sample_dump_is_read_or_refused_rightly(xsrl, data):
    samples, titles = data / "wikipedia/samples", {}
    for path in [*samples.rglob("*.xml"), *samples.rglob("*.xml.bz2")]:
        if "truncated" in path.name:
            assert "as it is truncated" in xsrl("extract", path, status=2)
            continue
        found = list(map(json.loads, xsrl("extract", path).split("\n")[:-1]))
        titles[path.name.split(".")[0].split("-")[0] + path.parent.name] = len(found)
        for sentence in (s["text"] for article in found for s in article["sentences"]):
            assert not any(mark in sentence for mark in ("'''", "<ref", "miniatyr", "&nbsp;"))
    assert len(titles) == 12
    assert titles["svwikisamples"] == titles["fiwikiberlin"] == 1
    assert 90 < titles["enwikisamples"] <= 106  # of 206 pages, 100 are redirects
    for path in samples.glob("siteinfo/*"):
        assert "no <mediawiki> element" in xsrl("extract", path, status=2)


ROWS = "(1,90,'enwiki','Paris'),", r"(2,7,'svwiki','L\'a \\ (b),\"c\";'),", "(3,7,'xwiki','z');"
INSERT = "INSERT INTO `wb_items_per_site` VALUES"
LINKS = [(90, "enwiki", "Paris"), (7, "svwiki", 'L\'a \\ (b),"c";')]
ENTITIES = [
    json.dumps({"id": f"Q{item}", "sitelinks": {site: {"site": site, "title": title}}})
    for item, site, title in LINKS
] + ['{"id": "P1"}', '{"id": "Q5", "sitelinks": []}']


def links(path):
    return list(sitelinks.read(str(path), {"enwiki", "svwiki"}))


@pytest.mark.parametrize(
    "content",
    [
        f"-- a comment\n{INSERT} {''.join(ROWS)}\nUNLOCK TABLES;\n",
        "\ufeff" + "\r\n".join([INSERT, *ROWS, ""]),
        "[\n" + ",\n".join(ENTITIES) + "\n]\n",
        "\n\n".join(ENTITIES),
    ],
)
def test_sitelinks_in_every_layout(write, content):
    assert links(write("links", content)) == LINKS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{INSERT}\n{ROWS[0]}\n", "line 2: the table is truncated"),
        (f"{INSERT} {ROWS[0][:-5]}", "line 1: a truncated or damaged row"),
        ("INSERT INTO `page` VALUES (1);", "this is the table `page`"),
        (f"[\n{ENTITIES[0]},\n", "line 2: the dump is truncated"),
        (f"[\n{ENTITIES[0][:-3]}", "line 2: truncated, or not a Wikidata entity"),
        ("[" * 100_000, "line 1"),
        (f"{INSERT} (1,2,'" + "\\'" * 500_000, "damaged row"),
        ("", "no rows"),
    ],
    ids=range(8),
)
def test_bad_sitelinks_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        links(write("links", content))


@given(st.text(st.sampled_from("a'\\\"(),; é"), min_size=1), st.data())
def test_any_title_survives_sql_and_any_cut_is_noticed(tmp_path_factory, title, data):
    quoted = title.replace("\\", "\\\\").replace("'", "\\'")
    table, path = f"{INSERT} (1,2,'enwiki','{quoted}');", tmp_path_factory.mktemp("sql") / "a.sql"
    path.write_text(table)
    assert links(path) == [(2, "enwiki", title)]
    path.write_text(table[: data.draw(st.integers(0, len(table) - 1))])
    with pytest.raises(InputError):
        links(path)


@pytest.mark.shared_data
def test_the_sample_tables(data):
    samples = data / "wikipedia/samples"
    from_json = links(samples / "wikidata/20151109-1000-entities.json.bz2")
    assert (1, "enwiki", "Universe") in from_json
    english, swedish = ({i for i, site, _ in from_json if site == s} for s in ("enwiki", "svwiki"))
    assert len(english & swedish) == 467
    for path in (samples / "sql").iterdir():
        if "wb_items_per_site" in path.name:
            assert list(sitelinks.read(str(path), {"abwiki"}))[1] == (3596033, "abwiki", "Аацы")
        else:
            with pytest.raises(InputError, match="Give wb_items_per_site"):
                links(path)
