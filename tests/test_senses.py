"""Frames, the lexicon, and the rules that turn a predicate's scores into its roles."""

import gzip
import io
import tarfile

import numpy as np
import pytest
import torch

from xsrl_core.errors import InputError
from xsrl_core.models.decoding import RoleDecoder
from xsrl_core.models.description import Profile
from xsrl_core.models.vocabulary import Vocabulary
from xsrl_core.senses import frames
from xsrl_core.senses.lexicon import Lexicon, in_frames

BUY = """<!DOCTYPE frameset SYSTEM "frameset.dtd">
<frameset><predicate lemma="buy">
  <roleset id="buy.01" name="get for money">
    <aliases><alias pos="v">buy</alias><alias pos="n">buying</alias></aliases>
    <roles><role n="0" descr="payer"/><role n="1" descr="goods"/><role n="m" descr="way"/></roles>
  </roleset>
  <roleset id="buy_out.03" name="take over">
    <aliases><alias pos="v">buy_out</alias></aliases>
  </roleset>
</predicate></frameset>
"""
VOCABULARY = Vocabulary(words=[], characters=[], roles=[], rolesets=["be.01", "buy.01", "see.01"])


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


ARCHIVE = archive({"frames/buy.xml": BUY, "frames/._buy.xml": "\0", "LICENSE": "<"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("buy.xml", BUY),
        ("BUY.XML", "\ufeff" + BUY.replace("\n", "\r\n")),
        ("buy.xml.gz", gzip.compress(BUY.encode())),
        ("frames.tar", ARCHIVE),
        ("frames.tar.gz", gzip.compress(ARCHIVE)),
        ("frames.tgz", gzip.compress(ARCHIVE)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_frame_files_as_they_are_saved(write, name, content):
    assert frames.read([write(name, content)])["buy.01"] == frames.Frame(
        description="get for money",
        roles={"A0": "payer", "A1": "goods"},
        verbs=["buy"],
        other_words=["buying"],
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", BUY.replace("</aliases>", "", 1), r"a\.xml, line 6: not valid XML"),
        ("a.tar", archive({"b.xml": "<a>"}), r"a\.tar: b\.xml, line 1: not valid XML"),
        ("a.tar", ARCHIVE[:700], "not a whole tar archive"),
        ("a.txt", "buy.01", "not a whole tar archive"),
        ("a.xml", "<html/>", "no rolesets"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_bad_frame_files(write, name, content, message):
    with pytest.raises(InputError, match=message):
        frames.read([write(name, content)])


@pytest.mark.shared_data
def test_propbanks_own_frames(data):
    found = frames.read([str(data / "srl/propbank-frames-v3.1.tar.xz")])
    assert len(found) > 10_000 and found["give.01"].roles["A2"] == "entity given to"


def test_a_word_gets_its_translations_rolesets_even_those_known_only_from_frames(write):
    known = frames.read([write("buy.xml", BUY)])
    english = Lexicon.counting([("saw", "see.01", 3), *in_frames(known, only_verbal=True)])
    assert english.words["buy"] == {"buy.01": 0.8, "buy_out.03": 0.2}
    assert "buying" not in english.words
    german = Lexicon.counting(english.through([("kaufen", "buy", 9), ("kaufen", "the", 5)]))
    assert german.words == {"kaufen": english.words["buy"]}


@pytest.mark.parametrize(
    ("word", "chances", "roleset"),
    [
        ("Kaufen", [0.98, 0.01, 0.01], "buy.01"),  # not be.01, which the word never has
        ("kaufen", [0.0, 0.005, 0.995], "see.01"),  # the context outweighs the history
        ("kaufte", [0.98, 0.01, 0.01], "buy.01"),  # unseen, but like a word that is
        ("googeln", [0.98, 0.01, 0.01], "google.01"),  # a roleset that the network lacks
        ("kau", [0.1, 0.1, 0.8], "see.01"),  # like no word: the network's own choice
    ],
)
def test_choosing_a_roleset(word, chances, roleset):
    counts = [("kaufen", "buy.01", 9), ("kaufen", "see.01", 1), ("googeln", "google.01", 1)]
    assert Lexicon.counting(counts).choose(word, np.array(chances), VOCABULARY) == roleset


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ({}, {0: "A0", 1: "R-A0", 3: "A2"}),
        ({"role_threshold": 0.2}, {0: "A0", 1: "R-A0", 3: "A2", 4: "AM-TMP"}),
        ({"roles": ["A0", "A1"]}, {1: "A0"}),
        (
            {"frames": {"a.01": frames.Frame(description="", roles={"A0": "", "A1": ""})}},
            {0: "A0", 1: "R-A0", 3: "A1"},
        ),
    ],
    ids=["a numbered role once", "threshold", "the pronoun takes the role", "frame"],
)
def test_decoding(profile, expected):
    roles = ["A0", "A1", "A2", "R-A0", "AM-TMP"]
    chances = [
        [0.1, 0.9, 0, 0, 0, 0],
        [0.1, 0, 0, 0, 0.9, 0],
        [0.3, 0.7, 0, 0, 0, 0],
        [0.1, 0, 0.3, 0.6, 0, 0],
        [0.7, 0, 0, 0, 0, 0.3],
        [0.0, 1, 0, 0, 0, 0],  # padding
    ]
    decode = RoleDecoder(roles, Profile(**profile))
    found = decode(torch.tensor([chances]).log(), torch.tensor([5]), ["a.01"])
    assert {word: role for _, word, role, _ in found} == expected
