import pytest
from helpers import abstract, span_of, write

from scorer import Document, Entity, InputError
from systems.text.abbreviations import long_forms
from systems.text.concept_linker import ConceptLinker

TRAINING = [
    abstract(1, "Zorbin and renal failure.", "Tremor and migraine."),
    Document("2", "RF").annotated([Entity("Disease", ((0, 2),), concepts=("D9",))]),
]


def ids_of(name, text=None, label="Disease", vocabulary=None):
    text = text or name
    linker = ConceptLinker.from_json(ConceptLinker.fit(TRAINING, vocabulary).to_json())
    return (
        linker.linked(Document("1", text).annotated([Entity(label, (span_of(text, name),))]))
        .entities[0]
        .concepts
    )


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("Renal-Failure", None, ("D2",)),
        ("RF", None, ("D9",)),
        ("RF", "She had renal failure (RF).", ("D2",)),
        ("RF", "She had rheumatic fever (RF).", ("D9",)),
        ("MH", "Severe migraines hurt (MH).", ("D4",)),
        ("tremors", None, ("D1",)),
        ("zorbin", None, ("-1",)),  # a chemical's name is no disease's
        ("psoriasis", None, ("-1",)),
    ],
)
def test_exact_then_abbreviated_then_nearest(name, text, ids):
    assert ids_of(name, text) == ids


def test_given_ids_stay():
    given = Document("1", "tremor").annotated([Entity("Disease", ((0, 6),), concepts=("X",))])
    assert ConceptLinker.fit(TRAINING).linked(given).entities[0].concepts == ("X",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_vocabulary_adds_names_and_overrules_none(encoding):
    lines = 'id\tname\r\nD7\tSjögren syndrome\r\nD8\ttremor\r\n\r\nC7\t"1,2-oxamine"\tchemical\t\r\n'
    path = str(write("names.tsv", lines.encode(encoding)))
    assert [ids_of(name, vocabulary=path) for name in ("Sjo\u0308gren syndrome", "tremor")] == [
        ("D7",),
        ("D1",),
    ]
    assert [ids_of("1,2-oxamine", None, label, path) for label in ("Chemical", "Disease")] == [
        ("C7",),
        ("-1",),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [("", "is empty"), ("D7 gout", ":1: cannot read"), ("D7\tgout\tDesease", "'Disease'")],
)
def test_a_faulty_vocabulary_is_a_message(line, message):
    with pytest.raises(InputError, match=message):
        ids_of("gout", vocabulary=str(write("names.tsv", line)))


def test_long_forms():
    text = "In acute renal failure (ARF), 5-hydroxytryptamine (5-HT; n = 4) rose (P < 0.05) in rats (male) and (XYZ)."
    assert long_forms(text) == {"ARF": "acute renal failure", "5-HT": "5-hydroxytryptamine"}
