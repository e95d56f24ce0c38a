import os
import random
from dataclasses import replace

import pytest
from helpers import case_reports, linked, pairs_in
from neural_cases import BACILLUS, FEW, neural_system, strict_f1

from harness.runs.recipe import Recipe
from harness.tasks.corpus import Corpus
from scorer import Document
from systems import registry
from systems.neural.pieces import Pieces, windows
from systems.text.sentences import sentences_of

torch = pytest.importorskip("torch", reason="needs the neural extra")


from systems import marker  # noqa: E402
from systems.neural import augmentation, training  # noqa: E402
from systems.neural.encoder import Encoder  # noqa: E402
from systems.neural.pair_head import Neighbours  # noqa: E402

NAMES = ["marker", "mbert", "joint"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["wordpiece", "bpe"])
def test_overfits_one_to_many_and_many_to_one_links(name, kind, tiny_encoders):
    system = neural_system(name, tiny_encoders[kind])
    system.fit(FEW)
    assert strict_f1(system, FEW) == 1


@pytest.mark.parametrize("name", ["mbert", "joint"])
def test_overfits_typed_relations(name, tiny_encoders):
    documents = Corpus("sample-brat").pool[:4]
    system = neural_system(name, tiny_encoders["sentencepiece"], epochs=90)
    system.fit(documents)
    assert strict_f1(system, documents, "ehealthkd") == 1


def test_joint_relates_concepts_across_sentences(tiny_encoders, tmp_path):
    documents = case_reports()[::4]
    system = neural_system("joint", tiny_encoders["wordpiece"], epochs=40, members=2, batch_size=2)
    system.fit(documents)
    system.save(tmp_path)
    loaded = neural_system("joint", tiny_encoders["wordpiece"], members=2)
    loaded.load(tmp_path)
    assert [strict_f1(loaded, documents, metric) for metric in ("cdr-relations", "cdr-disease-ids")] == [1, 1]
    assert [d.concept_relations for d in loaded.predict([Document("1", ""), Document("2", "None.")])] == [
        (),
        (),
    ]


def test_mbert_finds_mentions_and_their_ids_where_it_has_no_pairs_to_learn(tiny_encoders):
    documents = case_reports()[::8]
    system = neural_system("mbert", tiny_encoders["wordpiece"], epochs=40)
    system.fit(documents)
    assert strict_f1(system, documents, "cdr-disease-ids") == 1


@pytest.mark.parametrize("name", NAMES)
def test_finds_a_relation_beyond_piece_512(name, tiny_encoders):
    far = linked("sin dolor " * 300 + "Urea 44 mg/dl", ("44 mg/dl", "Urea"))
    system = neural_system(name, tiny_encoders["wordpiece"], epochs=30)
    system.fit([far, FEW[2]])
    assert strict_f1(system, [far]) == 1


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece"])
def test_words_to_pieces_and_back(kind, tiny_encoders):
    encoder = Encoder(tiny_encoders[kind])
    (sentence,) = sentences_of(Document("1", "Glucemia  182 mg/dl, creatinina 1,3 y triglicéridos 88%."))
    (pieces,) = encoder.split([sentence])
    spelt = [encoder.framing.tokeniser.decode(pieces.ids[a:b]).replace(" ", "") for a, b in pieces.words]
    assert all(word in own for word, own in zip(sentence.words, spelt, strict=True))
    assert spelt[0] == "Glucemia"


def test_words_that_one_piece_would_cover_get_their_own(tiny_encoders):
    encoder = Encoder(tiny_encoders["bpe"])
    tokeniser = encoder.framing.tokeniser
    tokeniser.add_tokens(["4-5", "(+)"])
    spans = ((0, 4), (5, 6), (6, 7), (7, 8), (9, 10), (10, 11), (11, 12), (13, 14))
    (sentence,) = sentences_of(Document("1", "Urea 4-5 (+) .", sentences=(spans,)))
    (pieces,) = encoder.split([sentence])
    assert [tokeniser.decode(pieces.ids[a:b]).strip() for a, b in pieces.words] == sentence.words


def test_windows_keep_each_piece_once():
    for length in range(1, 60):
        cut = list(windows(length, 12))
        assert [n for w in cut for n in range(w.keep_from, w.keep_to)] == list(range(length))
        assert all(w.start <= w.keep_from and w.keep_to <= w.end <= w.start + 12 for w in cut)


def test_marker_makes_the_papers_examples():
    pieces = Pieces([10, 11, 12, 13], [(0, 1), (1, 2), (2, 3), (3, 4)])
    examples = list(marker.source_examples(sentences_of(BACILLUS)[0], pieces))
    assert [example.pieces.ids for example in examples] == [[-1, 10, 11, 12, 13], [10, 11, 12, -1, 13]]
    assert [[mention.words for mention in example.mentions] for example in examples] == [[(1,)], [(1,)]]
    assert list(marker.source_examples(sentences_of(FEW[3])[0], pieces)) == [(pieces, ())]


def test_marker_starts_from_gold_targets(tiny_encoders):
    system = neural_system("marker", tiny_encoders["wordpiece"])
    system.fit(FEW)
    one_target = linked(BACILLUS.text, ("negativos", "bacilo")).without_gold("targets")
    answers = system.predict([one_target, replace(one_target, entities=())])
    assert list(map(pairs_in, answers)) == [[("negativos", "bacilo")], []]


LONG = linked(
    "Varón de 61 años con fiebre y tos – pesa 80,5 kg – que tiene urea de 10,5 g/dl tras una caída",
    ("10,5 g/dl", "urea"),
)


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece"])
def test_augmentation_changes_words_and_numbers_but_no_annotation(kind, tiny_encoders, tmp_path, monkeypatch):
    options = registry.find("marker").options({"encoder": tiny_encoders[kind]})
    sentences = sentences_of(LONG) + sentences_of(BACILLUS)
    copies, too_short = augmentation.copies(sentences, [6, 6], options, 0, tmp_path)
    assert (len(copies), too_short) == (6, [])
    for copy in copies:
        assert [copy.text[slice(*copy.entity(n).extent)] for n in range(2)] == ["urea", "10,5 g/dl"]
        assert copy.text.count(" – ") == 2
        assert (
            sum(old != new and old.isalpha() for old, new in zip(sentences[0].words, copy.words, strict=True))
            >= 6
        )
    assert {"61"} < {copy.words[2] for copy in copies} | {"61"} <= {"59", "60", "61", "62", "63"}

    monkeypatch.setattr(augmentation, "_propose", None)
    assert augmentation.copies(sentences, [6, 6], options, 0, tmp_path)[0] == copies


def test_numbers_move_a_little_and_keep_their_look():
    rng = random.Random(0)
    moved = {
        word: {augmentation.moved_number(word, rng) for _ in range(60)}
        for word in ("1", "80,5", "0.0", "1.500", "B12")
    }
    assert list(moved.values()) == [
        {"0", "1", "2", "3"},
        {"80,4", "80,5", "80,6"},
        {"0.0", "0.1"},
        {"1.500"},
        {"B12"},
    ]


def test_validation_documents_are_neither_augmented_nor_trained_on(tiny_encoders, monkeypatch):
    augmented, sizes = set(), {}
    monkeypatch.setattr(
        augmentation, "copies", lambda own, *_: [augmented.add(s.document.id) or [] for s in own]
    )
    monkeypatch.setattr(
        marker.Marker,
        "train",
        lambda _, name, epochs, held: sizes.update({name: (len(epochs[0]), len(held))}),
    )
    neural_system("marker", tiny_encoders["wordpiece"], augment=True).fit(
        [replace(LONG, id=str(n)) for n in range(20)]
    )
    assert (len(augmented), sizes) == (18, {"targets": (18, 2), "sources": (18, 2)})


def test_mbert_samples_negative_pairs(tiny_encoders, monkeypatch):
    seen = {}
    for ratio in (None, 0.2):
        system = neural_system("mbert", tiny_encoders["wordpiece"], negative_ratio=ratio)
        monkeypatch.setattr(
            system, "train", lambda name, epochs, ratio=ratio: seen.update({ratio: len(epochs[0])})
        )
        system.fit(FEW)
    assert seen == {None: 8, 0.2: 7}


def test_joint_drops_a_sure_link_from_a_doubtful_result(tiny_encoders):
    system = neural_system("joint", tiny_encoders["wordpiece"])
    system.fit(FEW)
    with torch.no_grad():  # the same tags, with little to choose between them
        for weights in system.network.tagger.parameters():
            weights *= 0.05
    assert strict_f1(system, FEW) == 0
    system.options = replace(system.options, threshold=0.3)
    assert strict_f1(system, FEW) == 1


def test_joint_drops_a_sure_relation_between_doubtful_entities(tiny_encoders):
    documents = Corpus("sample-brat").pool[:4]
    system = neural_system("joint", tiny_encoders["sentencepiece"], epochs=90)
    system.fit(documents)
    with torch.no_grad():
        for weights in system.network.tagger.parameters():
            weights *= 0.05
    found, given = (system.predict([d.without_gold(kind) for d in documents]) for kind in ("", "entities"))
    assert all(d.entities and not d.relations for d in found)
    assert all(d.relations for d in given)


def test_members_are_averaged_saved_and_loaded(tiny_encoders, tmp_path):
    def confidences(system):
        return [link.confidence for link in system.predict([FEW[2].without_gold()])[0].links()]

    one, two, loaded = (neural_system("joint", tiny_encoders["wordpiece"], members=n) for n in (1, 2, 2))
    one.fit(FEW)
    two.fit(FEW)
    torch.testing.assert_close(two.network.state_dict(), one.network.state_dict(), rtol=0, atol=0)
    two.save(tmp_path)
    loaded.load(tmp_path)
    assert strict_f1(loaded, FEW) == 1
    assert confidences(loaded) == confidences(two) != confidences(one)

    with torch.no_grad():  # the second member now denies every link
        getattr(loaded, "network-2").pairs.output.bias -= 1000
    loaded.options = replace(loaded.options, threshold=0.3)
    assert confidences(loaded) == pytest.approx([0.5, 0.5], abs=0.05)


def test_a_pair_hears_only_the_pairs_of_its_own_sides():
    torch.manual_seed(0)
    neighbours = Neighbours().eval()
    sources, targets = torch.tensor([0, 1, 3]), torch.tensor([1, 2, 4])
    hidden = torch.randn(3, neighbours.message.in_features)
    changed = hidden.clone()
    changed[0] = torch.randn_like(changed[0])
    before, after = (neighbours(pairs, sources, targets, 5) for pairs in (hidden, changed))
    assert not torch.allclose(before[1], after[1])
    assert torch.equal(before[2], after[2])


@pytest.mark.parametrize(
    ("message", "hearers"),
    [(0, [1]), (1, [2]), (2, [3]), (3, [4])],
    ids=["sources", "before", "after", "targets"],
)
def test_each_message_keeps_the_route_that_saved_weights_learnt(message, hearers):
    torch.manual_seed(0)
    neighbours = Neighbours().eval()
    sources, targets = torch.tensor([(0, 1), (0, 2), (3, 0), (1, 4), (5, 1)]).T
    hidden = torch.randn(5, neighbours.message.in_features)
    changed = torch.cat([torch.randn_like(hidden[:1]), hidden[1:]])
    with torch.no_grad():
        for n, weights in enumerate(neighbours.message.weight.chunk(4)):
            weights *= n == message
    before, after = (neighbours(pairs, sources, targets, 6) for pairs in (hidden, changed))
    assert [n for n in range(1, 5) if not torch.equal(before[n], after[n])] == hearers


def test_a_joint_model_without_neighbours_opens(tiny_encoders, tmp_path):
    saved, loaded = (neural_system("joint", tiny_encoders["wordpiece"], neighbours=False) for _ in range(2))
    saved.fit(FEW)
    saved.save(tmp_path)
    loaded.load(tmp_path)
    assert strict_f1(loaded, FEW) == 1


def test_a_resumed_run_equals_an_unbroken_one(tiny_encoders, tmp_path, monkeypatch, caplog):
    settings = {"epochs": 4, "layer_decay": 0.9}
    unbroken, broken, resumed = (
        neural_system("joint", tiny_encoders["bpe"], folder, **settings)
        for folder in (None, tmp_path, tmp_path)
    )
    unbroken.fit(FEW)
    rate = training._rate
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(training, "_rate", lambda step, *rest: rate(step, *rest) / (step < 2))
        broken.fit(FEW)
    resumed.fit(FEW)
    assert "resuming after epoch 2" in caplog.text
    assert resumed.resumed_seconds > 0
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


@pytest.mark.skipif(
    not os.environ.get("RELBOARD_TEST_HUB"), reason="downloads an encoder: set RELBOARD_TEST_HUB=1"
)
def test_a_short_run_on_a_real_encoder():
    system = Recipe.of("joint-small", {"epochs": 20, "digit_share": 1}).members[0].create(seed=0)
    system.fit(FEW)
    assert strict_f1(system, FEW) == 1
