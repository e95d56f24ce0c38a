"""A corpus like BioRED, with typed, unordered relations between concepts, from a task file alone."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import file_of, plugin, results_of, write

import harness
from harness.runs.executors import Workers
from harness.runs.plan import Run
from harness.runs.recipe import Recipe
from harness.runs.runner import carry_out
from harness.store import shelf
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import ConceptRelation, Document, Entity
from scorer.formats import jsonl
from systems.voting import VoteOptions, vote

BLOCK = """ID|t|Zorbin y temblor.
ID|a|Los genes KX1/2 FILLER.
ID→0→6→Zorbin→Chemical→MESH:D1
ID→9→16→temblor→Disease→D2
ID→28→33→KX1/2→Gene→71,72
ID→Cause→MESH:D1→D2→Novel
ID→Bind→71→MESH:D1→No
ID→Bind→72→MESH:D1→No

"""
GIVEN = '[[scenario]]\nsubtasks = "B"\ngiven = "entities"\n'


def blocks(ids, filler):
    return "".join(BLOCK.replace("ID", str(id)).replace("FILLER", filler) for id in ids).replace("→", "\t")


def task_of(keys="symmetric = true\n"):
    write(
        "train.pubtator",
        blocks(range(1, 4), "se expresan en el corazón")
        .replace("Zorbin y", "Lumeta o")
        .replace("Zorbin", "Lumeta")
        .replace("Los genes", "Sin duda,"),
    )
    write("dev.pubtator", blocks(range(4, 12), "faltan"))
    return write("red.toml", f'train = "train.pubtator"\ndev = "dev.pubtator"\nmetric = "concepts"\n{keys}')


def answering(*triples, name="mine.py"):
    relations = [ConceptRelation(*triple.split()) for triple in triples]
    gene = Entity("Gene", ((28, 33),), 0.123456, ("71", "72"), ("KX1", "KX2"), ",")
    return plugin(f"[d.annotated([{gene}], concept_relations={relations}) for d in documents]", name)


def test_a_file_is_scored_with_its_errors(cli):
    task = task_of()
    write("run.txt", "4\tCause\tD2\tD1\n4\tCause\t71\tD1\n4\tBind\tD9\tD1\n")
    (result,) = results_of(cli("score", task, "run.txt", "--split", "dev", "--json"))
    assert result["counts"] == {"tp": 1, "fp": 2, "fn": 23}
    assert re.search(
        r"wrong label +4 +KX1/2 \[71\] → Zorbin \[D1\] \(Bind\)",
        cli("score", task, "run.txt", "--errors").out,
    )


@pytest.mark.parametrize("scenario", ["", GIVEN])
def test_a_users_system_goes_the_whole_way(scenario):
    task, mine = task_of(f"symmetric = true\n{scenario}"), answering("Cause D2 D1", "Bind D1 D9")
    fresh, cached = (harness.run(task, mine, record=True).results[0]["counts"] for _ in range(2))
    assert fresh == cached == {"tp": 8, "fp": 8, "fn": 16}
    (record,) = shelf.load_all()
    assert record.results[0].predictions[0].entities[-1].concepts == ("71", "72")
    assert not re.search("KX|Zorbin", record.path.read_text())
    assert harness.check().passed

    (difference,) = harness.diff(task, "dev.pubtator", mine)
    assert len(difference.first.found_beyond(difference.second)) == 16
    answering()
    assert harness.check().changes[0].lost[0] == "4: Zorbin [D1] → temblor [D2] (Cause)"
    write("dev.pubtator", Path("dev.pubtator").read_text().replace("Cause", "Bind"))
    assert "the gold has changed" in harness.check().errors[0]


def test_cached_output_is_fresh_output():
    run = Run(TrainingData(Corpus(task_of())), Recipe.of(answering("Cause D1 D2 0.9"), {}), "dev")
    fresh, cached = (repr(run.predictions(dict(next(carry_out([run], Workers()))[1]), 0)) for _ in range(2))
    assert (fresh, "'KX2'" in fresh, "0.1235" in fresh) == (cached, True, True)


def test_a_built_in_system_is_told_that_it_cannot(cli):
    ran = cli("run", task_of(), "word2vec")
    assert (ran.status, "needs relations between concepts" in ran.err) == (2, True)


def test_an_id_that_is_no_text_is_a_message(cli):
    mine = plugin("[d.annotated(concept_relations=[ConceptRelation('Bind', 71, 'D1')]) for d in documents]")
    assert "must be a str, and 71 is not" in cli("run", task_of(), mine).err


def test_a_misspelt_symmetric_label_is_a_message(cli):
    ran = cli("score", task_of('symmetric = ["Bnid"]'), "dev.pubtator")
    assert (ran.status, "Did you mean 'Bind'?" in ran.err) == (2, True)


def test_mentions_alone_are_no_gold(cli):
    task = task_of()
    write("dev.pubtator", re.sub(r".*\t(Cause|Bind)\t.*\n", "", Path("dev.pubtator").read_text()))
    assert "has no gold" in cli("score", task, "dev.pubtator", "--split", "dev").err


def test_a_macro_average_is_recorded_with_its_interval_and_test():
    task = task_of('average = "macro"')
    systems = answering("Cause D1 D2"), answering("Bind 71 D1", name="other.py")
    fresh = harness.compare(task, systems, record=True).results
    for first, second in (fresh, harness.leaderboard(task).results):
        assert [first[key] for key in ("f1", "f1_low", "f1_high")] == pytest.approx([0.5] * 3)
        assert (second["f1"], second["p_against_best"] < 0.05) == (pytest.approx(1 / 3), True)
    assert harness.check().passed


def test_votes_for_two_spellings_add_up():
    members = answering("Cause MESH:D1 D2", "Bind 71 D1"), answering("Cause D2 D1", name="other.py")
    counts = harness.run(task_of(), "+".join(members), settings={"quorum": 0.9}).results[0]["counts"]
    assert counts == {"tp": 8, "fp": 0, "fn": 16}


@pytest.mark.parametrize(
    ("by", "kept"),
    [("confidence", {"D2": 0.45, "D4": 0.55}), ("majority", {"D1": 0.5, "D2": 0.5, "D3": 1, "D4": 1})],
)
def test_a_vote_averages_the_confidence_of_relations_between_concepts(by, kept):
    answers = [
        [Document("1", "a").annotated([], [], [ConceptRelation("CID", "C1", id, "", p) for id, p in own])]
        for own in ([("D1", 0.6), ("D2", 0.9), ("D3", 0.3), ("D4", 0.5)], [("D3", 0.3), ("MESH:D4", 0.6)])
    ]
    (voted,) = vote(answers, VoteOptions(vote=by))
    assert {r.target: r.confidence for r in voted.concept_relations} == pytest.approx(kept)


def test_a_relations_confidence_passes_through_the_cache_to_a_vote():
    found = "ConceptRelation('Cause', 'D1', 'D2', confidence={})"
    members = [
        plugin(f"[d.annotated(concept_relations=[{found.format(p)}]) for d in documents]", name)
        for p, name in ((0.9, "one.py"), (0.3, "other.py"))
    ]
    runs = [harness.run(task_of(), "+".join(members), settings={"quorum": q}) for q in (0.59, 0.61)]
    assert [run.results[0]["counts"]["tp"] for run in runs] == [8, 0]


def test_json_lines_keep_a_relations_confidence():
    document = Document("1", "a").annotated(
        concept_relations=[ConceptRelation("CID", "C1", "D1", "new", 0.25)]
    )
    (read,) = jsonl.read(file_of("".join(jsonl.write([document])), "a.jsonl")).documents
    assert repr(read.concept_relations) == repr(document.concept_relations)


def test_a_table_does_not_report_the_mentions_that_it_shows_as_lost(cli):
    write("red.pubtator", blocks([1], "faltan").replace("1\tCause\tMESH:D1\tD2\tNovel\n", ""))
    assert "entities outside relations: 1." in cli("convert", "red.pubtator", "red.csv").err


def test_a_vote_gives_an_entity_the_ids_that_most_gave():
    gene = Entity("Gene", ((0, 3),))
    answers = [
        [Document("1", "KX1").annotated([replace(gene, concepts=ids)])]
        for ids in [(), ("a",), ("b",), ("b",)]
    ]
    assert vote(answers, VoteOptions())[0].entities[0].concepts == ("b",)
