from pathlib import Path

import pytest
from helpers import write, zip_of

from scorer import InputError
from scorer.formats import catalogue

NAMESPACES = (
    'xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
    'xmlns:c="http:///webanno/custom.ecore" '
    'xmlns:seg="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore" '
    'xmlns:meta="http:///de/tudarmstadt/ukp/dkpro/core/api/metadata/type.ecore"'
)
TEST, VALUE = 'xmi:id="2" sofa="1" begin="0" end="5"', 'xmi:id="3" sofa="1" begin="6" end="9"'


def xmi(body="", text="Sodio 140.", version="1.0"):
    sofa = f'<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{text}"/>'
    return f'<?xml version="{version}" encoding="UTF-8"?><xmi:XMI {NAMESPACES}>{body}{sofa}</xmi:XMI>'


def marked(label):
    return xmi(f'<c:Span {TEST} label="{label}"/>')


def reading_of(content):
    return catalogue.read(write("a.xmi", content))


def annotations(document):
    def named(entity):
        return f"{entity.label}:{document.text_of(entity)}"

    links = [f"{named(link.source)} {link.label} {named(link.target)}" for link in document.links()]
    return sorted(map(named, document.entities)), links


def labels_by_id(reading):
    return {document.id: [entity.label for entity in document.entities] for document in reading.usable()}


@pytest.mark.parametrize(
    "body",
    [
        f'<c:Test {TEST}/><c:Value {VALUE}/><c:of xmi:id="4" sofa="1" Governor="3" Dependent="2"/>',
        f'<c:NamedEntity {TEST} value="Test" identifier="x"/><c:NamedEntity {VALUE} value="Value"/>'
        '<c:Rel xmi:id="4" sofa="1" begin="0" end="5" Dependent="2" Governor="3" relationType="of"/>',
        f'<c:E {TEST} clase="Test" sure="true"/><c:E {VALUE} clase="Value"/><c:R source="3" target="2" t="of"/>',
        f'<c:Test {TEST} n="4"/><c:Value {VALUE} tests="4" unit="mM"/>'
        '<c:ValueTestsLink xmi:id="4" role="of" target="2"/>',
        f'<c:Test {TEST}/><c:Value {VALUE} of="5"/><cas:FSArray xmi:id="5" elements="4"/><c:L xmi:id="4" target="2"/>',
        f'<c:S {TEST}><labels>Test</labels></c:S><c:S {VALUE}><labels>Value</labels><of href="#4"/></c:S>'
        '<c:L xmi:id="4" target="2"/>',
        f'<c:Link {VALUE} next="2" referenceType="Value" referenceRelation="of"/><c:Link {TEST} referenceType="Test"/>'
        '<c:Chain xmi:id="4" sofa="1" first="3"/>',
    ],
    ids=["layer names", "named features", "sole features", "links", "array", "children", "chain"],
)
def test_each_kind_of_layer(body):
    (document,) = reading_of(xmi(body)).usable()
    assert annotations(document) == (["Test:Sodio", "Value:140"], ["Value:140 of Test:Sodio"])


def test_a_relation_between_tokens():
    body = f'<seg:Token {TEST}/><seg:Token {VALUE}/><c:Dependency Governor="3" Dependent="2" DependencyType="of"/>'
    assert annotations(reading_of(xmi(body)).usable()[0])[1] == ["Token:140 of Token:Sodio"]


def test_all_that_is_not_read_is_counted():
    reading = reading_of(
        xmi(
            f'<c:Span {TEST} polarity="NEG"><label>A</label><label>B</label></c:Span><seg:Token {VALUE}/>'
            '<c:Flag sofa="1" begin="0" end="0"/><c:Verdict sofa="1" value="ok"/>'
            '<meta:DocumentMetaData sofa="1" begin="0" end="10"/><cas:Sofa xmi:id="9" sofaString="x"/>'
        )
    )
    assert labels_by_id(reading) == {"a": ["A"]}
    assert set(reading.passed_over) == {
        "values of Span.polarity",
        "values of Span.label",
        "Token spans",
        "Flag spans of no width",
        "Verdict annotations without a span",
        "views without annotations",
    }


def test_e3c_gives_its_result_links_and_counts_its_other_layers():
    link = '<c:RMLPERTAINSTOLink xmi:id="4" role="PERTAINS" target="2"/>'
    write("e/a.xml", xmi(f'<c:EVENT {TEST}/><c:RML {VALUE} PERTAINSTO="4"/>{link}<c:Mine {TEST[11:]}/>'))
    link = '<c:EVENTTLINKLink xmi:id="4" role="BEFORE" target="3"/>'
    write("e/b.xml", xmi(f'<c:EVENT {TEST} TLINK="4"/><c:TIMEX3 {VALUE}/>{link}'))
    reading = catalogue.read(Path("e"))
    assert list(map(annotations, reading.usable())) == [
        (["EVENT:Sodio", "Mine:Sodio", "RML:140"], ["RML:140 REL EVENT:Sodio"]),
        ([], []),
    ]
    assert reading.passed_over["TLINK links"] == reading.passed_over["TIMEX3 spans outside result links"] == 1


SECOND_VIEW = '<cas:Sofa xmi:id="9" sofaID="plain" sofaString="Hoy urea"/><c:B sofa="9" begin="4" end="8"/>'


def test_an_annotation_belongs_to_the_view_that_it_names():
    (document,) = reading_of(xmi(SECOND_VIEW)).usable()
    assert (document.id, annotations(document)) == ("a", (["B:urea"], []))
    both = reading_of(xmi(f"<c:A {TEST}/>{SECOND_VIEW}"))
    assert labels_by_id(both) == {"a/_InitialView": ["A"], "a/plain": ["B"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml_1_1_with_control_characters(encoding):
    content = xmi('<c:A sofa="1" begin="5" end="9"/>', "&#xC;&#128137;&#1;&#10;urea &amp;#1;", "1.1")
    (document,) = reading_of(content.encode(encoding)).usable()
    assert (document.text, annotations(document)) == ("\f💉\x01\nurea &#1;", (["A:urea"], []))


@pytest.mark.parametrize(
    "body",
    [
        f'<c:A {TEST}/><c:R Governor="2" Dependent="7"/>',
        f'<c:A {TEST}/><c:B {TEST}/><c:R Governor="2" Dependent="2"/>',
        f'<c:A {TEST} to="4"/><c:L xmi:id="4" role="x" target="7"/>',
        '<c:A sofa="7" begin="0" end="5"/>',
        '<c:A sofa="1" begin="0" end="50"/>',
    ],
)
def test_what_leads_nowhere_is_refused(body):
    with pytest.raises(InputError, match=r"a\.xmi:1: .* Export "):
        reading_of(xmi(body)).usable()


def test_a_span_may_share_its_id_with_the_sofa():
    assert labels_by_id(reading_of(xmi('<c:A xmi:id="1" sofa="1" begin="0" end="5"/>'))) == {"a": ["A"]}


PROJECT = {
    "annotation/one.txt/ana": "ana",
    "annotation/one.txt/bo": "bo",
    "curation/one.txt/CURATION_USER": "curated",
    "annotation/two.txt/INITIAL_CAS": "imported",
    "annotation/two.txt/ana": "ana",
    "annotation/two.txt/bo": "bo",
    "annotation/three/INITIAL_CAS": "imported",
    "annotation/three/bo": "bo",
    "annotation/four.xmi/INITIAL_CAS": "imported",
}


@pytest.mark.parametrize("inner_zips", [False, True])
@pytest.mark.parametrize("place", ["p.zip", "p", "p/p.zip"])
def test_a_project_gives_the_curated_version_or_else_each_annotators(inner_zips, place):
    files = {"exportedproject.json": "{}", "source/four.xmi": marked("imported"), "source/unopened.txt": "x"}
    for name, label in PROJECT.items():
        if inner_zips:
            inner = {f"{Path(name).name}.xmi": marked(label), "TypeSystem.xml": "<typeSystemDescription/>"}
            files[f"{name}.zip"] = zip_of("inner.zip", inner).read_bytes()
        else:
            files[f"{name}.xmi"] = marked(label)
    Path("p").mkdir()
    if place == "p":
        for name, content in files.items():
            write(f"p/{name}", content)
    else:
        zip_of(place, {f"export/{name}": content for name, content in files.items()})
    reading = catalogue.read(Path(Path(place).parts[0]))
    assert labels_by_id(reading) == {
        "one": ["curated"],
        "two/ana": ["ana"],
        "two/bo": ["bo"],
        "three": ["bo"],
        "four": ["imported"],
    }
    assert reading.passed_over == {
        "annotators' versions of curated documents": 2,
        "documents as first imported": 3,
    }
    annotators, unopened = (problem.cause for problem in reading.problems)
    assert "two.txt has 2 annotators" in annotators
    assert "unopened.txt" in unopened


def test_a_project_without_xmi_says_how_to_export_it():
    files = {"exportedproject.json": "{}", "source/a.txt": "x", "annotation_ser/a.txt/ana.ser": "\0"}
    with pytest.raises(InputError, match="secondary format"):
        catalogue.read(zip_of("p.zip", files)).usable()


def test_files_with_one_name_get_distinct_ids():
    names = ["x/a.xmi", "y/a.xmi", "b.xmi", "b.xml", "x/C.xmi", "y/c.xmi", "x/d.xmi"]
    reading = catalogue.read(zip_of("p.zip", dict.fromkeys(names, xmi())))
    assert set(labels_by_id(reading)) == {"x/a", "y/a", "b.xmi", "b.xml", "x/C", "y/c", "d"}


def test_a_zip_among_documents_is_named():
    reading = catalogue.read(zip_of("p.zip", {"a.xmi": xmi(), "backup.zip": ""}))
    assert [problem.file for problem in reading.problems] == ["p.zip/backup.zip"]
