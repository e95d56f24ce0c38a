from dataclasses import replace

import numpy as np
import pytest
from helpers import linked, pairs_in, span_of, write

from scorer import Document, Entity, InputError, Link
from systems import registry
from systems.text import tags
from systems.text.lexicon import _MEASUREMENT
from systems.text.screen import Screen
from systems.text.sentences import Mention, sentences_of
from systems.text.tokeniser import tokenised
from systems.voting import VoteOptions, vote


def _labelled(text, **labels):
    entities = [Entity(label, (span_of(text, part.replace("_", " ")),)) for part, label in labels.items()]
    return Document("1", text, "es").annotated(entities)


def _answer(name, training, text, **settings):
    system = registry.find(name).create(settings)
    system.fit(training)
    return system.predict([Document("1", text, "es")])[0]


def _labels(document):
    return {document.text_of(entity): entity.label for entity in document.entities}


def test_dictionary_keeps_the_last_label_and_finds_whole_words_with_overlaps():
    training = [_labelled("tos", tos="Action"), _labelled("Tos seca", Tos="Concept", Tos_seca="Concept")]
    assert _labels(_answer("dictionary", training, "La TOS seca da tosferina")) == {
        "TOS": "Concept",
        "TOS seca": "Concept",
    }


def test_dictionary_links_every_pair_and_word2vec_the_nearest():
    training = [linked("Urea alta y sodio bajo", ("alta", "Urea"), ("bajo", "sodio"))]
    text = "Urea 41 mg/dl, y luego sodio alta. Otra urea."
    assert len(_answer("dictionary", training, text).relations) == 4
    assert pairs_in(_answer("word2vec", training, text)) == [("41 mg/dl", "Urea"), ("alta", "sodio")]


ENTITIES = [
    _labelled(
        "la hepatitis produce dolor agudo", hepatitis="Concept", produce="Action", dolor_agudo="Concept"
    )
] * 5


@pytest.mark.parametrize(
    ("settings", "text", "labels"),
    [
        ({}, "hepatitis (producen)", {"hepatitis": "Concept"}),
        ({"min_count": 6}, "hepatitis", {}),
        ({"model": "fasttext"}, "hepatitisB, producen", {"hepatitisB": "Concept", "producen": "Action"}),
        ({"vectors": "vectors.vec"}, "la gripe causa frío", {"gripe": "Concept", "causa": "Action"}),
        ({"vectors": "vectors.vec", "bigrams": True}, "molestia intensa", {"molestia intensa": "Concept"}),
    ],
)
def test_word2vec_gives_an_unseen_word_its_neighbours_label(settings, text, labels):
    vectors = {
        "hepatitis": "1 0 0",
        "gripe": "1 .1 0",
        "produce": "0 1 0",
        "causa": ".1 1 0",
        "frío": "-1 -1 0",
    }
    vectors |= dict.fromkeys(("dolor", "molestia", "agudo", "intensa"), "0 0 1")
    write(
        "vectors.vec",
        f"{len(vectors)} 3\n" + "".join(f"{word} {vector}\n" for word, vector in vectors.items()),
    )
    assert _labels(_answer("word2vec", ENTITIES, text, exact_matches=False, **settings)) == labels


def test_crf_finds_tests_of_several_words():
    names = ["ácido úrico", "calcio iónico", "sodio sérico", "urea total"]
    training = [
        linked(f"Tiene {name} de {n}1 mg.", (f"{n}1 mg", name), id=str(n)) for n, name in enumerate(names * 3)
    ]
    assert pairs_in(_answer("crf", training, "Tiene ácido úrico de 77 mg.")) == [("77 mg", "ácido úrico")]


def test_tokens_and_sentences_fall_as_the_organisers_do():
    text = "Il dott. rossi: anti-HBc 3,2mg, 45% (ng/ml). Etorri zen 3. egunean.\nHb 12\nUrea\nalta"
    sentences = [
        "|".join(text[a:b] for a, b in sentence) for sentence in tokenised(Document("1", text)).sentences
    ]
    assert sentences == [
        "Il|dott|.|rossi|:|anti-HBc|3,2mg|,|45%|(|ng|/|ml|)|.",
        "Etorri|zen|3|.|egunean|.",
        "Hb|12",
        "Urea|alta",
    ]
    assert len(tokenised(Document("1", text, is_sentence=True)).sentences) == 1


def test_the_screen_drops_plain_sentences_and_keeps_results_even_where_they_are_rare():
    for count in (100, 2000):
        documents = [linked("Urea 41 mg/dl", ("41 mg/dl", "Urea"))] * 30 + [linked("Acude por dolor")] * count
        screen = Screen.fit([sentence for document in documents for sentence in sentences_of(document)])
        asked = sentences_of(Document("1", "Sodio 7 mg/dl. Acude por dolor."))
        assert screen.passed(asked, 0.5) == asked[:1]
        assert screen.passed(asked, 0) == asked


def test_decoding_never_opens_with_an_inside_tag():
    odds = np.log([[0.1, 0.3, 0.6], [0.2, 0.1, 0.7], [0.9, 0.05, 0.05]])
    assert [mention[:2] for mention in tags.likeliest(odds, ["O", "B-S", "I-S"])] == [("S", (0, 1))]


def test_a_discontinuous_mention_is_tagged_where_its_words_are_free():
    mentions = [Mention("A", (0, 3)), Mention("A", (0, 1))]
    assert tags.encode(mentions, 4, ["B-A", "I-A"]) == ["B-A", "I-A", "O", "B-A"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (VoteOptions(vote="majority"), ["b"]),
        (VoteOptions(vote="majority", weights="3:1:1"), ["a", "b"]),
        (VoteOptions(), []),
        (VoteOptions(quorum=0.25), ["a", "b"]),
    ],
)
def test_voting(options, kept):
    def answer(**confidences):
        document = linked("t a b c")
        ends = {name: Entity("RML", (span_of(document.text, name),)) for name in confidences}
        return [
            document.annotated(
                links=[Link("REL", ends[n], Entity("EVENT", ((0, 1),)), c) for n, c in confidences.items()]
            )
        ]

    (voted,) = vote([answer(a=0.9, b=0.5), answer(b=0.5), answer(c=0.3)], options)
    assert [result for result, _ in pairs_in(voted)] == kept


@pytest.mark.parametrize("confidence", [87, -0.2])
def test_a_vote_by_confidence_refuses_one_that_is_no_probability(confidence):
    document, entity = Document("7", "dolor"), Entity("Concept", ((0, 5),), confidence)
    answers = [[document], [document.annotated([entity])], [document]]
    with pytest.raises(InputError, match=f"member 2 .* a confidence of {confidence}.* set vote=majority"):
        vote(answers, VoteOptions())
    assert vote(answers, VoteOptions(vote="majority")) == [document]


@pytest.mark.parametrize("confidence", [0.1, 87])
def test_given_entities_are_not_voted_on(confidence):
    entity = Entity("Concept", ((0, 5),), confidence)
    document = Document("7", "dolor", entities=(entity,), given="entities")
    (voted,) = vote([[document], [document]], VoteOptions())
    assert repr(voted.entities) == repr((entity,))


def test_a_vote_keeps_the_stronger_of_two_readings_but_not_of_one_members_nested_entities():
    document = Document("1", "dolor agudo causa fiebre")

    def entity(label, words, confidence):
        return Entity(label, (span_of(document.text, words),), confidence)

    pain, fever = entity("Concept", "dolor agudo", 0.99), entity("Concept", "fiebre", 0.99)
    nested = entity("Predicate", "agudo", 0.9)
    verb, noun = entity("Action", "causa", 0.95), entity("Concept", "causa", 0.9)
    first = document.annotated(
        [pain, nested], [Link("causes", fever, pain, 0.9), Link("in", noun, pain, 0.9)]
    )
    second = document.annotated([verb], [Link("causes", pain, fever, 0.95)])
    (voted,) = vote([[first], [second]], VoteOptions())
    assert set(voted.entities) == {pain, nested, verb, fever}
    assert [link[:3] for link in voted.links()] == [("causes", pain, fever)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"windw": 2}, "Did you mean 'window'"),
        ({"size": "big"}, "whole number"),
        ({"size": 0}, "from 1"),
        ({"bigrams": "maybe"}, "true or false"),
    ],
)
def test_bad_options_say_what_is_expected(settings, message):
    with pytest.raises(InputError, match=message):
        registry.find("word2vec").options(settings)


def test_training_reports_the_gold_that_it_cannot_reach(caplog):
    across = linked("Se pidió urea. Salió alta.", ("alta", "urea"))
    _answer("dictionary", [across, replace(across, id="2")], "")
    assert "skips 2 relations across sentences" in caplog.text


def test_a_list_of_numbers_is_read_once_and_a_size_keeps_its_unit():
    found = [(match[0], match[1]) for match in _MEASUREMENT.finditer("109,113,65 y 5x2.5 cm")]
    assert found == [("109,113,65", None), ("5", None), ("5 cm", " cm")]
