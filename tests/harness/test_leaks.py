"""Nothing that is scored is trained on, in whatever guise."""

import random
import unicodedata
from dataclasses import replace
from itertools import compress
from pathlib import Path

import pytest
from helpers import SAMPLE_BRAT, linked, write

import harness
from harness.store.exports import write_documents
from harness.store.writing import Writer
from harness.tasks.copies import copies_among
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document, Entity, Link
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


def is_copy(document, of):
    return copies_among([document], [of])[0]


def test_sentences_and_the_documents_that_hold_them_are_copies_of_each_other():
    document = Corpus("sample").pool[0]
    sentence = Document("1", max(document.text.split(". "), key=len), is_sentence=True)
    assert (is_copy(sentence, document), is_copy(document, sentence)) == (True, True)


def test_a_stock_phrase_does_not_make_a_copy():
    note, phrase = Corpus("sample").pool[0], "Sin hallazgos patológicos."
    assert not is_copy(replace(note, text=f"{note.text} {phrase}"), Document("1", phrase))


def test_spaces_hide_no_copy_in_a_script_without_any():
    text = "患者男性，因发热三天入院。血糖升高，尿素正常，给予补液治疗后好转出院。"
    assert is_copy(Document("1", " ".join(text) + "签名"), Document("2", text))


def test_a_narrative_is_a_copy_even_with_other_units():
    story = " ".join(document.text for document in Corpus("sample").pool[:3])
    one, other = (linked(f"{story} Amilasa 77 {unit}.", (f"77 {unit}", "Amilasa")) for unit in ("UI", "U/l"))
    assert is_copy(replace(one, text=one.text + " Alta."), replace(other, text=other.text + " Ingresa."))


def test_a_section_that_was_carried_over_with_its_findings_makes_a_copy():
    pool = Corpus("sample").pool
    notes = [" ".join(document.text for document in own) for own in (pool[1:5], pool[5:9])]
    section = replace(pool[0], text=f"{pool[0].text} {pool[9].text}")
    assert is_copy(
        replace(section, text=f"{section.text} {notes[0]}"), Document("1", f"{notes[1]} {section.text}")
    )


HEADER = (
    "Hospital del valle, servicio de análisis clínicos. Informe de resultados de la muestra recibida hoy."
)
TESTS = [
    "amilasa",
    "lipasa",
    "urea",
    "sodio",
    "potasio",
    "cloro",
    "calcio",
    "yodo",
    "hierro",
    "cobre",
    "zinc",
    "boro",
]


def report(values, ending=""):
    lines = [f"{test} {value}" for test, value in zip(TESTS, values, strict=False)]
    text = f"{HEADER} {', '.join(lines)}. {ending}"
    links = []
    for line in lines:
        start, split = text.index(line), line.index(" ")
        result = Entity("RML", ((start + split + 1, start + len(line)),))
        links.append(Link("REL", result, Entity("EVENT", ((start, start + split),))))
    return Document("1", text).annotated(links=links)


@pytest.mark.parametrize("scored_ending", ["", "Visto por la unidad."])
def test_reports_on_one_form_are_copies_only_if_their_findings_are_the_same(scored_ending):
    rng = random.Random(0)
    results = list({tuple(rng.choices(["positivo", "negativo", "dudoso"], k=12)): 0 for _ in range(400)})
    scored = [report(values, scored_ending) for values in results[:200]]
    training = [report(values, "Firmado en el laboratorio.") for values in results]
    assert copies_among(training, scored) == [n < 200 for n in range(len(results))]


@pytest.mark.parametrize("scored", [report([1, 2, 3]), Document("1", HEADER)])
def test_one_short_or_blank_form_takes_no_longer_report_with_it(scored):
    comment = Corpus("sample").pool[0].text
    assert not any(copies_among([report([n, n + 1, n + 2], comment) for n in range(10, 30)], [scored]))


def test_a_pubtator_copy_of_e3c_holds_no_dev_document(real_data):
    corpus = Corpus("e3c-en")
    harness.convert(real_data / "e3c-en", "copy.pubtator")
    copies = Corpus(write("copy.toml", 'train = "copy.pubtator"')).pool
    dropped = compress(copies, copies_among(copies, corpus.fold((0, 4))))
    assert [d.id for d in dropped] == [d.id for d in corpus.fold((0, 4))]
