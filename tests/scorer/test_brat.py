from dataclasses import replace

import pytest
from helpers import file_of, pairs_in
from hypothesis import given
from hypothesis import strategies as st

from scorer import Document, Entity, InputError, Link
from scorer.files import tree_of
from scorer.formats import brat, collection
from scorer.metrics import METRICS

TEXT = "Sodio 140 y urea 30."
ENTITIES = "T1\tTest 0 5\tSodio\nT2\tValue 6 9\t140\nT3\tTest 12 16\turea\nT4\tValue 17 19\t30\n"


def reading_of(lines, *, text=TEXT, entities=ENTITIES, more=(), expected=None):
    return brat.read(tree_of([("a.txt", text), ("a.ann", entities + lines), *more]), expected)


def document_of(lines, **choices):
    return reading_of(lines, **choices).usable()[0]


def written(document):
    return dict(brat.write([document]))[f"{document.id}.ann"]


def relation_counts(gold, predicted):
    """Correct, spurious and missing."""
    return METRICS["strict"].count([gold], [predicted])["a"][3:]


@pytest.mark.parametrize(
    ("source", "target"),
    [("Value", "Test"), ("Arg1", "Arg2"), ("from", "to"), ("Disease", "Drug"), ("Part2", "Part10")],
)
def test_arguments_are_told_by_their_names(source, target):
    readings = [reading_of(f"R1\tof {a}\n") for a in (f"{source}:T2 {target}:T1", f"{target}:T1 {source}:T2")]
    assert [pairs_in(reading.usable()[0]) for reading in readings] == [[("140", "Sodio")]] * 2
    assert not any(problem.is_fault for reading in readings for problem in reading.problems)


def test_a_direction_that_rests_on_the_names_alone_is_reported_once():
    (problem,) = reading_of("R1\tof Test:T1 Value:T2\nR2\tof Test:T3 Value:T4\n").problems
    assert "from Value to Test" in problem.cause


CONF = ("annotation.conf", "[entities]\nTest\n[relations]\n# of A:x, B:y\nof\tTest:Test, Value:Value|Range\n")


def test_the_configuration_gives_the_direction_and_a_prediction_follows_its_gold():
    gold = document_of("R1\tof Value:T2 Test:T1\n", more=[CONF])
    assert pairs_in(gold) == [("Sodio", "140")]
    for line in ("R1\tof Value:T2 Test:T1\n", "R1\tof Arg1:T1 Arg2:T2\n"):
        assert relation_counts(gold, document_of(line, expected=[gold])) == (1, 0, 0)
    assert pairs_in(document_of(written(gold), entities="")) == [("Sodio", "140")]


def test_argument_names_are_written_back():
    assert written(document_of("R1\tof Test:T1 Value:T2\n")).endswith("R1\tof Value:T2 Test:T1\n")


def test_a_collection_takes_arguments_by_position_and_says_so():
    reading = collection.read(file_of(TEXT), file_of(ENTITIES + "R1\tof Test:T1 Value:T2\n"))
    assert pairs_in(reading.usable()[0]) == [("Sodio", "140")]
    assert [("by position" in p.cause, p.is_fault) for p in reading.problems] == [(True, False)]


@pytest.mark.parametrize(
    ("lines", "counts"),
    [
        ("*\tEquiv T3 T2 T1\n", (3, 0, 0)),
        ("*\tEquiv T2 T1\n*\tEquiv T3 T2\n", (3, 0, 0)),
        ("R1\tEquiv Arg1:T3 Arg2:T2\nR2\tEquiv Arg1:T2 Arg2:T3\n", (1, 0, 2)),
        ("*\tEquiv T4 T2 T1\n", (1, 2, 2)),
        ("*\tEquiv T2 T1\n*\tOther T3 T2\n", (1, 1, 2)),
    ],
)
def test_a_star_line_is_a_set(lines, counts):
    assert relation_counts(document_of("*\tEquiv T1 T2 T3\n"), document_of(lines)) == counts


def test_only_the_gold_can_free_a_relation_of_its_direction():
    gold, predicted = document_of("R1\tof Arg1:T2 Arg2:T1\n"), document_of("*\tof T1 T2\n")
    assert relation_counts(gold, predicted) == (0, 1, 1)
    symmetric = ("annotation.conf", "[relations]\nof Arg1:Value, Arg2:Test, <REL-TYPE>:symmetric\n")
    assert relation_counts(document_of("R1\tof Arg1:T2 Arg2:T1\n", more=[symmetric]), predicted) == (1, 0, 0)


def test_no_document_gives_away_that_it_has_a_set():
    documents = reading_of("*\tEquiv T1 T3\n", more=[("b.txt", "x"), ("b.ann", "")]).usable()
    assert [document.without_gold().unordered for document in documents] == [{"Equiv"}] * 2


def test_a_chain_is_not_written_as_a_set():
    chain = "R1\tEquiv Arg1:T1 Arg2:T2\nR2\tEquiv Arg1:T2 Arg2:T3\n"
    assert written(replace(document_of(chain), unordered=frozenset({"Equiv"}))) == ENTITIES + chain


@pytest.mark.parametrize(
    ("lines", "pairs", "passed_over"),
    [
        ("E1\tTest:T1 Theme:T2 Theme:T4\n", [("Sodio", "140"), ("Sodio", "30")], []),
        ("E1\tof Value:T2 Test:T1\n", [("140", "Sodio")], []),
        ("R1\tof Arg1:T2 Arg2:T1\t[T3, T4]\n", [("140", "Sodio")], ["comments at the ends of lines"]),
        ("*\tEquiv T1 T3\tby Ana\n", [("Sodio", "urea")], ["comments at the ends of lines"]),
        ("R1\tof Arg1:T2 Arg2:T1\nR2\tx Arg1:R1 Arg2:T3\n", [("140", "Sodio")], ["links to relations"]),
        ("E1\tTest:T1\nE2\tTest:T1\n", [], ["distinctions between events with one trigger"]),
        ("*\tEquiv T1\n", [], ["sets of one member"]),
        ("T5\tX 0 9\tSodio 140\t0 5\tSodio\nT6\tX 0 5;12 16\tSodiourea\nT7\tX 3 3\t\n", [], []),
    ],
)
def test_what_the_standoff_format_allows(lines, pairs, passed_over):
    reading = reading_of(lines)
    assert (pairs_in(reading.usable()[0]), list(reading.passed_over)) == (pairs, passed_over)
    assert reading.problems == []


@pytest.mark.parametrize("lines", ["Nota del revisor\n", "Alta hoy\n", "E1\tTest:T1\nE1\tTest:T3 Theme:T4\n"])
def test_lines_of_unknown_meaning_are_refused(lines):
    with pytest.raises(InputError, match=r"a\.ann:[56]: "):
        document_of(lines)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
def test_a_text_column_that_runs_over_a_line_break(line_end):
    text = f"Sodio{line_end}Total 140"
    quote = text.removesuffix(" 140")
    reading = reading_of(f"T1\tTest 0 {len(quote)}\t{quote}\n", text=text, entities="")
    assert reading.usable()[0].entities == (Entity("Test", ((0, len(quote)),)),)
    assert [problem.line for problem in reading.problems] == [1]


@given(text=st.text("ab \t\n\r\f\x85\u2028", min_size=1, max_size=12), data=st.data())
def test_what_is_written_passes_brats_own_checks(text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted).map(tuple)
    entity = Entity("A", tuple(data.draw(st.lists(span, min_size=1, max_size=3))))
    (line,) = written(Document("a", text, entities=(entity,))).splitlines()
    _, middle, quote = line.split("\t", 2)
    spans = [tuple(map(int, fragment.split())) for fragment in middle[2:].split(";")]
    offsets = [offset for span in spans for offset in span]
    assert offsets == sorted(offsets)
    assert quote == " ".join(text[start:end] for start, end in spans)

    def letters(spans):
        return {at for start, end in spans for at in range(start, end) if not text[at].isspace()}

    assert letters(spans) == letters(entity.spans)


def test_a_span_over_a_line_break_still_matches_once_written():
    ends = Entity("Value", ((15, 18),)), Entity("Test", ((0, 14),))
    gold = Document("a", "Sodio \r\n total 140").annotated(links=[Link("of", *ends)])
    assert "Test 0 5;9 14\tSodio total\n" in written(gold)
    assert relation_counts(gold, brat.read(tree_of(brat.write([gold]))).usable()[0]) == (1, 0, 0)


@pytest.mark.parametrize(("encoding", "size"), [("utf-16-le", 2), ("utf-8", 1)])
@pytest.mark.parametrize(("counted", "saved"), [("\n", "\n"), ("\r\n", "\n"), ("\n", "\r\n")])
def test_the_text_column_settles_the_unit_of_the_offsets(encoding, size, counted, saved):
    text = "Día 💉\n🙂 sodio 😀 urea"
    lines = ""
    for number, word in enumerate(["Día", "🙂 sodio", "😀", "urea"], 1):
        before = text[: text.index(word)].replace("\n", counted)
        start, end = (len(part.encode(encoding)) // size for part in (before, before + word))
        lines += f"T{number}\tX {start} {end}\t{word}\n"
    document = document_of(lines, text=text.replace("\n", saved), entities="")
    assert [document.text_of(entity) for entity in document.entities] == ["Día", "🙂 sodio", "😀", "urea"]


def test_other_units_are_a_fault_in_a_collection():
    reading = collection.read(file_of("💉 Uno.\nLa tos."), file_of("T1\tA 11 14\ttos\n"))
    assert reading.usable()[1].entities == (Entity("A", ((3, 6),)),)
    assert [problem.is_fault for problem in reading.problems] == [True]


def test_a_problem_in_a_bionlp_part_is_traced_to_its_file():
    tree = tree_of([("a.txt", TEXT), ("a.a1", ENTITIES), ("a.a2", "R1\tof Arg1:T2 Arg2:T1\nE1\tTest:T9\n")])
    with pytest.raises(InputError, match=r"^a\.a2:2: the trigger T9"):
        brat.read(tree).usable()


def test_bionlp_parts_that_are_unread_or_absent_are_named():
    assert [problem.file for problem in reading_of("", more=[("a.a1", "")]).problems] == ["a.a1"]
    tree = tree_of((name, "") for name in ("a.txt", "a.a1", "a.a2", "b.txt", "b.a1"))
    assert [problem.file for problem in brat.read(tree).problems] == ["b.a1"]


def test_texts_alone_are_a_blind_split_but_no_prediction():
    tree = tree_of([("a.txt", "Uno."), ("b.txt", "Dos.")])
    documents = brat.read(tree).usable()
    assert documents == [Document("a", "Uno."), Document("b", "Dos.")]
    for reading in (brat.read(tree, documents), brat.read(tree | tree_of([("a.ann", "")]))):
        with pytest.raises(InputError, match=r"\.ann is missing"):
            reading.usable()


@pytest.mark.parametrize("twin", ["a.TXT", "a.ANN"])
def test_two_files_for_one_document_are_refused(twin):
    with pytest.raises(InputError, match="would both be document a"):
        document_of("", more=[(twin, "")])


@pytest.mark.parametrize("ids", [("a", "a"), ("a", "A"), ("x/a", "x\\a"), ("\xf1", "n\u0303")])
def test_two_documents_are_never_written_to_one_file(ids):
    with pytest.raises(InputError, match="would share one file"):
        list(brat.write([Document(id, "x") for id in ids]))


def test_a_document_is_not_written_to_a_file_that_reading_would_skip():
    with pytest.raises(InputError, match="cannot name a file"):
        list(brat.write([Document(".a", "x")]))
