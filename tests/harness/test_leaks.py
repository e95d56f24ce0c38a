"""Nothing that is scored is trained on, in whatever guise."""

import random
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import SAMPLE, SAMPLE_BRAT, linked, write

import harness
from harness.store.exports import write_documents
from harness.store.writing import Writer
from harness.tasks.copies import Originals
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document
from scorer.formats.catalogue import FORMATS

SIGNATURE = "\nFirmado electrónicamente por el médico de guardia el 3 de mayo."


def save(documents, name, format="jsonl"):
    write_documents(Writer(), documents, Path(name), FORMATS[format])


def training_ids(task, names=("train",), split="dev", fold=None):
    return [document.id for document in TrainingData(Corpus(task)).documents(names, split, fold)]


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text + "\n",
        lambda text: text + SIGNATURE,
        lambda text: SIGNATURE + "\n" + text,
        lambda text: text.upper().replace(". ", ".\r\n"),
        lambda text: unicodedata.normalize("NFD", text).replace("/", " / "),
        lambda text: text.replace(" de ", " del ", 1),
        lambda text: text[: len(text) // 2].rpartition(" ")[0],
        lambda text: text + SIGNATURE * 20,
    ],
)
@pytest.mark.parametrize("dev_ending", ["", "\nRevisado por la unidad."])
def test_a_disguised_copy_of_a_document_is_dropped_and_counted(caplog, disguise, dev_ending):
    pool = Corpus("sample").pool
    dev, train = pool[:8], pool[8:]
    copies = [Document(f"copy-{document.id}", disguise(document.text)) for document in dev]
    save([replace(document, text=document.text + dev_ending) for document in dev], "dev.jsonl")
    save(train + copies, "train.jsonl")
    task = write("t.toml", 'train = "train.jsonl"\ndev = "dev.jsonl"')
    assert training_ids(task) == [document.id for document in train]
    assert "Dropped 8 of 32 training documents" in caplog.text


def test_a_near_copy_in_another_fold_is_dropped():
    pool = Corpus("sample").pool
    save([*pool[:5], replace(pool[0], id="999", text=pool[0].text + SIGNATURE)], "all.jsonl")
    kept = training_ids(write("t.toml", 'train = "all.jsonl"'), fold=(0, 4))
    assert kept == [document.id for document in pool[1:4]]


@pytest.mark.parametrize(("whole", "leaks"), [("", False), (", whole = true", True)])
def test_dev_sentences_on_other_lines_stay_only_in_an_official_training_set(whole, leaks):
    corpus = Corpus("sample-brat")
    dev = corpus.documents("dev", corpus.task.scenarios[0])
    save(corpus.pool + dev, "train.ann", "brat-sentences")
    lines = f"train = {{path = 'train.ann'{whole}}}\ndev = '{SAMPLE_BRAT / 'dev.ann'}'"
    task = write("t.toml", f"format = 'brat-sentences'\n{lines}")
    assert len(training_ids(task)) == len(corpus.pool) + leaks * len(dev)


@pytest.mark.parametrize("whole", ["", ", whole = true"])
def test_another_task_in_another_format_leaks_nothing(whole):
    pool = Corpus("sample").pool
    moved = [replace(d, id=f"x{n}", text=d.text.replace(". ", ".\n")) for n, d in enumerate(pool[1:])]
    save(moved, "other", "brat")
    write("other.toml", f"train = {{path = 'other'{whole}}}")
    kept = TrainingData(Corpus("sample")).documents(["train", "other.toml"], "dev", (0, 4))
    assert len(kept) > 24
    assert not {d.text.replace("\n", " ") for d in kept} & {d.text for d in pool[::4]}


def test_sentences_and_the_documents_that_hold_them_are_copies_of_each_other():
    document = Corpus("sample").pool[0]
    sentence = Document("1", max(document.text.split(". "), key=len), is_sentence=True)
    assert Originals([document]).is_copied_by(sentence)
    assert Originals([sentence]).is_copied_by(document)


def test_a_stock_phrase_does_not_make_a_copy():
    note = Corpus("sample").pool[0]
    assert not Originals([Document("1", "Sin hallazgos patológicos.")]).is_copied_by(
        replace(note, text=f"{note.text} Sin hallazgos patológicos.")
    )


def test_reports_on_one_form_are_copies_only_if_their_findings_are_the_same():
    form = (SAMPLE / "train.pubtator").read_text("utf-8").partition("|t|")[2].partition("\n")[0]
    values = iter(random.Random(0).sample(range(1000, 9999), 400))

    def report():
        a, b = f"{next(values)} UI", f"{next(values)} UI"
        return linked(f"{form} Amilasa {a}, lipasa {b}.", (a, "Amilasa"), (b, "lipasa"))

    scored = [report() for _ in range(100)]
    originals = Originals(scored)
    assert not any(originals.is_copied_by(report()) for _ in range(100))
    assert all(originals.is_copied_by(replace(d, text=d.text[:-1] + " y nada más")) for d in scored)


def test_a_pubtator_copy_of_e3c_holds_no_dev_document(real_data):
    corpus = Corpus("e3c-en")
    harness.convert(real_data / "e3c-en", "copy.pubtator")
    write("copy.toml", 'train = "copy.pubtator"')
    # With no fold held out of the copy, only the texts can tell.
    originals = Originals(corpus.fold((0, 4)))
    kept = {d.id for d in Corpus("copy.toml").pool if not originals.is_copied_by(d)}
    assert kept == {d.id for d in corpus.pool} - {d.id for d in corpus.fold((0, 4))}
