"""From a table of notes to a table of results, on the command line and in Python."""

import csv
import io
import json
import subprocess
import sys
import time
import unicodedata
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import spacy
from helpers import case_reports, linked, plugin, write

import harness
from harness.extraction import model as kept_model
from harness.extraction import parts
from harness.extraction.tables import Note
from scorer import ConceptRelation, Document, InputError
from scorer.formats import jsonl

HEADER = ("episodio", "fecha", "texto")
ROWS = [
    ("007", "2026-01-02", 'Varón de 40 años, "estable".\nGlucemia 101 mg/dl; urea 38 mg/dl.'),
    ("8", "2026-01-03", ""),
    ("007", "2026-02-04", "Creatinina 1,3 mg/dl."),
]
RESULTS = [
    ("007", "Glucemia", "101", "mg/dl", "1", "2026-01-02"),
    ("007", "urea", "38", "mg/dl", "1", "2026-01-02"),
    ("007", "Creatinina", "1.3", "mg/dl", "3", "2026-02-04"),
]
SHOWN = ("document", "test_name", "value", "unit", "row", "fecha")
COLUMNS = {"id_column": "episodio", "text_column": "texto"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return harness.train("sample", "crf", tmp_path_factory.mktemp("kept") / "model")


def separated(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def rows_in(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8"))))


def table_from(model, path, **more):
    harness.predict(model, path, "out.csv", **COLUMNS | more)
    return Path("out.csv").read_bytes()


CLEAN = separated([HEADER, *ROWS], lineterminator="\n")
SEMICOLONS = separated([HEADER, *ROWS], delimiter=";")
SAVED = {
    "a.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "b.csv": SEMICOLONS.encode("cp1252"),
    "c.csv": "sep=;\r\nInforme, de enero;;\r\n;;\r\n" + SEMICOLONS + ";;\r\n\r\n",
    "d.txt": separated([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "e.tsv": separated([HEADER, ROWS[0], (), HEADER, *ROWS[1:]], delimiter="\t", quoting=csv.QUOTE_ALL),
    "f.csv": separated([("", *row, "") for row in (HEADER, *ROWS)]),
    "g.CSV": CLEAN.replace("episodio,fecha,texto", " Episodio, fecha, TEXTO "),
    "mac.csv": unicodedata.normalize("NFD", CLEAN).replace("\n", "\r"),
    "h.csv": separated([row[::-1] for row in (HEADER, *ROWS)], delimiter="|"),
}


def test_each_row_is_a_note_and_its_other_columns_come_through(cli, model):
    write("notes.csv", CLEAN)
    ran = cli(
        "predict", model, "notes.csv", "--id-column", "episodio", "--text-column", "texto", "--out", "out.csv"
    )
    assert (ran.status, ran.err) == (0, "notes.csv: 1 of the 3 notes have no text.\n")
    rows = rows_in("out.csv")
    assert [tuple(row[name] for name in SHOWN) for row in rows] == RESULTS
    assert rows[1]["sentence"] == "Glucemia 101 mg/dl; urea 38 mg/dl."
    assert ROWS[0][2][int(rows[1]["result_start"]) : int(rows[1]["result_end"])] == "38 mg/dl"
    assert "texto" not in rows[0]


@pytest.mark.parametrize("name", SAVED)
def test_the_table_is_the_same_however_the_notes_were_saved(model, name):
    assert table_from(model, write(name, SAVED[name])) == table_from(model, write("notes.csv", CLEAN))


def test_excel_parquet_and_standard_input_give_that_table_too(model, monkeypatch):
    wanted = table_from(model, write("notes.csv", CLEAN))
    workbook = openpyxl.Workbook()
    workbook.active.append(["Portada"])
    sheet = workbook.create_sheet("notas")
    for row in (["Enero"], [], HEADER, *((int(a), datetime.fromisoformat(b), c or None) for a, b, c in ROWS)):
        sheet.append(row)
    sheet["A4"].number_format = sheet["A6"].number_format = "000"
    workbook.save("notes.xlsx")
    pd.DataFrame([(a, date.fromisoformat(b), c or None) for a, b, c in ROWS], columns=HEADER).to_parquet(
        "notes.parquet"
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert [table_from(model, path) for path in ("notes.xlsx", "notes.parquet", "-")] == [wanted] * 3

    harness.predict(model, "notes.parquet", "out.parquet", **COLUMNS)
    found = pd.read_parquet("out.parquet")
    assert found[["document", "value", "fecha"]].iloc[2].tolist() == ["007", 1.3, date(2026, 2, 4)]


def test_an_accent_far_down_a_large_file_is_read(model):
    rows = "".join(f"{n};{'.' * 1100};\n" for n in range(1000))
    write("notes.csv", f"id;pad;text\n{rows}año;;Urea 38 mg/dl.\n".encode("cp1252"))
    harness.predict(model, "notes.csv", "out.csv")
    assert [row["document"] for row in rows_in("out.csv")] == ["año"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Enero\nepisodio;texto\n1;Urea de 38, alta y con dolor\n",
            "no column 'text'. Its columns are: episodio, texto.",
        ),
        ("nhc,text\n1,Urea\n", "no column 'id'. Its columns are: nhc, text."),
        ("id,text,text\n1,a,b\n", "2 columns are called 'text'"),
        ("id,text\n1,Urea 1,3 mg/dl\n", "notes.csv:2: this row has more cells"),
        ("id,text\n1,Urea 38\nSodio 140\n", "notes.csv:3: this row has only 1"),
        ('id,text\n1,Urea\n2,"Sodio\n3,Potasio\n', "notes.csv:3: a quotation mark opens"),
        ("id;text;day\n1;Urea 38\nSodio 140;lunes\n", "notes.csv:2: this row has only 2"),
        ("text,id,day\nCreatinina 1,3,P1,\n", "notes.csv:2: this row has more cells"),
        ("id;nhc;text\n1;P1;Urea\nnhc;id;text\n", "notes.csv:3: here the columns start again"),
        (
            'id\ttext\n1\t"Me duele\n2\tUrea 38\n3\tTalla 60"\n',
            "notes.csv:2: a quotation mark opens this note",
        ),
        ("id,text\n", "no note below it"),
        ("", "Its columns are: (none)"),
    ],
)
def test_a_doubtful_table_is_a_message_and_leaves_no_file(cli, model, content, message):
    ran = cli("predict", model, write("notes.csv", content), "--out", "out.csv")
    assert (ran.status, message in ran.err, Path("out.csv").exists()) == (2, True, False), ran.err


def test_a_lone_column_needs_no_id_and_no_quotation_marks(model):
    harness.predict(model, write("notes.csv", "text\nSin dolor.\nCreatinina 1,3 mg/dl.\n"), "out.csv")
    assert [(row["document"], row["value"]) for row in rows_in("out.csv")] == [("2", "1.3")]


def test_text_stays_text_and_no_column_hides_another(model):
    write("notes.csv", "id,text,value,=x\n@1,Urea 38 mg/dl.,=SUM(A1),\x0b#N/A\n")
    for out in ("out.csv", "out.xlsx"):
        harness.predict(model, "notes.csv", out)
    (row,) = rows_in("out.csv")
    assert (row["document"], row["value"], row["note_value"], "'=x" in row) == (
        "'@1",
        "38",
        "'=SUM(A1)",
        True,
    )
    header, cells = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    found = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, cells, strict=True)}
    assert (found["value"], found["note_value"], found["=x"]) == (
        (38, "n"),
        ("=SUM(A1)", "s"),
        (" #N/A", "s"),
    )


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_only_an_earlier_table_of_results_is_replaced(model, out):
    write("notes.csv", "id,text\n1,Sin dolor.\n")
    other = write(out, CLEAN)
    with pytest.raises(InputError, match="--force"):
        harness.predict(model, "notes.csv", out)
    assert other.read_text("utf-8") == CLEAN
    harness.predict(model, "notes.csv", out, force=True)
    empty = other.read_bytes()
    harness.predict(model, write("notes.csv", "id,text\n1,Urea 38 mg/dl.\n"), out)
    assert other.read_bytes() != empty


def test_neither_notes_nor_a_reviewed_table_are_replaced(model):
    write("notes.csv", "id,text\n1,Urea 38 mg/dl.\n")
    harness.predict(model, "notes.csv", "out.csv")
    write("out.csv", Path("out.csv").read_text().replace(",row", ",row,checked"))
    for out, to in (("out.csv", None), (write("other.csv", CLEAN), "jsonl")):
        with pytest.raises(InputError, match="--force"):
            harness.predict(model, "notes.csv", out, to=to)


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_a_remark_without_a_heading_is_not_replaced(out, model):
    write("notes.csv", "id,text\n1,Urea 38 mg/dl.\n")
    for _ in range(2):
        harness.predict(model, "notes.csv", out)
    if out == "out.csv":
        write(out, Path(out).read_text().rstrip() + ",wrong unit\n")
    else:
        book = openpyxl.load_workbook(out)
        book.active.cell(2, book.active.max_column + 2, "wrong unit")
        book.save(out)
    with pytest.raises(InputError, match="--force"):
        harness.predict(model, "notes.csv", out)


@pytest.mark.parametrize("second_line", ["B12, folato y ferritina normales.", "12/03/2026, Dra. Ruiz"])
def test_a_line_of_prose_in_a_quoted_note_is_no_row(second_line, model):
    harness.predict(model, write("notes.csv", f'id,text\n1,"Urea 38 mg/dl.\n{second_line}"\n'), "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["text"] == f"Urea 38 mg/dl.\n{second_line}"


def test_a_stray_quotation_mark_is_noticed_where_spaces_follow_the_separators(model):
    write("notes.csv", 'id, text\n1, "Dolor.\n2, Urea 44 mg/dl.\n3, Lesión de 2"\n')
    with pytest.raises(InputError, match="look like other notes"):
        harness.predict(model, "notes.csv", "out.csv")


def test_a_dump_with_line_breaks_is_not_one_note(cli, model):
    ran = cli(
        "predict", model, write("dump.txt", "id|text\n1|Dolor.\nUrea 44 mg/dl.\n2|Fiebre.\nSodio 140.\n")
    )
    assert "dump.txt:3: this row has only 1" in ran.err


def test_long_ids_stored_as_floats_and_binary_columns_come_through(model):
    ids = [1234567890123456.0, 1234567890123457.0, None]
    pd.DataFrame({"id": ids, "version": [b"\0\xff"] * 3, "text": [b"Urea 38 mg/dl."] * 3}).to_parquet(
        "notes.parquet"
    )
    harness.predict(model, "notes.parquet", "out.csv")
    found = [(row["document"], row["version"]) for row in rows_in("out.csv")]
    assert found == [("1234567890123456", "00ff"), ("1234567890123457", "00ff"), ("", "00ff")]


def test_extract_loses_no_column(model):
    loaded, text = harness.load_model(model), "Urea 38 mg/dl."
    frame = pd.DataFrame([["P1", "a", text, 1, 2]], columns=["nhc", "id", "text", "x", "x"]).set_index("nhc")
    assert loaded.extract(frame)[["document", "nhc", "x", "x-2"]].values.tolist() == [["a", "P1", 1, 2]]
    assert loaded.extract(pd.DataFrame([["a", text]]), id_column=0, text_column=1)["document"].tolist() == [
        "a"
    ]
    assert loaded.extract({"id": "a", "text": text})["document"].tolist() == ["a"]


def test_a_terminated_run_leaves_no_draft():
    mine = plugin(
        "open('started', 'w') and __import__('time').sleep(1) or documents",
        more="save = load = lambda *_: None",
    )
    harness.train("sample", mine, "model")
    command = [sys.executable, "-m", "harness", "predict", "model", write("a.txt", "Urea"), "--system", mine]
    with subprocess.Popen([*command, "--out", "out.csv"]) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        assert list(Path().glob(".out.csv*"))
        process.terminate()
    assert not list(Path().glob("*out.csv*"))


def test_other_formats_get_an_id_for_each_row(model, caplog):
    harness.predict(model, write("notes.csv", CLEAN + ",,Urea\n"), "out.jsonl", **COLUMNS)
    assert [d["id"] for d in map(json.loads, Path("out.jsonl").read_text().splitlines())] == [
        "007",
        "8",
        "007-row3",
        "row4",
    ]
    assert "carries over the columns fecha" in caplog.text


def test_jobs_change_nothing_but_the_time(model, monkeypatch):
    monkeypatch.setattr(kept_model, "_CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr("harness.runs.streaming.cores", lambda: 2)
    write("notes.csv", separated([HEADER, *ROWS * 9]))
    assert table_from(model, "notes.csv", jobs=2) == table_from(model, "notes.csv")


def test_a_failure_in_a_worker_is_a_message(cli, monkeypatch):
    monkeypatch.setattr("harness.runs.streaming.cores", lambda: 2)
    mine = plugin("1 / 0", more="save = load = lambda self, folder: None")
    harness.train("sample", mine, "model")
    ran = cli("predict", "model", write("a.txt", "Urea"), "--system", mine, "--jobs", "2", "--out", "out.csv")
    assert (ran.status, "ZeroDivisionError" in ran.err, Path("out.csv").exists()) == (1, True, False)


def test_other_tasks_have_a_source_and_a_target():
    write("cases.jsonl", "".join(jsonl.write(case_reports())))
    harness.train(write("cases.toml", "train = 'cases.jsonl'"), "crf", "model")
    (row,) = harness.load_model("model").extract(case_reports()[0].text).to_dict("records")
    shown = [
        row[name] for name in ("source", "target", "relation", "source_concept", "target_concept", "sentence")
    ]
    assert shown == [
        "zorbin",
        "tremor",
        "CID",
        "C1",
        "D1",
        "Then zorbin was added. Two days later tremor developed.",
    ]


def test_convert_writes_the_same_table_of_a_corpus():
    write("gold.jsonl", "".join(jsonl.write([linked("Troponina <0,01 ng/ml.", ("0,01 ng/ml", "Troponina"))])))
    harness.convert("gold.jsonl", "gold.csv")
    assert [(row["comparator"], row["value"], row["result"]) for row in rows_in("gold.csv")] == [
        ("<", "0.01", "0,01 ng/ml")
    ]


def test_extract_takes_a_string_a_list_a_series_or_a_frame(model):
    loaded, text = harness.load_model(model), "Creatinina 1,3 mg/dl."
    for texts, id in (
        (text, "0"),
        (["", None, text], "2"),
        (pd.Series([text], ["a"]), "a"),
        (iter([text]), "0"),
    ):
        assert loaded.extract(texts)[["document", "value"]].values.tolist() == [[id, 1.3]]
    frame = pd.DataFrame(ROWS, columns=HEADER, index=[5, 5, 1]).astype({"fecha": "datetime64[ns]"})
    table = loaded.extract(frame, **COLUMNS)
    table_from(model, write("notes.csv", CLEAN))
    assert list(table) == list(rows_in("out.csv")[0])
    assert (table["fecha"].dtype, table["fecha"].dt.month.tolist()) == (frame["fecha"].dtype, [1, 1, 2])
    assert loaded.extract([]).dtypes.equals(loaded.extract(text).dtypes)
    for mistake, message in ((frame, "Its columns are: episodio, fecha, texto"), ([7], "note 1 is no text")):
        with pytest.raises(InputError, match=message):
            loaded.extract(mistake)
    with pytest.raises(InputError, match="extract"):
        loaded(text)


def test_a_model_is_a_spacy_component_whose_docs_can_be_saved(model):
    nlp = spacy.blank("es")
    nlp.add_pipe("relboard", config={"model": str(model)})
    empty, doc = nlp.pipe(["", "Creatinina 1,3 mg/dl."])
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert [(span.label_, span.text) for span in doc.spans["relboard"]] == [
        ("EVENT", "Creatinina"),
        ("RML", "1,3 mg/dl"),
    ]
    assert ([(r["test_name"], r["value"]) for r in doc._.relations], empty._.relations) == (
        [("Creatinina", 1.3)],
        [],
    )


def test_reports_draw_themselves_in_a_notebook():
    write("<b>.toml", "system = 'dictionary'")
    drawn = harness.compare("sample", ["<b>.toml"])._repr_html_()
    assert ("<table>" in drawn, "&lt;b&gt;" in drawn, "<b>" in drawn) == (True, True, False)
    assert "Difference in F1" in harness.diff("sample", "dictionary", "crf")[0]._repr_html_()


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_a_huge_note_is_annotated_in_parts_and_answered_as_one(model, monkeypatch, out):
    write("notes/long.txt", " ".join(f"Glucemia {n} mg/dl y urea 38 mg/dl." for n in range(100, 140)))
    write("notes/short.txt", "Creatinina 1,3 mg/dl.")
    harness.predict(model, "notes", out)
    whole = Path(out).read_text("utf-8")
    monkeypatch.setattr(parts, "_LONGEST", 200)
    monkeypatch.setattr(parts, "_SEARCHED_FOR_A_CUT", 100)
    harness.predict(model, "notes", out, force=True)
    assert "139 mg/dl" in whole
    assert Path(out).read_text("utf-8") == whole


def test_a_relation_that_several_parts_state_keeps_its_highest_confidence():
    def part(confidence, is_continued):
        relation = ConceptRelation("CID", "C1", "D1", confidence=confidence)
        return Note(Document("1", "a", concept_relations=(relation,)))._replace(is_continued=is_continued)

    (whole,) = parts.rejoined([part(0.4, True), part(0.9, True), part(0.5, False)])
    assert [relation.confidence for relation in whole.document.concept_relations] == [0.9]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Tos seca. Urea alta hoy.", "Tos seca. "),
        ("tos seca, urea elevada", "tos seca, urea "),
        (" " * 30, " " * 18),
    ],
)
def test_a_huge_note_is_cut_between_sentences_or_else_words(monkeypatch, text, first):
    monkeypatch.setattr(parts, "_LONGEST", 18)
    monkeypatch.setattr(parts, "_SEARCHED_FOR_A_CUT", 15)
    cut = parts.in_parts([Note(Document("1", text))])
    assert [note.document.text for note in cut] == [first, text.removeprefix(first)]
