from hypothesis import given
from hypothesis import strategies as st

from xsrl_core.corpus.records import Argument, Predicate
from xsrl_core.projection.project import Link, default_density, project
from xsrl_core.scoring.measures import labelled_arguments
from xsrl_core.settings import Project

# I have urged you to act today / Ich habe Sie zum Handeln gedrängt
ENGLISH = [
    Predicate(1, "have.01", verbal=False),
    Predicate(
        2, "urge.01", [Argument(0, "A0", 0.5), Argument(4, "C-V"), Argument(6, "AM-TMP")], True
    ),
    Predicate(5, "act.02", [Argument(3, "A0")], True),
]
GERMAN = ["Ich", "habe", "Sie", "zum", "Handeln", "gedrängt"]
LINKS = [Link(0, 0, 0.8), Link(1, 1, 1), Link(3, 2, 1), Link(4, 3, 1), Link(2, 5, 0.9)]


def test_projection_records_what_is_unknown_and_what_was_lost():
    sentence, left_behind = project(ENGLISH, GERMAN, LINKS, Project())
    assert sentence.predicates == [
        Predicate(5, "urge.01", [Argument(0, "A0", 0.4)], True, 0.9, lost_roles=["AM-TMP"])
    ]
    assert sentence.unknown_roles == sentence.unknown_predicates == [4]
    assert left_behind == dict.fromkeys(
        ("predicate_not_verbal", "predicate_unaligned", "argument_unaligned"), 1
    )


def test_all_predicates_on_request():
    sentence, _ = project(ENGLISH, GERMAN, LINKS, Project(predicates="all"))
    assert [predicate.roleset for predicate in sentence.predicates] == ["have.01", "urge.01"]


@given(st.permutations(range(7)), st.sets(st.integers(0, 6)))
def test_a_dependency_carries_over_exactly_when_both_ends_are_linked(target, linked):
    links = [Link(i, target[i], 1) for i in linked]
    sentence, _ = project(ENGLISH, ["x"] * 7, links, Project())
    assert labelled_arguments(sentence.predicates) == {
        (target[p], target[a], role)
        for p, a, role in labelled_arguments(ENGLISH)
        if {p, a} <= linked
    }


def test_the_papers_densities():
    assert [default_density(code) for code in ("de", "zh", "zh-Hans")] == [0.8, 0.6, 0.6]
