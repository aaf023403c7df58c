import json
from dataclasses import replace

import pytest

from test_formats import ENGLISH, TARGET
from xsrl_core.corpus import formats
from xsrl_core.corpus.records import Argument, Predicate, Sentence
from xsrl_core.scoring.scorer import score


def sentence(roleset, roles, position=0):
    """`roles` has a label or a dot for each token."""
    labels = roles.split()
    arguments = [Argument(at, role) for at, role in enumerate(labels) if role != "."]
    return Sentence(["w"] * len(labels), [Predicate(position, roleset, arguments)])


def counts(gold, system, measure, kind="labelled"):
    figures = score([(gold, system)], resamples=0)[measure][kind]
    return figures["correct"], figures["system"], figures["gold"]


@pytest.mark.parametrize(
    ("gold", "system", "equal"),
    [
        ("sell.01", "buy.1", True),
        ("sell.01", "sell.02", False),
        ("make.LV", "take.LV", True),
        ("a.b.01", "c.b.01", False),
        ("sell", "sell", True),
        ("sell", "buy", False),
    ],
)
def test_conll09_compares_what_follows_the_dot(gold, system, equal):
    assert counts(sentence(gold, "."), sentence(system, "."), "conll09") == (equal, 1, 1)


def test_arguments_are_right_whatever_the_sense():
    gold, system = sentence("a.01", ". A0 A1 C-V ."), sentence("a.02", ". A0 A2 . AM-TMP")
    assert counts(gold, system, "conll09") == (1, 4, 3)
    assert counts(gold, system, "conll09", "unlabelled") == (3, 4, 3)
    assert counts(gold, system, "arguments") == (1, 3, 2)
    roles = score([(gold, system)])["roles"]
    assert {role: roles[role]["f1"] for role in roles} == {"A0": 100, "A1": 0, "A2": 0, "AM-TMP": 0}


@pytest.mark.parametrize(
    ("roleset", "roles", "expected"),
    [
        ("a.01", ". A0 R-A0 A1 C-A1 AM-TMP", (4, 4, 4)),
        ("b.01", ". A0 R-A0 A1 C-A1 AM-TMP", (1, 4, 4)),
        ("a.01", ". A0 R-A0 A1 . AM-TMP", (3, 4, 4)),
        ("a.01", ". A0 R-A0 C-A1 A1 AM-TMP", (4, 4, 4)),
        ("a.01", ". . R-A0 A1 C-A1 AM-TMP", (2, 3, 4)),
    ],
)
def test_strict(roleset, roles, expected):
    gold = sentence("a.01", ". A0 R-A0 A1 C-A1 AM-TMP")
    assert counts(gold, sentence(roleset, roles), "strict") == expected


def test_answers_where_gold_is_silent_are_not_wrong():
    gold, system = sentence("a.01", ". A0 . ."), sentence("a.01", ". A0 A1 A2")
    assert counts(replace(gold, unknown_roles=[2]), system, "arguments") == (1, 2, 1)
    unannotated = Sentence(gold.tokens, unknown_predicates=[0, 1, 2, 3])
    assert counts(unannotated, system, "conll09") == (0, 0, 0)


def test_intervals_match_the_binomials():
    gold, wrong = sentence("a.01", ". A0"), sentence("a.01", ". A1")
    figures = score([(gold, gold), (gold, wrong)] * 200)["arguments"]["labelled"]
    assert figures["f1_interval"] == pytest.approx([50 - 4.9, 50 + 4.9], abs=0.7)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (TARGET.replace("\tdem\t", "\tden\t"), "token 4 differs: {gold}, line 6 has 'dem', but"),
        (TARGET[: TARGET.index("5\tArzt")], "line 6 ends the sentence"),
        (TARGET * 2, "line 10: sentence 2 is missing from {gold}"),
    ],
)
def test_different_tokens_are_refused_at_the_first_difference(xsrl, write, system, message):
    gold = write("gold", TARGET)
    assert message.format(gold=gold) in xsrl("score", gold, write("system", system), status=2)


def test_the_command_prints_json_or_a_table(xsrl, write):
    gold, system = write("gold", ENGLISH), write("system", ENGLISH.replace("ARGM-TMP", "_"))
    arguments = json.loads(xsrl("score", gold, system, "--json"))["arguments"]["labelled"]
    assert (arguments["precision"], arguments["recall"]) == (100, 50)
    assert "66.67" in xsrl("score", gold, system)


@pytest.mark.shared_data
@pytest.mark.parametrize(
    ("name", "official"),
    {
        "de": 44.26,
        "es": 50.72,
        "fi": 48.65,
        "fr": 58.66,
        "it": 48.49,
        "pt_bosque": 50.33,
        "zh": 49.22,
    }.items(),
)
def test_no_arguments_scores_as_the_official_scorer_does(data, name, official):
    gold = list(formats.sentences([str(data / f"srl/up1/{name}-up-test.conllu.gz")]))
    bare = [replace(s, predicates=[replace(p, arguments=[]) for p in s.predicates]) for s in gold]
    assert round(score(zip(gold, bare, strict=True))["conll09"]["labelled"]["f1"], 2) == official
