"""Span-annotated PropBank, and stand-off files."""

import gzip
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xsrl_core.corpus import formats
from xsrl_core.errors import InputError
from xsrl_core.syntax.phrases import Phrase, PhraseTree
from xsrl_jobs.stage import Annotated, Stage
from xsrl_jobs.stages import import_

# word, tag, tree, lemma, sense, roles
ROWS = [
    row.split()
    for row in """The DT (TOP(S(NP* - - (ARG0*
        cook NN *) - - *)
        has VBZ (VP* - - *
        put VBN (VP* put 01 (V*
        out RP (PRT*) - - *)
        fires NNS (NP*) - - (ARG1*)
        in IN (PP* - - (ARGM-LOC*
        # NN (NP*)))) - - *)
        . . *)) - - *""".splitlines()
]
LAYOUTS = {
    "2005": "{0} {1} {2} * {4} {3} {5}",
    "2005, names first": "{0}\t*\t{1}\t*\t{2}\t{4}\t{3}\t{5}",
    "2012": "a/b 0 {n} {0} {1} {2} {3} {4} - Speaker#1 * {5} -",
    "release": "a/b   7   {n}   {0}   {1}   {2}   {3}   {roleset}   {5} ",
}


def spans(layout):
    rows = (
        LAYOUTS[layout].format(*row, n=n, roleset="-" if row[3] == "-" else "put.01")
        for n, row in enumerate(ROWS)
    )
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_span_layout_gives_the_same_heads(write, layout):
    text = f"\ufeff#begin document (a/b); part 000\n{spans(layout)}\n\n{spans(layout)}#end document"
    first, second = formats.sentences(
        [write("a.gz", gzip.compress(text.replace("\n", "\r\n").encode()))]
    )
    [predicate] = first.predicates
    assert first == second
    assert (predicate.position, predicate.roleset, predicate.verbal) == (3, "put.01", True)
    assert [(a.role, first.tokens[a.position], a.start, a.end) for a in predicate.arguments] == [
        ("A0", "cook", 0, 2),
        ("C-V", "out", None, None),
        ("A1", "fires", 5, 6),
        ("AM-LOC", "#", 6, 8),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(ARG1*)", "(ARG1*", r"line 6: the bracket \(ARG1 is never closed"),
        ("(ARG1*)", "*)", "line 6: .* closes a bracket that is not open"),
        ("(ARG1*)", "ARG1", "line 6: 'ARG1' should be brackets"),
        ("(V*", "(A2*", "line 1: .* has no \\(V\\*\\)"),
        ("fires", "big fires", "line 6: .* columns, where the sentence's first row has"),
        ("\n", "\r", "line 1: rows end in a bare CR"),
        ("cook", "[WORD]", "line 1: a skeleton"),
    ],
)
@pytest.mark.parametrize("layout", ["2005", "2012"])
def test_damaged_spans_are_named(write, layout, old, new, message):
    with pytest.raises(InputError, match=message):
        list(formats.read(write("a", spans(layout).replace(old, new))))


def head(bracketed):
    words, tags, phrases, opened = [], [], [], []
    for piece in re.findall(r"\(\S+|\)|[^\s()]+", bracketed):
        if piece == ")":
            phrases.append(Phrase(*opened.pop(), len(words)))
        elif piece[0] == "(":
            opened.append((piece[1:], len(words)))
        else:
            word, tag = piece.split("/")
            words.append(word), tags.append(tag)
    return words[PhraseTree(words, tags, phrases).head_of(0, len(words))]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("(NP (NP the/DT king/NN 's/POS) old/JJ map/NN)", "map"),
        ("(NP (NP a/DT map/NN) (PP of/IN (NP Peru/NNP)))", "map"),
        ("(NP maps/NNS ,/, keys/NNS and/CC lamps/NNS)", "maps"),
        ("(NP old/JJ and/CC new/JJ maps/NNS)", "maps"),
        ("(SBAR that/IN (S (NP it/PRP) (VP will/MD (VP be/VB (VP sold/VBN)))))", "sold"),
        ("(S (NP it/PRP) (VP is/VBZ not/RB (ADJP very/RB old/JJ)))", "old"),
        ("(S (NP there/EX) (VP is/VBZ (NP time/NN)))", "is"),
        ("(S (VP to/TO (VP have/VB (NP time/NN))))", "have"),
        ("(PP-TMP after/IN (S (VP leaving/VBG)))", "leaving"),
        ("(NP $/$ 5/CD)", "$"),
    ],
)
def test_heads_are_content_words(phrase, expected):
    assert head(phrase) == expected


LABELS = st.sampled_from("NP VP S PP SBAR ADJP X".split())
LEAVES = st.sampled_from(["is/VBZ", "and/CC", ",/,", "map/NN", "of/IN", "old/JJ"])
TREES = st.recursive(
    LEAVES,
    lambda parts: st.builds(
        lambda label, some: f"({label} {' '.join(some)})", LABELS, st.lists(parts, min_size=1)
    ),
    max_leaves=12,
)


@given(TREES)
def test_any_tree_has_a_head_among_its_words(tree):
    assert f"{head(tree)}/" in tree


@pytest.mark.shared_data
def test_the_ewt_samples_heads_are_the_treebanks(data):
    def labels(s):
        return {
            (p.position, p.roleset, p.verbal, a.position, a.role)
            for p in s.predicates
            for a in p.true_arguments
        }

    ours = list(formats.sentences([f"{data}/srl/formats/ewt-span-sample.gold_conll.gz"]))
    treebank = formats.sentences(map(str, (data / "srl/english").iterdir()))
    known = {tuple(s.tokens): labels(s) for s in treebank if "AAY1Chs" in s.id}
    assert sum(len(labels(s)) for s in ours) == 56
    assert [labels(s) for s in ours] == [known[tuple(s.tokens)] for s in ours]


TREEBANK = """# sent_id = s1
1\tJa\tja\tINTJ\t_\t_\t0\troot\t_\t_

# sent_id = s2
1-2\tGehts\t_\t_\t_\t_\t_\t_\t_\t_
1\tGeht\tgehen\tVERB\t_\t_\t0\troot\t_\t_
2\tes\tes\tPRON\t_\t_\t1\tnsubj\t_\t_
"""
STAND_OFF = """# global.columns = ID UP:PRED UP:ARGHEADS UP:ARGSPANS
# source_sent_id = conllu release UD_German/de-dev.conllu s2
# sent_id = s2
1-2\t_\t_\t_
1\tgo.01\tA1:2\tA1:2-2
2\t_\t_\t_

# sent_id = s1
1\t_\t_\t_
"""


def test_a_stand_off_file_is_joined_to_the_treebank_beside_it(xsrl, write):
    labels = write("up.conllup", STAND_OFF)
    assert "Put its treebank, de-dev.conllu, beside it" in xsrl("score", labels, labels, status=2)
    named = xsrl("convert", labels, "--text", write("other", TREEBANK), "--to", "jsonl")
    write("de-dev.conllu.gz", gzip.compress(TREEBANK.encode()))
    assert xsrl("convert", labels, "--to", "jsonl") == named
    first, second = map(json.loads, named.splitlines())
    assert (first["lemmas"], second["tokens"]) == (["gehen", "es"], ["Ja"])
    assert first["predicates"][0]["arguments"] == [
        {"position": 1, "role": "A1", "start": 1, "end": 2}
    ]


@pytest.mark.parametrize(
    ("treebank", "message"),
    [
        (TREEBANK.replace("s1", "s9"), "line 9: .* has no sentence s1"),
        (TREEBANK.rpartition("2\tes")[0], "line 5: sentence s2 has 2 words here, and 1 in"),
    ],
)
def test_the_wrong_treebank_is_named(write, treebank, message):
    write("de-dev.conllu", treebank)
    with pytest.raises(InputError, match=message):
        list(formats.read(write("up.conllup", STAND_OFF)))


@pytest.mark.parametrize("text", [TREEBANK, STAND_OFF])
def test_bare_crs_do_not_make_a_file_one_comment(write, text):
    with pytest.raises(InputError, match="line 1: rows end in a bare CR"):
        list(formats.read(write("a", text.replace("\n", "\r"))))


def test_a_changed_treebank_is_imported_again(write):
    def fingerprint(treebank):
        write("de-dev.conllu", treebank)
        return Stage(import_, "de", files=Annotated([labels])).fingerprint

    labels = write("up.conllup", STAND_OFF)
    assert fingerprint(TREEBANK) != fingerprint(TREEBANK.replace("Ja", "Nein"))


@pytest.mark.shared_data
def test_up2_is_read_whole(data):
    sentences = list(formats.sentences([f"{data}/srl/up2/de_gsd-up-dev.conllup.gz"]))
    assert len(sentences) == 799 and sentences[0].tokens[1] == "ist"
    assert sum(len(sentence.predicates) for sentence in sentences) == 1137
