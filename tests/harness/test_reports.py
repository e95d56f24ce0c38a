import csv
import io
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, commit_all, linked, write

import harness
from scorer.formats import pubtator

NAME = r"=1+1 | [bold]a_b[/] & 5% #1 \input{x} <b>$^~ ț 日本"


@pytest.fixture
def report():
    harness.score("sample", SAMPLE / "train.pubtator", split="dev", record=True, name=NAME)
    harness.run("sample", "dictionary", record=True)
    return harness.leaderboard("sample")


def test_a_name_stays_text(report):
    assert NAME in str(report)
    assert r"=1+1 \| \[bold\]a_b\[/\] \& 5% \#1 \\input{x} \<b\>\$" in report.render("md")
    first = next(csv.DictReader(io.StringIO(report.render("csv"))))
    assert (first["system"], first["f1"], first["fp"]) == (f"'{NAME}", "1.0", "0")


def test_significance_is_marked_in_each_format(report):
    assert all(
        "†" in text.split("dictionary")[1].splitlines()[0] for text in (str(report), report.render("md"))
    )
    assert r"\dagger" in report.render("tex").split("dictionary")[1].splitlines()[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(report, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(ROOT)
        tables = report.render("tex") + r"\clearpage" + harness.leaderboard("testlink-es").render("tex")
    write("paper.tex", rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"],
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-1500:]


def test_published_testlink_rows_stand_apart_and_ehealth_rows_rank_together(monkeypatch):
    monkeypatch.chdir(ROOT)
    kinds = [{bool(row.runs) for row in table.rows} for table in harness.leaderboard("testlink-es").tables]
    assert kinds == [{True}, {True}, {False}]
    rows = harness.leaderboard("ehealthkd-2020", split="test").tables[0].rows
    assert {"UH-MAJA-KD", "crf", "Vicomtech/run3"} <= {row.name for row in rows if row.rank}
    assert "Vicomtech" not in [row.name for row in rows]


@pytest.fixture
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_context(offline=True)


def test_the_page_sorts_filters_and_shows_text_as_text(cli, browser):
    markup = "</script><img src=x onerror=document.title='ran'>"
    odd = linked(f"😀 {markup} con zinc elevadísimo", ("elevadísimo", "zinc"), id="100")
    write("corpus.txt", "".join(pubtator.write([odd])) + (SAMPLE / "train.pubtator").read_text("utf-8"))
    write("own.toml", 'train = "corpus.txt"')
    harness.run("own.toml", "dictionary", record=True)
    harness.score("own.toml", "corpus.txt", split="dev", record=True, name=markup)
    commit_all()
    assert cli("leaderboard", "own.toml", "--format", "html", "--out", "page.html").status == 0

    page, complaints = browser.new_page(), []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(Path("page.html").resolve().as_uri())
    assert page.locator("figure svg").count() == 5

    names = page.locator("tbody td:nth-child(2)")
    assert names.all_inner_texts() == [markup, "dictionary"]
    for _ in range(2):
        page.get_by_role("button", name="F1", exact=False).first.click()
    assert names.all_inner_texts() == ["dictionary", markup]

    first = page.locator("article").first
    assert markup in first.inner_text()
    assert first.locator("li").all_inner_texts() == ["missed: elevadísimo → zinc (REL)"]
    assert [side.locator(".mark.wrong").count() for side in first.locator(".side").all()] == [1, 0]
    page.select_option("[name=kind]", label="spurious")
    assert set(page.locator("article li b").all_inner_texts()) == {"spurious: "}
    page.select_option("[name=first]", index=0)
    assert page.locator("article").count() == 0
    assert (complaints, page.locator("img").count(), page.title()) == ([], 0, "own leaderboard")
