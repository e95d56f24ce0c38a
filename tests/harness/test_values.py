"""Values and names, on sentences written for these tests. Braces mark a test's head, brackets its result."""

import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.extraction.names import name_of
from harness.extraction.values import Value, value_of
from scorer import Document, Entity, Link


def linked(language: str, marked: str) -> tuple[Document, Link]:
    def entity(label: str, opening: str, closing: str) -> Entity:
        start, end = (len(re.sub(r"[][{}]", "", marked[: marked.index(mark)])) for mark in (opening, closing))
        return Entity(label, ((start, end),))

    link = Link("REL", entity("RML", "[", "]"), entity("EVENT", "{", "}"))
    return Document("note", re.sub(r"[][{}]", "", marked), language), link


def read(language: str, marked: str) -> Value:
    return value_of(*linked(language, marked))


@pytest.mark.parametrize(
    ("language", "marked", "number"),
    [
        ("es", "{urea} [2,5]", 2.5),
        ("es", "{urea} [10.07]", 10.07),
        ("es", "{urea} [41'3]", 41.3),
        ("es", "{plaquetas} [251.000]", 251000),
        ("es", "{plaquetas} [251,000]", 251000),
        ("es", "{plaquetas} [251 000]", 251000),
        ("es", "{plaquetas} [251] 000/µl", 251000),
        ("es", "{plaquetas} 251.[000]", 251000),
        ("es", "{leucocitos} [12,500/mm3]", 12500),
        ("es", "{densidad} [1.012]", 1.012),
        ("es", "{densidad} [1,012]", 1.012),
        ("es", "{peso} [3.250 kg]", 3.25),
        ("es", "{peso} [3.250 g]", 3250),
        ("es", "{TSH} [2.345 mUI/l]", 2.345),
        ("es", "{troponina} [0.012]", 0.012),
        ("es", "{troponina} [1,012 ng/ml]", 1.012),
        ("es", "Hb 9,1 y {ferritina} [1.234 ng/ml]", 1234),
        ("es", "{CK} [1.234,5 U/l]", 1234.5),
        ("it", "{eritrociti} [4.310.000]", 4310000),
        ("en", "{ferritin} [1,012 ng/ml]", 1012),
        ("en", "{troponin} [1.012 ng/ml]", 1.012),
        ("en", "{CK} [1,234.5]", 1234.5),
        ("en", "{urea} [2,5]", 2.5),
        ("pt-BR", "Hb 9,1 e {ferritina} [1.234]", 1234),
        ("es", "{CD4} [490]", 490),
        ("es", "{CA} 19-9 [163]", 163),
        ("es", "{CA} 125 [450]", 450),
        ("es", "{Ki}-67:[20%]", 20),
        ("es", "{Hb}-[10,3]", 10.3),
        ("es", "{Hb}[-10,3]", 10.3),
        ("es", "{Hb} - [10,3]", 10.3),
        ("es", "{Hb} [12 g/dl] - 36% de hematocrito", 12),
        ("es", "{EB} –[4]", -4),
        ("en", "{gradient} −[4]", -4),
        ("es", "{T-score} de [-2,7]", -2.7),
        ("es", "el {PSA} subió de [4] a 9", 4),
        ("es", "el {PSA} subió de 4 a [9]", 9),
        ("it", "{PSA} da 9 a [4]", 4),
        ("es", "{urea} y sodio de [31] y 140", 31),
        ("es", "{urea} [31 mg/dl (10-50)]", 31),
    ],
)
def test_one_number(language: str, marked: str, number: float) -> None:
    assert read(language, marked)[:3] == ("", number, None)


@pytest.mark.parametrize(
    ("language", "marked", "expected"),
    [
        ("es", "{troponina} <[0,01] ng/ml", ("<", 0.01, None, "ng/ml")),
        ("es", "{exceso} de bases -[5,2 mmol/l]", ("", -5.2, None, "mmol/l")),
        ("es", "{exceso} de bases < -[5] mmol/l", ("<", -5, None, "mmol/l")),
        ("es", "{FG} [45 ml]/min/1,73 m2 hoy", ("", 45, None, "ml/min/1,73 m2")),
        ("es", "{proteinuria} [3] g/24 h", ("", 3, None, "g/24 h")),
        ("es", "{nódulo} de [unos 9 mm de diámetro]", ("", 9, None, "mm")),
        ("es", "{Ca} [9] Mg 2", ("", 9, None, "")),
        ("es", "{urea} [31] sin cambios", ("", 31, None, "")),
        ("es", "{EVA} [6 puntos]", ("", 6, None, "puntos")),
        ("es", "{urea} [31] ± 4 mg/dl", ("", 31, None, "mg/dl")),
        ("es", "{hematíes} [4,1] millones/mm3", ("", 4.1, None, "millones/mm3")),
        ("it", "{CD34} [7.8]x10^6/kg", ("", 7.8e6, None, "/kg")),
        ("it", "{CD34} 7.8x[10^6/kg]", ("", 7.8e6, None, "/kg")),
        ("it", "{linfociti} [1,1] x10³/µl", ("", 1100, None, "/µl")),
        ("it", "{piastrine} [88 x 109/l]", ("", 88e9, None, "/l")),
        ("es", "{cultivo} >[10]⁵ UFC/ml", (">", 1e5, None, "UFC/ml")),
        ("eu", "{hematokritoa},% [50]", ("", 50, None, "%")),
        ("eu", "{SatO2} [%91ko] balioa", ("", 91, None, "%")),
        ("eu", "{FE} <% [30]", ("<", 30, None, "%")),
        ("eu", "{urea} [12 mg/dl-koa] da", ("", 12, None, "mg/dl")),
        ("eu", "[38,4ºCko] {sukarra}", ("", 38.4, None, "ºC")),
        ("eu", "{asetasuna} [% 90]-94", ("", 90, 94, "%")),
        ("eu", "{urea} [20] eta 30 mg/dl artean", ("", 20, 30, "mg/dl")),
        ("es", "{leucocitos} [5]-10/campo", ("", 5, 10, "/campo")),
        ("es", "{leucocitos} 5 – [10/campo]", ("", 5, 10, "/campo")),
        ("es", "{blastos} [5%]-10%", ("", 5, 10, "%")),
        ("es", "{urea} entre [20] y 30 mg/dl", ("", 20, 30, "mg/dl")),
        ("en", "{WBC} [4] to 6 x10^9/L", ("", 4e9, 6e9, "/L")),
        ("es", "{TA} [120]/80 mmHg", ("", None, None, "mmHg")),
        ("es", "{ANA} >[1/160]", (">", None, None, "")),
    ],
)
def test_the_text_around_a_span_completes_it(
    language: str, marked: str, expected: tuple[object, ...]
) -> None:
    assert read(language, marked) == expected


@pytest.mark.parametrize(
    ("language", "marked", "comparator"),
    [
        ("es", "{PCR} ≤[5]", "<="),
        ("es", "{PCR} =< [5]", "<="),
        ("es", "{PCR} [≥ 5]", ">="),
        ("es", "{PCR} > o = [5]", ">="),
        ("es", "{PCR} -> [5]", ""),
        ("es", "{PCR} = [5]", ""),
        ("es", "{PCR} [inferior a 5]", "<"),
        ("es", "{PCR} por encima de los [5]", ">"),
        ("es", "{PCR} menor o igual a [5]", "<="),
        ("es", "{PCR} igual o superior a [5]", ">="),
        ("es", "{PCR} no superior a [5]", "<="),
        ("es", "la {PCR} nunca fue mayor de [5]", "<="),
        ("es", "{PCR} de al menos [5]", ">="),
        ("es", "{PCR} de [5 mg/l] o más", ">="),
        ("es", "sin fiebre, {PCR} mayor de [5]", ">"),
        ("es", "{nódulo} en lóbulo inferior de [5 mm]", ""),
        ("it", "{PCR} al di sotto di [5]", "<"),
        ("it", "{PCR} non inferiore a [5]", ">="),
        ("it", "{FE} inferiore all'[5%]", "<"),
        ("en", "{CRP} less than or equal to [5]", "<="),
        ("en", "{CRP} no more than [5]", "<="),
        ("en", "{CRP} did not exceed [5]", "<="),
        ("en", "{CRP} at or above [5]", ">="),
        ("eu", "{PCR} [5 mg/l] baino txikiagoa", "<"),
        ("eu", "{PCR} [5] baino handiagoa edo berdina", ">="),
        ("eu", "{PCR} ez da [5] baino handiagoa", "<="),
        ("eu", "{PCR} [5 mg/l-tik] gorakoa", ">"),
        ("eu", "{PCR} [5]etik behera", "<"),
        ("eu", "{PCR} [5etik] behera", "<"),
        ("eu", "{PCR} [5 mg/l]-ren azpitik", "<"),
    ],
)
def test_comparators(language: str, marked: str, comparator: str) -> None:
    assert read(language, marked)[:2] == (comparator, 5)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("es", "{cultivo} [negativo]"),
        ("es", "{TA} 120/[80]"),
        ("en", "{BP}-120/[80]"),
        ("es", "{TA} [120 mmHg]/80 mmHg"),
        ("it", "{ANA} 1:[320]"),
        ("es", "{masa} de [6] x 8 cm"),
        ("es", "{masa} de 6 cm x [8 cm]"),
        ("es", "{masa} de [6] por 8 cm"),
        ("es", "{PSA} [12]/03/2020"),
        ("es", "{PSA} [12.03.2020]"),
        ("es", "{PSA} [10]-12-2020"),
        ("es", "{PSA} del [12] de marzo"),
        ("es", "{urea} 31 ± [4]"),
        ("es", "{proteinuria} [2]+"),
        ("es", "{Gleason} [3]+4"),
        ("es", "{talla} [P50]"),
        ("es", "{talla} P[50]"),
        ("es", "{fiebre} de [38]º5"),
        ("es", "{Hb} [10], 6 g/dl"),
        ("es", "{PSA} [de 4 a 9]"),
        ("es", "{PSA} de [4] a 9"),
        ("es", "{PSA} [4→9]"),
        ("es", "{PSA} [4] a 6 meses de la cirugía"),
        ("es", "{glucosa}: día 3 - [120 mg/dl]"),
        ("es", "{glucosa} a las 6 h - [120]"),
        ("es", "{PSA} [9-4]"),
        ("es", "{PSA} => [4]"),
        ("es", "{TSH} .[5]"),
        ("es", "{EB}-[3]"),
        ("es", "{EB} - [3]"),
        ("es", "{EB} de [-5] a -3"),
        ("es", "{glucosa} -[110 mg/dl]- en ayunas"),
        ("es", "Orina:\n-[12] {leucocitos}"),
        ("es", "{plaquetas} [150]-200.000"),
        ("es", "{urea} [125] 450"),
        ("es", "{troponina} [1.234 ng/ml]"),
        ("es", "Hb 9.1 y {ferritina} [1.234 ng/ml]"),
        ("es", "{CK} [1,234 U/l]"),
        ("es", "{leucocitos} [7.250 x10^9/l]"),
        ("en", "white cell {count} [11.240]"),
        ("xx", "{ferritin} [1,234]"),
        ("es", "{masa} con diámetro mayor de [3 cm]"),
        ("es", "no se ven {ganglios} mayores de [1 cm]"),
    ],
)
def test_a_doubtful_reading_is_blank(language: str, marked: str) -> None:
    assert read(language, marked)[1:3] == (None, None)


@pytest.mark.parametrize(
    ("language", "marked", "name"),
    [
        ("es", "con {exceso} de bases -[5,2]", "exceso de bases"),
        ("es", "bilirrubina total 3,1 y {bilirrubina} directa de [2,4]", "bilirrubina directa"),
        ("es", "la {proteína} C reactiva fue de [12]", "proteína C reactiva"),
        ("es", "el {sodio} en orina bajó a [12]", "sodio en orina"),
        ("es", "el {sodio} en la revisión era [130]", "sodio"),
        ("es", "{proteinuria} de 24 horas de [3 g]", "proteinuria de 24 horas"),
        ("es", "aclaramiento de {creatinina} [40]", "aclaramiento de creatinina"),
        ("es", "{cociente} albúmina/creatinina [40]", "cociente albúmina/creatinina"),
        ("es", "{vitamina} A inferior a [3]", "vitamina A"),
        ("es", "{CA} 19-9 [30]", "CA 19-9"),
        ("es", "{Ca} 9 y después [10]", "Ca"),
        ("es", "beta-2-{microglobulina} [3]", "beta-2-microglobulina"),
        ("es", "{Hb}-[10]", "Hb"),
        ("es", "{urea}\nsodio [30]", "urea"),
        ("it", "{frazione} di eiezione ridotta al [30%]", "frazione di eiezione"),
        ("it", "{l'emoglobina} glicata risultava [7%]", "emoglobina glicata"),
        ("it", "{dosaggio} dell’albumina [3]", "dosaggio dell’albumina"),
        ("it", "{peso} alla nascita [3 kg]", "peso alla nascita"),
        ("eu", "FEV1/{FVC} [% 60]", "FEV1/FVC"),
        ("eu", "{FEV1}/FVC [% 60]", "FEV1/FVC"),
        ("eu", "CD3/CD4/{CD8} [+]", "CD8"),
        ("eu", "Gaur, arnas {maiztasuna} [18]", "arnas maiztasuna"),
        ("eu", "urea 30 mg/dl {bilirrubina} zuzena [2] da", "bilirrubina zuzena"),
        ("eu", "Analisian {kreatinina} igo zen [2] arte", "kreatinina"),
        ("en", "Tests showed a white blood cell {count} of [9]", "white blood cell count"),
        ("en", "Labs\nsodium 130 mmol direct {bilirubin} was [2]", "direct bilirubin"),
        ("xx", "{bilirrubina} direta foi [2]", "bilirrubina direta"),
    ],
)
def test_names(language: str, marked: str, name: str) -> None:
    assert name_of(*linked(language, marked)) == name


@given(st.text("0123456789 .,'-–<=>%/x^e⁻³±:(aHg\n", min_size=1, max_size=30), st.data())
def test_any_spans_can_be_read(text: str, data: st.DataObject) -> None:
    def entity() -> Entity:
        start = data.draw(st.integers(0, len(text) - 1))
        return Entity("", ((start, data.draw(st.integers(start + 1, len(text)))),))

    document, link = Document("note", text, "es"), Link("REL", entity(), entity())
    _, low, high, _ = value_of(document, link)
    assert high is None or (low is not None and low < high)
    assert name_of(document, link) in " ".join(text.split())


def test_a_long_note_costs_no_more() -> None:
    document, link = linked("es", "urea 1,5 " * 200_000 + "{ferritina} [1.234]" + " urea 1,5" * 200_000)
    started = time.process_time()
    assert {value_of(document, link).value for _ in range(200)} == {1234}
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("es", "{Plaquetas} [250 103/µL]"),
        ("es", "{Linfocitos} CD [4 500/mm3]"),
        ("es", "{Leucocitos} [7,250 miles/µl]"),
        ("en", "{WBC} [7.250 thou/mm3]"),
        ("es", "Hb 9,1 g/dl, {creatinina} [1.125 mg/dl]"),
        ("es", "{Glucemias} de [98,110,145 mg/dl]"),
        ("es", "{Glucemias} [120,130] y 145 mg/dl"),
        ("en", "{Sodium} -[135 mmol/L]"),
        ("es", "{Exceso} de bases negativo de [8 mmol/l]"),
        ("es", "{EB} (-)[5,2]"),
        ("es", "{EB} [5,2] negativo"),
        ("es", "{PCR} inf. a [0,5 mg/dl]"),
        ("es", "{PCR} menor [5 mg/l]"),
        ("es", "La {saturación} no supera el [88%]"),
        ("es", "La {Hb} no llega a [5]"),
        ("es", "{Hb} 12 > [9 g/dl]"),
        ("it", "{Hb} ridotta di [2 g/dl]"),
        ("es", "La {Hb} bajó [2 puntos]"),
        ("es", "{Creatinina} O,[9]"),
        ("es", "{Hb} 12`[5]"),
        ("es", "{pH} [7,35-45]"),
        ("en", "{Height} [5'10]\""),
        ("es", "{GOT} x[3] VN"),
    ],
)
def test_what_clinicians_type_loosely_gives_no_number(language, marked):
    assert read(language, marked)[:3] == ("", None, None)


@pytest.mark.parametrize("gap", ["\n", "\r\n", " \n  ", "   ", "\t"])
@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{Troponina} no superior a [0,01] ng/ml", Value("<=", 0.01, None, "ng/ml")),
        ("{TROPONINA} NO SUPERIOR A [0,01] ng/ml", Value("<=", 0.01, None, "ng/ml")),
        ("{Troponina} < [0,01]", Value("<", 0.01)),
        ("{Urea} entre [20] y 30 mg/dl", Value("", 20, 30, "mg/dl")),
        ("{Plaquetas} [88] x 109/l", Value("", 88e9, None, "/l")),
        ("{GOT} [300 U/l]", Value("", 300, None, "U/l")),
        ("{Creatinina} 1, [3] mg/dl", Value(unit="mg/dl")),
    ],
)
def test_a_wrapped_or_padded_line_reads_as_a_plain_one(marked, expected, gap):
    spaces = [match.start() for match in re.finditer(" ", marked)]
    spaced = [marked.replace(" ", gap), *(marked[:at] + gap + marked[at + 1 :] for at in spaces)]
    assert {read("es", own) for own in (marked, *spaced)} == {expected}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{Plaquetas}   [250]   150 - 400", Value("", 250)),
        ("{Potasio}\t[5,9]\tH\tmmol/l", Value("", 5.9)),
        ("Fiebre: no\nSuperior a [5] la {PCR}", Value(">", 5)),
        ("{Urea} [44]\nFebril", Value("", 44)),
        ("{Sodio} [130]\n- 140 tras el suero", Value("", 130)),
        ("{Neutrófilos} 65,2 % [4.520 /µL]", Value("", 4520, None, "/µL")),
        ("{Neutrófilos}   65,2   %   [4,52]   x10^3/µL", Value("", 4520, None, "/µL")),
        ("{Leucocitos}: [12.500]\n% Neutrófilos: 80", Value("", 12500)),
        ("{EB}   -8,1   [-4,2]   mmol/L", Value("", -4.2, None, "mmol/L")),
        ("{Creatinina}\t1,1\t-\t[1,4]", Value("", 1.4)),
        ("{GPT}   [25]   hasta 40   U/L", Value("", 25)),
        ("{Troponina} [0,5]\nal 2º día 3,4", Value("", 0.5)),
        ("{Sodio}\n[138]\n135 - 145\nmmol/l", Value("", 138)),
        ("{HDL}\t[55]\t>40", Value("", 55)),
        ("{Glucemia}   [126]   *   70-110", Value("", 126)),
        ("{Glucosa} [105]\nmarcadores negativos", Value("", 105)),
    ],
)
def test_another_cell_or_item_is_no_part_of_a_result(marked, expected):
    assert read("es", marked) == expected


@pytest.mark.parametrize(
    ("written", "comparator"),
    [("< de", "<"), ("<a", "<"), ("> de unos", ">"), ("≥ a", ">="), ("> o igual a", ">="), ("no < de", ">=")],
)
def test_words_after_a_sign_leave_it_a_comparator(written, comparator):
    assert read("es", f"{{Urea}} {written} [44 mg/dl]") == Value(comparator, 44, None, "mg/dl")
