"""A corpus's splits, its gold files and the answers to it are all read alike."""

import json
import unicodedata
from pathlib import Path

import pytest
from helpers import plugin, write, zip_of

import harness
from harness.tasks.corpus import Corpus
from scorer import InputError

TASK = 'train = "train"\ntest = "test"'
SODIUM = "T1\tTest 0 5\tSodio\nT2\tValue 6 9\t140\n"


def f1s(answer, **more):
    return [result["f1"] for result in harness.score("t.toml", answer, **more).results]


def brat(path, text, annotations):
    write(f"{path}.txt", text)
    write(f"{path}.ann", annotations)


def xmi(path, text="Sodio 140", value="140"):
    return write(
        f"{path}.xmi",
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" xmlns:c="http:///c.ecore">'
        f'<c:Lab xmi:id="2" sofa="1" begin="6" end="9" kind="Value" value="{value}"/>'
        f'<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{text}"/></xmi:XMI>',
    )


@pytest.fixture
def brat_task():
    brat("train/a", "Cloro 101", "T1\tTest 0 5\tCloro\nT2\tValue 6 9\t101\nR1\tof Arg1:T2 Arg2:T1\n")
    write("t.toml", TASK)


@pytest.fixture
def xmi_task():
    xmi("train/a", "Cloro 101")
    xmi("train/d", "Fosfato 3")
    xmi("test/b")
    xmi("test/c", "Calcio 10")
    write("t.toml", TASK)


def test_every_split_takes_its_xmi_labels_from_the_same_feature(xmi_task):
    xmi("test/b", value="high")
    corpus = Corpus("t.toml")
    documents = [d for split in ("test", "train") for d in corpus.read(corpus.task.sources(split)[0])]
    assert {entity.label for document in documents for entity in document.entities} == {"Value"}


def test_an_xmi_answer_takes_its_labels_as_the_corpus_does(xmi_task):
    xmi("run/b", value="high")
    xmi("run/c", "Calcio 10")
    assert f1s("run")[-1] == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("b_ana", "Sodio 140", "no document is one of the input's"), ("b", " Sodio 140", "not the input's: b")],
)
def test_an_xmi_answer_is_checked_against_the_input(xmi_task, name, text, message):
    xmi(f"run/{name}", text)
    with pytest.raises(InputError, match=message):
        f1s("run", split="test")
    assert not harness.validate("t.toml", "run")


def test_xmi_gold_under_another_name_is_not_dropped(xmi_task):
    xmi("gold/b")
    xmi("gold/c_final", "Calcio 10")
    write("t.toml", 'train = "train"\ntest = { path = "test", gold = "gold" }')
    with pytest.raises(InputError, match="the input has no document c_final"):
        f1s("test")


def test_a_set_in_the_training_files_has_no_direction_in_the_test_files(brat_task):
    brat("train/c", "Sodio 140", SODIUM + "*\tEquiv T1 T2\n")
    brat("test/b", "Sodio 140", SODIUM + "R1\tEquiv Arg1:T2 Arg2:T1\n")
    brat("run/b", "Sodio 140", SODIUM + "R1\tEquiv Arg1:T1 Arg2:T2\n")
    assert f1s("run") == [1, 1]


def test_the_training_folders_configuration_holds_for_the_test_files(brat_task):
    write("train/annotation.conf", "[relations]\nhas Test:Test, Value:Value\n")
    brat("test/b", "Sodio 140", SODIUM + "R1\thas Value:T2 Test:T1\n")
    brat("run/b", "Sodio 140", SODIUM + "R1\thas Arg1:T1 Arg2:T2\n")
    assert f1s("run") == f1s("run", gold="test") == [1, 1]


@pytest.mark.parametrize("paths", [["p", "q"], ["q", "p"]])
def test_a_set_holds_for_all_the_paths_of_a_split(paths):
    brat("p/a", "Sodio 140", SODIUM + "R1\tEquiv Arg1:T2 Arg2:T1\n")
    brat("q/b", "Sodio 140", SODIUM + "*\tEquiv T1 T2\n")
    assert [d.unordered for d in Corpus(write("t.toml", f"train = {paths}")).pool] == [{"Equiv"}] * 2


def test_a_first_path_without_labels_does_not_erase_those_of_the_others(xmi_task):
    pilot = xmi("pilot/z")
    write(pilot, pilot.read_text().replace('kind="Value" value="140"', 'unit="mM"'))
    corpus = Corpus(write("t.toml", 'train = ["pilot", "train"]'))
    assert [d.entities[0].label for d in corpus.pool] == ["Value", "Value", "Lab"]


def test_a_chain_that_loses_its_symmetry_in_brat_is_counted():
    chain = "T3\tTest 10 12\tNa\nR1\tsame Arg1:T1 Arg2:T2\nR2\tsame Arg1:T2 Arg2:T3\n"
    brat("corpus/a", "Sodio 140 Na", SODIUM + chain)
    write("corpus/annotation.conf", "[relations]\nsame Arg1:Test, Arg2:Test, <REL-TYPE>:symmetric\n")
    assert harness.convert("corpus", "copy") == {
        "that relations have no direction, where they make no set": 2
    }


def urine(text):
    def line(number, label, words):
        return f"T{number}\t{label} {text.index(words)} {text.index(words) + len(words)}\t{words}\n"

    mentions = [("Test", text.split()[1]), ("Value", "+++"), ("Test", "Nitritos"), ("Value", "(-)")]
    lines = [line(number, *mention) for number, mention in enumerate(mentions, 1)]
    return text, "".join(lines) + "R1\tof Arg1:T2 Arg2:T1\n"


URINE = "Orina\nGlúcidé +++\nNitritos (-)\nSodio 140\n"
FORMS = [URINE, URINE.replace("\n", "\r\n"), unicodedata.normalize("NFD", URINE), URINE.replace("\n", " \n")]


@pytest.mark.parametrize("own", FORMS)
@pytest.mark.parametrize("of_gold", FORMS[:3])
def test_an_answer_on_another_form_of_the_text_is_right(brat_task, of_gold, own):
    brat("test/b", *urine(of_gold))
    brat("run/b", *urine(own))
    assert f1s("run") == [1, 1]
    if " \n" not in own:
        harness.convert("run", "run.jsonl")
        assert f1s("run.jsonl") == [1, 1]


def test_gold_in_another_format_is_named(brat_task):
    brat("test/b", "Sodio 140", SODIUM)
    harness.convert("test", "gold.jsonl")
    write("t.toml", 'train = "train"\ntest = { path = "test", gold = "gold.jsonl" }')
    with pytest.raises(InputError, match=r"gold\.jsonl: found no brat documents"):
        f1s("test")
    write("t.toml", 'train = "gold.jsonl"')
    with pytest.raises(InputError, match="test: found no jsonl documents"):
        f1s("gold.jsonl", gold="test")


def test_sentences_that_run_on_from_a_file_with_a_gap_get_their_own_ids():
    for name, ids in {"a": (1, 3), "b": (1, 2)}.items():
        lines = (json.dumps({"id": id, "text": f"{name}{id}", "is_sentence": True}) for id in ids)
        write(f"{name}.jsonl", "\n".join(lines))
    corpus = Corpus(write("t.toml", 'train = ["a.jsonl", "b.jsonl"]'))
    assert [document.id for document in corpus.pool] == ["1", "1-2", "2", "3"]


def test_a_submission_format_that_loses_the_labels_is_named(brat_task, caplog):
    brat("test/b", "Sodio 140", SODIUM + "R1\tof Arg1:T2 Arg2:T1\n")
    write("t.toml", f'{TASK}\nsubmission_format = "pubtator"')
    harness.convert("test", "run.pubtator")
    assert f1s("run.pubtator") == [0, 1]
    assert "its relations are labelled REL, and the gold's of" in caplog.text
    link = "Link('of', Entity('Value', ((6, 9),)), Entity('Test', ((0, 5),)))"
    harness.run("t.toml", plugin(f"[d.annotated(links=[{link}]) for d in documents]"), split="test")
    assert "pubtator cannot hold relations labelled of" in caplog.text


def test_a_pubtator_answer_without_texts_is_not_taken_for_a_split_that_is_numbered_alike():
    for split, text in {"train": "2|t|Cloro 101", "dev": "1|t|Sodio 140", "test": "1|t|Calcio 10"}.items():
        write(f"{split}.txt", f"{text}\n{text[0]}\tREL\t7-9\t0-5\n")
    write("t.toml", 'train = "train.txt"\ndev = "dev.txt"\ntest = "test.txt"')
    write("run.txt", "1\tREL\t7-9\t0-5\n")
    with pytest.raises(InputError, match="Give --split"):
        f1s("run.txt")
    assert f1s("run.txt", split="dev") == [1]


def test_a_gold_folder_that_holds_only_a_readme_leaves_the_split_blind(brat_task):
    write("test/b.txt", "Sodio 140")
    write("gold/README.md", "It comes in May.")
    assert not Corpus(write("t.toml", 'train = "train"\ntest = { path = "test", gold = "gold" }')).has_gold(
        "test"
    )


def test_a_blank_document_may_have_other_line_ends(brat_task):
    for folder, blank in {"test": "\n", "run": "\r\n"}.items():
        brat(f"{folder}/b", "Sodio 140", SODIUM)
        brat(f"{folder}/c", blank, "")
    assert f1s("run") == [1]


@pytest.mark.parametrize("force", [False, True])
def test_an_export_for_training_is_not_mixed_with_the_dev_documents(force):
    harness.export("sample", "out", split="train", to="brat")
    before = sorted(Path("out").iterdir())
    harness.export("sample", "out", split="train", to="brat")
    with pytest.raises(InputError, match="is no part of this export"):
        harness.export("sample", "out", training=True, to="brat", force=force)
    assert sorted(Path("out").iterdir()) == before


def inception_export(name, is_project):
    """Each document of the test split in a zip of its own, as INCEpTION exports it."""
    files = {"exportedproject.json": b"{}"} if is_project else {}
    for file in Path("test").iterdir():
        place = f"curation/{file.stem}.txt/CURATION_USER" if is_project else file.stem
        zip_of("document.zip", {f"{Path(place).name}.xmi": file.read_bytes()})
        files[f"{place}.zip"] = Path("document.zip").read_bytes()
    zip_of(name, files)
    return name


@pytest.mark.parametrize("is_project", [True, False])
def test_gold_may_be_an_inception_export(xmi_task, is_project):
    export = inception_export("export.zip", is_project)
    xmi("run/b")
    assert f1s("run", gold=export) == f1s("run", gold="test")
    assert f1s("run", gold=export)[-1] == pytest.approx(2 / 3)
    write("t.toml", f'train = "train"\ntest = "{export}"')
    assert f1s("run")[-1] == pytest.approx(2 / 3)


def test_an_inception_project_may_be_an_answer(xmi_task):
    assert f1s(inception_export("export.zip", is_project=True))[-1] == 1


def test_gold_may_be_in_the_corpus_format_where_answers_are_not(brat_task):
    brat("test/b", "Sodio 140", SODIUM)
    write("t.toml", f'{TASK}\nsubmission_format = "jsonl"')
    harness.convert("test", "run.jsonl")
    assert f1s("run.jsonl", gold="test")[-1] == 1
