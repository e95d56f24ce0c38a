import pytest

from scorer import Document, InputError
from scorer.files import tree_of
from scorer.formats import tokens

CLEAN = "1-1\t0-4\tUrea\n1-2\t5-9\talta\n"


def reading_of(files, text="Urea alta", ids=("7",)):
    return tokens.read(tree_of(files.items()), [Document(id, text) for id in ids])


@pytest.mark.parametrize(
    ("token", "written"),
    [
        *((token, "\\" + token) for token in (";", "_", "|", "[", "]", "*", "\\", "->")),
        ("a\tb", r"a\tb"),
        (r"\n", r"\\n"),
        ('"', '""""'),
        ("3,5", '"3,5"'),
    ],
)
def test_escaped_and_quoted_tokens(token, written):
    (document,) = reading_of({"7.tsv": f"1-1\t0-{len(token)}\t{written}\t_\n"}, token).usable()
    assert document.sentences == (((0, len(token)),),)


def test_every_cell_in_quotation_marks():
    (document,) = reading_of({"7.tsv": '"1-1"\t"0-4"\t"Urea"\n""\t""\n"2-1"\t"5-9"\t"alta"\n'}).usable()
    assert document.sentences == (((0, 4),), ((5, 9),))


def test_rows_for_parts_of_tokens_are_counted():
    reading = reading_of({"7.tsv": CLEAN + "1-2.1\t5-7\tal\n1-2.2\t7-7\t\n"})
    assert reading.usable()[0].sentences == (((0, 4), (5, 9)),)
    assert reading.passed_over == {"rows for parts of tokens": 2}


def test_offsets_in_utf16_units():
    (document,) = reading_of({"7.tsv": "1-1\t0-2\t💉\n1-2\t3-7\talta\n"}, "💉 alta").usable()
    assert document.sentences == (((0, 1), (2, 6)),)


def test_files_find_ids_that_hold_folders():
    files = {"tokens/es/7.tsv": CLEAN, "tokens/eu/7.txt.tsv": CLEAN.replace("1-2", "2-1")}
    assert [len(d.sentences) for d in reading_of(files, ids=("es/7", "eu/7")).usable()] == [1, 2]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/7.tsv": CLEAN, "b/7.tsv": CLEAN}, r"b/7\.tsv: a/7\.tsv also has"),
        ({"7.tsv": CLEAN + CLEAN}, r"7\.tsv:3: the token at 0-4 overlaps"),
    ],
)
def test_two_sets_of_tokens_for_one_text_are_refused(files, message):
    with pytest.raises(InputError, match=message):
        reading_of(files).usable()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"07.tsv": CLEAN}, "07.tsv: this is not read"),
        ({"7.tsv": ""}, "7.tsv: there are no tokens"),
        ({"7.tsv": "1-2\t5-9\talta\n"}, "7.tsv:1: no token covers 'Urea'"),
    ],
)
def test_what_goes_unused_is_named(files, message):
    (problem,) = reading_of(files).problems
    assert str(problem).startswith(message)
