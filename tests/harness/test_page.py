"""The HTML page, in a real browser."""

import json
import re
import shutil
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from concept_task import concept_task
from helpers import ROOT, SAMPLE, commit_all, linked, write

import harness
from harness.reports import sheet
from harness.reports.disclosure import Disclosure
from harness.tasks.corpus import Corpus
from scorer import Entity, Link
from scorer.formats import pubtator

PROBE = (Path(__file__).parent / "page_probe.js").read_text("utf-8")
# The drawings that leave their frame or have been shrunk to fit, and the page itself if it scrolls sideways.
OVERFLOWS = """() => [...document.querySelectorAll("section:not([hidden]) .drawing")].filter(drawing => {
    const inked = drawing.getBBox(), { width, height } = drawing.viewBox.baseVal;
    return inked.x < 0 || inked.y < 0 || inked.x + inked.width > width + 0.5 || inked.y + inked.height > height + 0.5
        || drawing.getBoundingClientRect().width < width - 1;
}).map(drawing => drawing.closest("article").querySelector(".anchor").textContent)
  .concat(document.documentElement.scrollWidth > innerWidth ? ["the page"] : [])"""
MARKUP = "</script><img src=x onerror=document.title='ran'> https://example.org"
JOINT = "joint (epochs=8, members=3)"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report's page at an address. An error in its scripts, or a request for anything, fails the test."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    complaints = []
    context.on("console", lambda message: complaints.append(message.text))
    context.on("weberror", lambda failure: complaints.append(failure.error))

    def opened(report, address="", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{write(tmp_path / 'page.html', report.render('html')).as_uri()}#{address}")
        return page

    yield opened
    context.close()
    assert complaints == []


def shown(page, selector):
    return page.locator(f"section:not([hidden]) {selector}")


def control(page, name):
    return shown(page, f".browser [name={name}]")


def errors_by_side(page):
    return [side.locator("li").all_inner_texts() for side in shown(page, ".side").all()]


def case(number, *pairs):
    """One sentence, with urea and sodium unless other pairs are given."""
    text = f"Caso {number}: urea de 41, sodio de 130 y ácido úrico normal."
    return linked(text, *(pairs or [("41", "urea"), ("130", "sodio")]), id=str(number))


def links_task(gold, more="", **answers):
    write("train.txt", "".join(pubtator.write([linked("Glucosa 90", ("90", "Glucosa"), id="900")])))
    write("gold.txt", "".join(pubtator.write(gold)))
    write(
        "own.toml",
        f'train = "train.txt"\ndev = "gold.txt"\ncredit = "See https://example.org/licence"\n{more}',
    )
    for name, documents in answers.items():
        write("run.txt", "".join(pubtator.write(documents)))
        harness.score("own.toml", "run.txt", split="dev", record=True, name=name)
    return harness.leaderboard("own.toml")


@pytest.fixture
def report():
    """In each of 30 cases, both systems miss the sodium. `weak` also invents a link, and misses the last urea."""
    numbers = range(1, 31)
    weak = [case(n, ("41", "urea"), ("normal", "ácido úrico")) for n in numbers[:-1]]
    return links_task([case(n) for n in numbers], good=[case(n, ("41", "urea")) for n in numbers], weak=weak)


def assert_drawn_as_recorded(page, table, gold):
    """Every link that the page draws, against the records and the gold. Returns the drawn links."""

    def words(text):
        return re.sub(r"[\s…]", "", text)

    def written(document, text):
        def of(entity):
            return "".join(text[start:end] for start, end in entity.spans)

        return {words(f"{of(k.source)}→{of(k.target)}({k.label})") for k in document.links()}

    drawn = defaultdict(set)
    for side in json.loads(page.evaluate(PROBE)):
        for mark in side["marks"]:
            if "under" in mark:
                assert words(mark["under"]) and words(mark["under"]) in words(mark["title"]), (
                    side["passage"],
                    mark,
                )
                continue
            ends = mark["title"].rpartition(" (")[0].split(" → ")
            for leg in mark["legs"]:
                assert any(on.startswith(ends[leg["isHead"]]) for on in leg["on"]), (side["passage"], mark)
            drawn[side["system"], side["passage"].partition(":")[0], mark["isGold"]].add(words(mark["title"]))

    texts = {document.id: document.text for document in gold}
    recorded = {}
    for row in (row for row in table.rows if row.runs):
        for is_gold, documents in ((True, gold), (False, row.runs[0][1].predictions)):
            recorded |= {(row.name, d.id, is_gold): written(d, texts[d.id]) for d in documents if d.relations}
    assert drawn == recorded
    return drawn


@pytest.mark.parametrize(("scenario", "width"), [(1, 1280), (4, 390)])
def test_every_drawn_link_is_in_the_records(visit, real_data, monkeypatch, scenario, width):
    monkeypatch.chdir(ROOT)
    report = harness.leaderboard("ehealthkd-2020", [JOINT, "Vicomtech/run3"], split="test")
    report.tables = [report.tables[scenario - 1]]
    corpus = Corpus("ehealthkd-2020", with_tokens=False)
    gold = list(filter(corpus.metric.is_scored, corpus.documents("test", corpus.task.scenario(scenario))))

    page = visit(report, "show=all&shown=1000", width)
    drawn = assert_drawn_as_recorded(page, report.tables[0], gold)
    assert page.evaluate(OVERFLOWS) == []
    if scenario == 4:  # it is right by way of a same-as, and so differs from the gold
        assert drawn[JOINT, "959", False] - drawn[JOINT, "959", True]


def test_a_right_link_is_drawn_where_it_was_predicted(visit):
    gold = [case(1, ("normal", "ácido úrico"))]
    report = links_task(gold, 'match = "overlap"', near=[case(1, ("normal", "úrico"))])
    page = visit(report)
    assert_drawn_as_recorded(page, report.tables[0], gold)
    assert page.locator(".link.right title").all_text_contents() == ["normal → úrico (REL)"]


def test_spans_that_leave_the_text_are_drawn_at_its_edges(visit):
    report = links_task([case(1)], odd=[case(1)])
    link = Link("REL", Entity("RML", ((-1, 4),)), Entity("EVENT", ((500, 505),)))
    ((record, result),) = (runs := report.tables[0].rows[0].runs)
    runs[0] = record, replace(result, predictions=[case(1).annotated(links=[link])])
    page = visit(report)
    assert "spurious: Caso → (REL)" in errors_by_side(page)[0]
    assert page.evaluate(OVERFLOWS) == []


def test_long_passages_wrap_and_wrap_again_on_a_narrow_screen(visit):
    text = f"😀 Urea {'de la mañana ' * 40}{'x' * 150} {'漢字' * 60} fue 41."
    gold = [linked(text, ("41", "Urea"), ("x" * 150, "fue"))]
    report = links_task(gold, first=[linked(text, ("Urea", "41"))], second=gold)
    page = visit(report, "show=all")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "width => document.querySelector('.drawing').viewBox.baseVal.width < width", arg=width
        )
        assert page.evaluate(OVERFLOWS) == []
        assert_drawn_as_recorded(page, report.tables[0], gold)

    shown(page, ".scroll").first.evaluate("frame => frame.scrollLeft = 1000")
    name, score = (shown(page, f"td.{column}").first.bounding_box() for column in ("name", "score"))
    assert 0 < name["x"] < name["x"] + name["width"] <= score["x"] + 1 < 390 - score["width"]


def test_a_wrong_entity_label_is_named_on_the_page_and_by_errors(visit):
    write("gold.txt", "Tos causa fiebre.")
    write("run.txt", "Tos causa fiebre.")
    for name, label in (("gold", "Action"), ("run", "Concept")):
        write(f"{name}.ann", f"T1\t{label} 4 9\tcausa\nT2\tConcept 0 3\tTos\nR1\tsubject Arg1:T1 Arg2:T2\n")
    report = harness.score("sample-brat", "run.ann", gold="gold.ann", split="dev", scenario=1, errors=True)
    given, wanted = (f"causa [{label}] → Tos [Concept] (subject)" for label in ("Concept", "Action"))
    assert ["wrong entity label", "1", wanted, given] in report.extras[-1].rows
    page = visit(report, "kind=wrong entity label")
    assert errors_by_side(page) == [[f"wrong entity label: {given}, instead of {wanted}"]]


def test_errors_score_results_and_tests_alone(cli):
    links_task([case(1)], crossed=[case(1, ("41", "sodio"), ("130", "urea"))])
    out = cli("score", "own.toml", "run.txt", "--split", "dev", "--errors").out
    f1 = dict(re.findall(r"^ (results|tests|links) .* (\S+) $", out, re.MULTILINE))
    assert f1 == {"results": "100.0", "tests": "100.0", "links": "0.0"}


def test_filters_treat_both_sides_alike(visit, report):
    page = visit(report, "system=good&beside=weak&search=caso 1:")
    missed, spurious = "missed: 130 → sodio (REL)", "spurious: normal → ácido úrico (REL)"
    for show, kind, expected in [
        ("all", "missed", [[missed], [missed]]),
        ("errors", "spurious", [[], [spurious]]),
        ("errors", "", [[missed], [missed, spurious]]),
        ("shared", "", [[missed], [missed]]),
        ("ahead", "", [[], [spurious]]),
        ("behind", "", []),
    ]:
        control(page, "show").select_option(show)
        control(page, "kind").select_option(kind)
        assert errors_by_side(page) == expected


def test_reload_and_back_keep_the_controls_and_the_list_together(visit, report):
    def view():
        controls = [
            control(page, name).input_value() for name in ("system", "beside", "show", "kind", "search")
        ]
        lists = (shown(page, selector).all_inner_texts() for selector in ("td.name:visible", "article"))
        return controls, *lists, shown(page, "details[open]").count()

    commit_all()
    page = visit(report)
    views = [view()]
    for step in (
        lambda: shown(page, "th.rank").click(),
        lambda: shown(page, "th.rank").click(),
        lambda: shown(page, "summary").click(),
        lambda: control(page, "beside").select_option(""),
        lambda: control(page, "system").select_option("weak"),
        lambda: control(page, "kind").select_option("spurious"),
        lambda: control(page, "search").press_sequentially("o 2"),
        lambda: shown(page, ".anchor").last.click(),
    ):
        step()
        views.append(view())
    assert views[2][1][:2] == ["weak", "good"]
    assert all(before != after for before, after in pairwise(views[1:]))

    page.reload()
    assert view() == views.pop()
    while views:
        page.go_back()
        assert view() == views.pop()


def test_search_finds_what_is_not_yet_listed_and_more_keeps_the_focus(visit, report):
    page = visit(report, "show=all&system=gone&shown=x")
    assert shown(page, "article").count() == 20
    control(page, "search").fill("30: UREA")
    assert shown(page, ".anchor").all_inner_texts() == ["30"]
    control(page, "search").fill("acido urico")
    assert shown(page, "mark").first.inner_text() == "ácido úrico"

    shown(page, ".more").press("Enter")
    assert (shown(page, "article").count(), page.locator(":focus").inner_text()) == (30, "21")
    page.keyboard.press("Enter")
    assert ("passage=21" in page.url, shown(page, ".anchor").all_inner_texts()) == (True, ["21"])


def test_a_search_sets_aside_only_a_filter_that_was_not_chosen(visit, report):
    for address, expected in (("", "all"), ("show=errors", "errors")):
        page = visit(report, address)
        assert control(page, "show").input_value() != "all"
        control(page, "search").fill("urea")
        assert control(page, "show").input_value() == expected


def test_tables_are_copied_and_plots_are_saved_with_their_styles(visit, report):
    page, standings = visit(report), report.sheets(provenance=True)[0]
    for format, text in (
        ("LaTeX", sheet.latex([standings])),
        ("Markdown", sheet.markdown([standings])),
        ("CSV", sheet.csv_text(standings)),
    ):
        page.get_by_role("button", name=format).first.click()
        page.get_by_text(f"Copied as {format}.").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == text

    assert "good: " in page.get_by_role("img").first.get_attribute("aria-label")
    assert page.get_by_role("link", name="https://example.org/licence").count() == 1
    strokes = "() => [...document.querySelector('svg').querySelectorAll('path')].map(p => getComputedStyle(p).stroke)"
    on_the_page = page.evaluate(strokes)
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.click()
    download.value.save_as("plot.svg")
    page.goto(Path("plot.svg").resolve().as_uri())
    assert page.evaluate(strokes) == on_the_page
    assert len(set(on_the_page)) > 2


def test_it_opens_on_the_summary_and_then_on_our_best_beside_the_winner(visit, real_data, monkeypatch):
    monkeypatch.chdir(ROOT)
    report = harness.leaderboard("ehealthkd-2020", split="test")
    report.tables = report.tables[1:3]
    page = visit(report)
    assert shown(page, "h2").inner_text().startswith("F1")
    page.get_by_role("link", name="relations between given entities").click()
    page.reload()
    assert [control(page, name).input_value() for name in ("system", "beside")] == [JOINT, "IXA-NER-RE/run1"]
    assert shown(page, "[data-from=winner]").all_inner_texts() == ["IXA-NER-RE/run1"]
    assert shown(page, ".by-label h4:visible").all_inner_texts() == [JOINT, "IXA-NER-RE/run1"]
    assert shown(page, "article").count() == 20

    page.set_viewport_size({"width": 680, "height": 800})  # an A4 page within its margins
    page.emulate_media(media="print")
    assert shown(page, "table").first.bounding_box()["width"] <= 680


def test_relations_between_concepts_are_listed_under_their_mentions(visit):
    task = concept_task()
    write("run.txt", "2\tCID\tD1\tD3\n2\tCID\tD1\tD9\n")
    page = visit(harness.score(task, "run.txt", split="dev"), "show=all")
    assert [row.locator("td").all_inner_texts() for row in shown(page, ".relations tbody tr").all()] == [
        ["Litio1 D1 → hígado y riñón2 D3 (CID) gold", "✓ right"],
        ["Litio1 D1 → hígado y riñón3 D4 (CID) gold", "missed"],
        ["Litio1 D1 → D9 (CID)", "✗ spurious"],
    ]
    shown(page, ".relations tbody tr").last.hover()
    assert shown(page, ".mention").all_inner_texts() == ["Litio", "hígado y riñón"]
    assert shown(page, ".mention.lit").all_inner_texts() == ["Litio"]


def test_names_and_texts_stay_text(visit):
    gold = [linked(f"😀 {MARKUP} con zinc elevadísimo", ("elevadísimo", "zinc")), case(2)]
    links_task(gold, **{MARKUP: gold, "other": gold[1:]})
    commit_all()
    page = visit(harness.leaderboard("own.toml"), "show=errors&history=open")
    assert shown(page, "table").first.locator("td.name").all_inner_texts() == [MARKUP, "other"]
    assert shown(page, "details td.name").all_inner_texts() == [MARKUP, "other"]
    assert MARKUP in shown(page, "article > p").inner_text()
    assert errors_by_side(page) == [[], ["missed: elevadísimo → zinc (REL)"]]
    assert (page.locator("img, main a[href^=http]").count(), page.title()) == (0, "own · leaderboard")


@pytest.mark.parametrize(
    ("options", "quoted", "by_label"),
    [
        ([], {"dev"}, 1),
        (["--show-test"], {"dev", "test"}, 2),
        (["--no-text"], set(), 1),
        (["--no-text", "--show-test"], set(), 2),
    ],
)
def test_the_page_quotes_only_what_may_be_shared(cli, options, quoted, by_label):
    splits = {
        split: linked(f"{split}ina de 4711", ("4711", f"{split}ina"), id=f"{split}7")
        for split in ("dev", "test")
    }
    for split, document in splits.items():
        write(f"{split}.txt", "".join(pubtator.write([document])))
    write(
        "own.toml", f'train = "{(SAMPLE / "train.pubtator").as_posix()}"\ndev = "dev.txt"\ntest = "test.txt"'
    )
    for split in splits:
        harness.score("own.toml", f"{split}.txt", split=split, record=True, name="perfect")
    assert cli("leaderboard", "own.toml", "--out", "page.html", *options).status == 0

    page = Path("page.html").read_text("utf-8")
    assert {split for split in splits if re.search(f"{split}ina|{split}7", page)} == quoted
    assert page.count('"answers"') == len(quoted)  # a right answer's offsets would give the gold away
    assert page.count('<div class="by-label">') == by_label
    assert ("--show-test adds them" in page) == ("--show-test" not in options)


def test_examples_of_errors_are_withheld_too():
    write("test.txt", "".join(pubtator.write([linked("Secretina de 4711", ("4711", "Secretina"))])))
    write("own.toml", f'train = "{(SAMPLE / "train.pubtator").as_posix()}"\ntest = "test.txt"')
    write("run.txt", "".join(pubtator.write([linked("Secretina de 4711", ("de", "Secretina"))])))
    report = harness.score("own.toml", "run.txt", split="test", errors=True)
    assert "Secretina" in str(report)
    for disclosure in (Disclosure(), Disclosure(show_test=True, no_text=True)):
        report.disclosure = disclosure
        assert "Secretina" not in report.render("html")
