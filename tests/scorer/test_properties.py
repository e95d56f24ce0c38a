from dataclasses import replace
from pathlib import Path, PurePosixPath

import pytest
from helpers import CASES, file_of, linked, zip_of
from hypothesis import given, settings
from hypothesis import strategies as st

from scorer import Document, Entity, InputError, Link
from scorer.files import open_tree, tree_of
from scorer.formats import jsonl, tokens
from scorer.formats.catalogue import FORMATS
from scorer.metrics import METRICS

LINE = "abñé1 ,.|t\t😀\xa0µ%\u0301"
ALPHABETS = {
    "pubtator": LINE + "\u2028\x85",
    "brat": LINE,  # a span over a line break comes back as fragments
    "brat-sentences": LINE,
    "jsonl": LINE + "\n\r\u2028",
}


@st.composite
def corpora(draw, format):
    documents = []
    for number in range(1, draw(st.integers(1, 3)) + 1):
        text = f"a{draw(st.text(ALPHABETS[format], min_size=3, max_size=25))}b"
        offsets = st.sets(
            st.integers(0, len(text)), min_size=2, max_size=2 if format == "pubtator" else 4
        ).map(sorted)
        spans = offsets.map(lambda cuts: tuple(zip(cuts[::2], cuts[1::2], strict=False)))
        labels = (
            [st.just(x) for x in ("REL", "RML", "EVENT")]
            if format == "pubtator"
            else [st.sampled_from(["A", "ñ-1"])] * 3
        )
        ends = [st.builds(Entity, label, spans, st.none()) for label in labels[1:]]
        links = draw(st.lists(st.builds(Link, labels[0], *ends, st.none()), max_size=4))
        documents.append(Document(str(number), text).annotated(links=links))
    return documents


@pytest.mark.parametrize("name", ALPHABETS)
@given(data=st.data())
def test_what_is_written_is_read_back_without_a_fault(name, data):
    documents, format = data.draw(corpora(name)), FORMATS[name]
    reading = format.read(tree_of(format.write(documents, "x")), None, False)
    assert not any(problem.is_fault for problem in reading.problems)
    content = [
        [(d.id, d.text, set(d.entities), set(d.links())) for d in own]
        for own in (reading.documents, documents)
    ]
    assert content[0] == content[1]


@pytest.mark.parametrize("metric", METRICS.values())
@given(gold=corpora("jsonl"), predicted=corpora("jsonl"))
def test_every_gold_annotation_is_counted_whatever_is_predicted(metric, gold, predicted):
    def denominator(answers):
        total = metric.total(metric.count(gold, answers).values())
        return sum(total[verdict] * weight.gold for verdict, weight in metric.verdicts.items())

    assert denominator(predicted) == denominator([]) == denominator(gold)


def _case(*names):
    return {Path(name).name: (CASES / name).read_bytes() for name in names}


BRAT = _case("ehealthkd/event-lines/pred.txt", "ehealthkd/event-lines/pred.ann")
DOCUMENT = replace(linked("Urea alta", ("alta", "Urea")), sentences=(((0, 4), (5, 9)),))
XMI = b"""<XMI xmlns:xmi="http://www.omg.org/XMI"><EVENT xmi:id="2" begin="0" end="4"/><Sofa sofaString="Urea alta"/>
<RML xmi:id="3" begin="5" end="9" PERTAINSTO="4"/><Link xmi:id="4" target="2"/></XMI>"""
SOUND = {
    "pubtator": _case("testlink/identical/pred.txt"),
    "brat": BRAT,
    "brat-sentences": BRAT,
    "xmi": {"a.xmi": XMI},
    "jsonl": {"a.jsonl": "".join(jsonl.write([DOCUMENT])).encode()},
    "tokens": {"1.tsv": b"1-1\t0-4\tUrea\n1-2\t5-9\talta\n\n"},
}
DEBRIS = [
    b"",
    b"\t",
    b"\n",
    b"\r",
    b" ",
    b"-",
    b";",
    b":",
    b"9" * 5000,
    b"\xff",
    b"\0",
    b"\xef\xbb\xbf",
    b"T1",
    b"[",
    b"null",
    "²".encode(),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 10**6), st.integers(0, 9), st.sampled_from(DEBRIS)), min_size=1, max_size=4
)


def _damaged(content, edits):
    for position, length, debris in edits:
        at = position % (len(content) + 1)
        content = content[:at] + debris + content[at + length :]
    return content


@pytest.mark.parametrize("name", SOUND)
@settings(max_examples=150)
@given(edits=EDITS, which=st.integers(0, 1), as_prediction=st.booleans())
def test_damaged_input_gives_a_score_or_our_own_error(name, edits, which, as_prediction):
    def read(files, expected):
        tree = {PurePosixPath(path): file_of(content, path) for path, content in files.items()}
        return (
            tokens.read(tree, [DOCUMENT]) if name == "tokens" else FORMATS[name].read(tree, expected, False)
        ).usable()

    files, gold = SOUND[name], read(SOUND[name], None)
    victim = list(files)[which % len(files)]
    try:
        documents = read(files | {victim: _damaged(files[victim], edits)}, gold if as_prediction else None)
    except InputError as error:
        assert str(error).startswith(tuple(files))
        return
    for metric in METRICS.values():
        assert 0 <= metric.scores(metric.total(metric.count(gold, documents).values())).f1 <= 1


@given(edits=EDITS)
def test_a_damaged_zip_gives_its_files_or_our_own_error(edits):
    path = zip_of("a.zip", {"a.txt": "Urea alta"})
    path.write_bytes(_damaged(path.read_bytes(), edits))
    try:
        assert all(file.read() in (b"Urea alta", b"") for file in open_tree(path).values())
    except InputError as error:
        assert "a.zip" in str(error)
