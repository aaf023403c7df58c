"""spaCy's German models give TIGER's relations, in which function words are heads."""

from __future__ import annotations

from xsrl_core.corpus.records import Sentence

SUBJECT = "sb"
# A function word's tag and its child's relation; and its own relation once the child is its head.
_PROMOTED = {
    ("ADP", "nk"): "case",
    ("AUX", "oc"): "aux",
    ("AUX", "pd"): "cop",
    ("CCONJ", "cj"): "cc",
}
_RELATIONS = (
    "sb=nsubj oa=obj oa2=obj og=obj da=iobj ep=expl op=obl sbp=obl mo=advmod ng=advmod oc=ccomp "
    "pd=xcomp rc=acl re=acl cj=conj cd=conj cp=mark pm=mark par=parataxis svp=compound pnc=flat "
    "app=appos root=root punct=punct case=case aux=aux cop=cop cc=cc"
)
_UNIVERSAL = dict(pair.split("=") for pair in _RELATIONS.split())


def to_universal(sentence: Sentence) -> Sentence:
    """Near enough to UD for the heads of arguments. All inside a noun's phrase is `nmod`."""
    tags, heads, relations = sentence.tags, sentence.heads, sentence.relations
    assert tags and heads and relations
    for word in reversed(range(len(heads))):  # of a preposition's children, the noun comes last
        while (head := heads[word]) is not None and head >= 0:
            demoted = _PROMOTED.get((tags[head], relations[word]))
            if not demoted or (demoted == "aux" and tags[word] not in ("VERB", "AUX")):
                break
            heads[:] = [word if other == head else other for other in heads]
            heads[word], relations[word] = heads[head], relations[head]
            heads[head], relations[head] = word, demoted
            if demoted == "case":
                break
    for word, relation in enumerate(relations):
        is_nominal = relation == "mo" and tags[word] in ("NOUN", "PROPN", "PRON", "NUM")
        relations[word] = "obl" if is_nominal else _UNIVERSAL.get(relation, "nmod")
    return sentence
