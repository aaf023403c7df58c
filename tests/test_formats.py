import gzip
import io
import json
import os

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xsrl_core import storage
from xsrl_core.corpus import formats, schemas
from xsrl_core.corpus.records import Argument, Predicate, Sentence
from xsrl_jobs.cli import FORMATS


def table(text):
    return "\n".join(
        line if line[:1] == "#" else "\t".join(line.split()) for line in text.split("\n")
    )


TARGET = table("""# sent_id s1/de
1 Er er PRON _ _ 2 nsubj _ _ A0
2 geht gehen VERB _ _ 0 root Y go.02 _
3-4 zum _ _ _ _ _ _ _ _ _
3 zu zu ADP _ _ 5 case _ _ _
4 dem der DET _ _ 5 det _ _ _
5 Arzt Arzt NOUN _ _ 2 nmod _ _ A4

""")
ENGLISH = table("""# sent_id = s1
1 He he PRON PRP _ 3 nsubj 3:nsubj _ _ _ ARG0
2 has have AUX VBZ _ 3 aux 3:aux _ have.01 V _
3 given give VERB VBN _ 0 root 0:root _ give_up.07 _ V
3.1 it it PRON PRP _ _ _ 3:obj _ _ _ _
4 up up ADP RP _ 3 compound 3:compound _ _ _ C-V
5 now now ADV RB _ 3 advmod 3:advmod SpaceAfter=No _ _ ARGM-TMP

# propbank = no-up
1 Go go VERB VB _ 0 root 0:root _ _

""")
CONLL09 = table("""1 He he he PRP PRP _ _ 2 2 SBJ SBJ _ _ A0
2 goes go go VBZ VBZ _ _ 0 0 ROOT ROOT Y go.02 _

""")
PLUS = table("""# global.columns = ID FORM X:NOTE UP:PRED UP:ARGHEADS UP:ARGSPANS
1 The a _ _ _
2 cat b _ _ _
3 sat c sit.01 A1:2 A1:1-2

""")
SAMPLES = {"up1": TARGET, "up1-english": ENGLISH, "conll09": CONLL09, "conllup": PLUS}


def read(path):
    return list(formats.sentences([str(path)]))


def test_the_english_layout(write):
    first, second = read(write("a", ENGLISH))
    assert first.tokens == ["He", "has", "given", "up", "now"]
    assert first.heads == [2, 2, -1, 2, 2]
    arguments = [Argument(0, "A0"), Argument(3, "C-V"), Argument(4, "AM-TMP")]
    assert first.predicates == [
        Predicate(1, "have.01", [], verbal=False),
        Predicate(2, "give_up.07", arguments, verbal=True),
    ]
    assert first.is_annotated and not second.is_annotated


def test_conllu_plus_has_spans(write):
    [sentence] = read(write("a", PLUS))
    assert sentence.predicates == [Predicate(2, "sit.01", [Argument(1, "A1", start=0, end=2)])]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_comes_back_as_it_was(write, name):
    path, file = write("a", SAMPLES[name]), io.BytesIO()
    assert formats.detect(path).name == name
    formats.write(formats.read(path), file, formats.detect(path))
    assert file.getvalue().decode() == SAMPLES[name]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n\n", "\n \t\n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\t\t\n"),
        lambda text: text.replace("A0", "a0").replace("ARG0", "Arg0").replace("\tY\t", "\ty\t"),
    ],
)
def test_files_as_users_save_them(write, name, change):
    changed = write("b.gz", gzip.compress(change(SAMPLES[name]).encode()))
    assert read(changed) == read(write("a", SAMPLES[name]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TARGET.replace("\tA4", ""), "line 7: 0 role columns, but the sentence has 1"),
        (TARGET.replace("\tA4", "\tA4\tA1"), "line 7: 2 role columns"),
        (TARGET.rstrip() + "\n" + TARGET, "line 9: token 1 stands where 6 should"),
        (TARGET.replace("\t", " "), "line 2: expected a token's number"),
        (PLUS.replace("A1:2", "A1:9"), "line 4: 'A1:9' in ARGHEADS"),
        (PLUS.replace("FORM ", ""), "a stand-off file, with no words"),
        ('{"tokens": ["a"]}\n{"tokens": 3}', "line 2: tokens"),
        ('{"tokens": ["a"], "predicates": [{"position": 1}]}', "line 1: a position lies outside"),
        ('{"tokens": ["a\\tb"]}', "line 1: a token or label is blank, or holds a tab"),
        ('{"tokens": ["a"], "tags": []}', "line 1: lemmas, tags"),
        ('{"tokens": ' + "[" * 100_000, "line 1: record: Invalid JSON"),
        ('{"tokens": ["a"], "predicates": [{"position": 0, "args": []}]}', "args: no such field"),
        (CONLL09.replace("\n", "\r"), "line 1: rows end in a bare CR"),
        (b"PAR1 cut short", "not a whole Parquet file"),
    ],
    ids=range(14),
)
def test_bad_input_names_its_place_and_writes_nothing(xsrl, write, tmp_path, content, message):
    output = tmp_path / "out"
    assert message in xsrl("convert", write("a", content), "-o", output, "--to", "jsonl", status=2)
    assert not output.exists()


def test_parquet_from_a_later_release_is_refused(xsrl, tmp_path):
    later = schemas.PROPOSITIONS.with_metadata({"xsrl_format": "2"}).empty_table()
    pq.write_table(later, tmp_path / "a.parquet")
    assert "format version 2" in xsrl("convert", tmp_path / "a.parquet", "--to", "up1", status=2)


@st.composite
def sentences(draw):
    tokens = draw(
        st.lists(st.sampled_from(["a", "#", "_", "20 000", "語", "Y"]), min_size=1, max_size=6)
    )
    places = st.sets(st.integers(0, len(tokens) - 1)).map(sorted)
    role = st.sampled_from(["A0", "AA", "AM-TMP", "R-A1", "C-AM-LOC", "ACT"])
    roleset = st.sampled_from(["be.01", "make.LV", "plain"])
    predicates = [
        Predicate(position, draw(roleset), [Argument(at, draw(role)) for at in draw(places)])
        for position in draw(places)
    ]
    return Sentence(tokens, predicates)


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(sentences(), min_size=1, max_size=3))
def test_every_format_keeps_tokens_and_predicates(name, originals):
    with storage.writing("memory://round-trip") as file:
        formats.write(map(formats.Entry, originals), file, formats.named(name))
    copies = read("memory://round-trip")
    assert [(s.tokens, s.predicates) for s in copies] == [
        (s.tokens, s.predicates) for s in originals
    ]


@pytest.mark.parametrize("name", ["up1", "up1-english", "conllup", "jsonl", "parquet"])
def test_unknown_tokens_survive_conversion(xsrl, write, tmp_path, name):
    record = {"tokens": ["a", "b", "c"], "unknown_roles": [0, 2], "unknown_predicates": [2]}
    xsrl("convert", write("a", json.dumps(record)), "-o", tmp_path / "b", "--to", name)
    [sentence] = read(tmp_path / "b")
    assert (sentence.unknown_roles, sentence.unknown_predicates) == ([0, 2], [2])


@pytest.mark.shared_data
@pytest.mark.parametrize(
    "name",
    ["english/en_ewt-up-dev.conllu", "up1/es-up-dev.conllu", "human/pl_trontonotes-gold.conllup"],
)
def test_real_files_survive_a_tour_of_all_formats(xsrl, data, tmp_path, name):
    original = current = data / f"srl/{name}.gz"
    for format in FORMATS:
        xsrl("convert", current, "-o", tmp_path / format, "--to", format)
        current = tmp_path / format
    scores = json.loads(xsrl("score", original, current, "--json"))
    assert scores["conll09"]["labelled"]["f1"] == scores["strict"]["labelled"]["f1"] == 100


@pytest.mark.parametrize("name", FORMATS)
def test_a_predicate_with_no_roleset_is_kept(xsrl, write, tmp_path, name):
    path = write("a", TARGET.replace("go.02", "_"))
    xsrl("convert", path, "-o", tmp_path / "b", "--to", name)
    assert [s.predicates for s in read(tmp_path / "b")] == [s.predicates for s in read(path)]


def test_a_pipe_is_refused_before_any_of_it_is_lost(xsrl, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "Save it to a file" in xsrl("convert", tmp_path / "pipe", "--to", "up1", status=2)
