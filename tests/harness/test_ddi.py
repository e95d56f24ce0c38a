"""`ddi-2013`, on model-written sentences. The counts are those of evaluateDDI.jar."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from helpers import write, zip_of

import harness
from harness.tasks.corpus import Corpus
from scorer import Entity, Relation
from scorer.formats import catalogue, jsonl

D = "DDI-MedLine.d1"


def sentence(id, text, offsets, interactions):
    entities = "".join(
        f'<entity id="{id}.e{n}" charOffset="{own}" type="drug"/>\n' for n, own in enumerate(offsets)
    )
    pairs = "".join(
        f'<pair id="{id}.p{n}" e1="{id}.e{a}" e2="{id}.e{b}" '
        + (f'ddi="true" type="{interactions[a, b]}"/>\n' if (a, b) in interactions else 'ddi="false"/>\n')
        for n, (a, b) in enumerate(combinations(range(len(offsets)), 2))
    )
    return f'<sentence id="{id}" text="{text}">\n{entities}{pairs}</sentence>\n'


def document(id, *sentences):
    body = "".join(sentence(f"{id}.s{n}", *own) for n, own in enumerate(sentences))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<document id="{id}">\n{body}</document>\n'


GOLD = document(
    D,
    ("Zorbin raises oxamol and tiradex.", ["0-5", "14-19", "25-31"], {(0, 1): "mechanism", (0, 2): "effect"}),
    ("&#xd;&#xa;", [], {}),
    # The corpus does not always number the drugs in the text's order.
    ("Avoid Dr. Zorbin with oxamol.", ["22-27", "10-15"], {(0, 1): "advise"}),
)
RUN = "".join(
    f"{D}.s{s}|{D}.s{s}.e{a}|{D}.s{s}.e{b}|{answer}\n"
    for s, a, b, answer in [
        (0, 0, 1, "1|mechanism"),
        (0, 0, 2, "1|effect"),
        (0, 1, 2, "0|null"),
        (2, 0, 1, "1|advise"),
    ]
)
FIRST = RUN.splitlines(keepends=True)[0]
RIGHT = (3, 0, 0, 3, 0, 0)

PARITY = {
    "the gold": ("", "", RIGHT, 0.75),
    "a turned pair": (f"s0.e0|{D}.s0.e1", f"s0.e1|{D}.s0.e0", RIGHT, 0.75),
    "capitals": ("effect", "EFFECT", RIGHT, 0.75),
    "a further column": ("effect", "effect|0.9", RIGHT, 0.75),
    "CRLF": ("\n", "\r\n", RIGHT, 0.75),
    "a wrong type": ("1|mechanism", "1|effect", (2, 1, 1, 3, 0, 0), 0.4286),
    "no type": ("1|mechanism", "1|null", (2, 1, 1, 3, 0, 0), 0.5),
    "a miss": ("1|advise", "0|null", (2, 0, 1, 2, 0, 1), 0.5),
    "a false alarm": ("0|null", "1|effect", (3, 1, 0, 3, 1, 0), 0.6818),
}
TRAPS = {
    "an omitted interaction": (FIRST, "", (2, 0, 1, 2, 0, 1)),
    "a repeated line": (FIRST, FIRST * 2, RIGHT),
    "an empty line": (FIRST, FIRST + "\n", RIGHT),
    "a byte-order mark": (FIRST, "\ufeff" + FIRST, RIGHT),
    "a type on a 0": ("0|null", "0|effect", RIGHT),
    "no type on a 0": ("0|null", "0", RIGHT),
    "true for 1": ("1|effect", "true|effect", RIGHT),
    "advice": ("advise", "advice", RIGHT),
    "spaces": ("|", " | ", RIGHT),
    "a spreadsheet's tabs": ("|", "\t", RIGHT),
    "another document": (FIRST, FIRST + FIRST.replace("d1", "d9"), RIGHT),
}
NAME = "task9.2_TEAM_1.txt"


@pytest.fixture(autouse=True)
def corpus(isolated):
    said = [
        (f"Zorbin {verb} oxamol in case {n}.", ["0-5", "14-19"], {(0, 1): label} if label else {})
        for n in range(60)
        for verb, label in (("raises", "mechanism"), ("boosts", "effect"), ("trails", None))
    ]
    files = {
        f"DDICorpus/Train/DrugBank/{n}.xml": document(f"DDI-DrugBank.d{n}", *said[n * 15 : n * 15 + 15])
        for n in range(12)
    }
    Path("data/ddi-2013").mkdir(parents=True)
    zip_of(
        "data/ddi-2013/DDICorpus-2013.zip",
        files | {"DDICorpus/Test/Test for DDI Extraction task/MedLine/1.xml": GOLD},
    )


def result_of(path):
    (result,) = harness.score("ddi-2013", path).results
    return result


@pytest.mark.parametrize(("old", "new", "counts", "macro"), PARITY.values(), ids=PARITY)
def test_the_official_figures(old, new, counts, macro):
    result = result_of(write(NAME, RUN.replace(old, new)))
    assert (tuple(result["counts"].values()), round(result["macro"]["f1"], 4)) == (counts, macro)
    assert harness.validate("ddi-2013", NAME).faults == []


@pytest.mark.parametrize(("old", "new", "meant"), TRAPS.values(), ids=TRAPS)
def test_what_the_official_scorer_misreads_counts_as_meant_and_is_invalid(old, new, meant):
    result = result_of(write(NAME, RUN.replace(old, new)))
    assert (tuple(result["counts"].values()), result["official_reads_as_meant"]) == (meant, False)
    assert not harness.validate("ddi-2013", NAME, fix="task9.2_TEAM_2.txt")
    assert harness.validate("ddi-2013", "task9.2_TEAM_2.txt")
    assert tuple(result_of("task9.2_TEAM_2.txt")["counts"].values()) == meant


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (RUN + FIRST.replace("mechanism", "int"), ":5: line 1 gives this pair another answer"),
        (RUN + FIRST.replace("s0.e1", "s2.e1"), ":5: the input has no pair"),
        (RUN.replace("effect", "efect"), ":2: unknown type 'efect'. Did you mean 'effect'?"),
        (RUN.replace("|", " "), ":1: cannot read"),
        (RUN.replace("d1", "d777"), "no pair is one of the input's"),
    ],
)
def test_what_cannot_be_told_is_refused(cli, lines, message):
    ran = cli("score", "ddi-2013", write(NAME, lines))
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_the_name_of_the_file_is_checked():
    (odd,) = harness.validate("ddi-2013", write("run.txt", RUN)).problems
    (fatal,) = harness.validate("ddi-2013", write("task9.2_TEAM_1", RUN)).problems
    assert (odd.is_fault, fatal.is_fault) == (False, True)


def test_a_submission_lists_every_pair_under_the_corpus_ids():
    mine = write(
        "mine.py",
        "from scorer import Link\nfrom systems import System\n\nclass Mine(System):\n"
        "    def fit(self, documents): pass\n"
        "    def predict(self, documents):\n"
        "        return [d.annotated(d.entities, [Link('effect', *d.entities[:3:2]), Link('advise', *d.entities[3:])])"
        " for d in documents]\n",
    )
    for _ in range(2):  # the second time from the cache
        harness.submit("ddi-2013", f"{mine}:Mine", "out")
        assert Path("out/task9.2_relboard_1.txt").read_text() == RUN.replace("1|mechanism", "0|null")


def test_crf_learns_the_types_and_every_report_shows_the_further_figures(cli):
    (result,) = harness.run("ddi-2013", "crf", record=True).results
    assert (result["f1"], result["effect"]["f1"], result["macro"]["f1"]) == (1, 1, 0.5)
    assert harness.leaderboard("ddi-2013").results[0]["macro"] == result["macro"]
    assert cli("leaderboard", "ddi-2013", "--out", "page.html").status == cli("check", "ddi-2013").status == 0
    for page in ("page.html", "leaderboards/ddi-2013.md"):
        assert "detection" in Path(page).read_text()


def test_the_corpus_keeps_its_sentences_and_dev_is_cut_by_document():
    corpus = Corpus("ddi-2013")
    (gold,) = corpus.documents("test", corpus.task.scenarios[0])
    assert [gold.text_of(entity) for entity in gold.entities] == [
        "Zorbin",
        "oxamol",
        "tiradex",
        "oxamol",
        "Zorbin",
    ]
    assert len(gold.sentences) == 2
    assert [d.id for d in corpus.documents("dev", corpus.task.scenarios[0])] == [
        f"DDI-DrugBank.d{n}" for n in (0, 4, 8)
    ]


def test_the_xml_is_recognised_and_its_ids_survive_json_lines():
    harness.convert(write("one.xml", GOLD), "one.jsonl")
    harness.convert("one.jsonl", "pairs.txt", to="ddi-pairs")
    assert Path("pairs.txt").read_text() == RUN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"25-31"', '"25-99"', "no place in its sentence"),
        ('"25-31"', '"25"', "Expected FIRST-LAST"),
        (f'e2="{D}.s0.e1"', 'e2="x"', "x is not defined"),
        ('ddi="false"', 'ddi="no"', "Write true or false"),
        (' type="drug"', "", "has no 'type'"),
        ("</document>", "", "not well-formed"),
    ],
)
def test_damaged_xml_is_refused(old, new, message):
    assert message in str(catalogue.read(write("one.xml", GOLD.replace(old, new))).refusals()[0])


def gold_as_json_lines(name, change):
    (gold,) = harness.export("ddi-2013", "gold.jsonl", split="test")
    return str(write(name, "".join(jsonl.write([change(gold)]))))


def test_json_lines_count_whatever_their_direction_drug_labels_and_spelling(cli):
    def another_way(gold):
        entities = tuple(Entity("DRUG", entity.spans) for entity in gold.entities)
        relations = tuple(
            Relation(r.label.title().replace("dvise", "dvice"), r.target, r.source) for r in gold.relations
        )
        return replace(gold, entities=entities, relations=relations)

    mine = gold_as_json_lines("mine.jsonl", another_way)
    assert (result_of(mine)["f1"], result_of(mine)["official_reads_as_meant"]) == (1, True)
    assert harness.run("ddi-2013", mine, split="test").results[0]["f1"] == 1
    assert "`submit ddi-2013 FILE`" in cli("convert", mine, "pairs.txt", "--to", "ddi-pairs").err
    harness.submit("ddi-2013", mine, NAME)
    assert Path(NAME).read_text() == RUN


def test_a_vote_adds_up_both_directions():
    def turned(gold):
        return replace(gold, relations=tuple(Relation(r.label, r.target, r.source) for r in gold.relations))

    vote = f"{gold_as_json_lines('turned.jsonl', turned)}+gold.jsonl"
    assert harness.run("ddi-2013", vote, split="test", settings={"quorum": 0.6}).results[0]["f1"] == 1


def test_a_relation_beside_the_given_drugs_is_left_out_with_a_warning(cli):
    def moved(gold):
        return replace(gold, entities=(gold.entities[0].shifted(1), *gold.entities[1:]))

    assert (
        "2 relations are left out"
        in cli("run", "ddi-2013", gold_as_json_lines("moved.jsonl", moved), "--split", "test").err
    )


def test_a_faulty_file_is_not_recorded_in_a_systems_place(cli):
    ran = cli("run", "ddi-2013", write(NAME, FIRST), "--split", "test", "--record")
    assert (ran.status, "not recorded" in ran.err, Path("leaderboards").exists()) == (2, True, False)


def test_a_run_is_not_converted_as_one_note(cli):
    assert "hold no text" in cli("convert", write(NAME, RUN), "out.jsonl").err


def test_a_corpus_with_other_types_is_told_what_to_do(cli):
    write("own/1.xml", GOLD.replace("effect", "synergy"))
    keys = "train = 'own'\ntest = 'own'\ngiven = 'entities'\n"
    assert (
        'metric = "strict"'
        in cli("score", write("a.toml", keys + "metric = 'ddi'"), "own", "--split", "test").err
    )
    (result,) = harness.score(write("b.toml", keys + "symmetric = true"), "own", split="test").results
    assert (result["part"], result["counts"]["correct_B"]) == ("relations", 3)
