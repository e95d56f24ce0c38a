import json
import re
import subprocess
import zipfile
from itertools import permutations
from pathlib import Path

from harness.tasks.task import BUILTIN_FOLDER
from scorer import ConceptRelation, Document, Entity, Link
from scorer.files import File

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
SAMPLE = BUILTIN_FOLDER / "sample"
SAMPLE_BRAT = BUILTIN_FOLDER / "sample-brat"


def file_of(content, name="file.txt"):
    return File(name, lambda: content.encode() if isinstance(content, str) else content)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def span_of(text, part):
    return re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text).span()


def linked(text, *pairs, id="1"):
    """A document with a link for each (result, test), found in its text."""
    links = [
        Link("REL", Entity("RML", (span_of(text, a),)), Entity("EVENT", (span_of(text, b),)))
        for a, b in pairs
    ]
    return Document(id, text, "es").annotated(links=links)


CHEMICALS = {"zorbin": "C1", "velatrin": "C2", "oxamol": "C3", "tiradex": "C4"}
DISEASES = {"tremor": "D1", "renal failure": "D2", "rash": "D3", "migraine": "D4"}


def abstract(id, title, body, *induced):
    """As in BC5CDR, with every known name annotated. `induced` are (chemical, disease) by name."""
    text = f"{title} {body}"
    entities = [
        Entity(label, (match.span(),), concepts=(concept,))
        for label, names in (("Chemical", CHEMICALS), ("Disease", DISEASES))
        for name, concept in names.items()
        for match in re.finditer(name, text, re.IGNORECASE)
    ]
    relations = [ConceptRelation("CID", CHEMICALS[a], DISEASES[b]) for a, b in induced]
    return Document(str(id), text, "en", title_length=len(title)).annotated(entities, (), relations)


def case_reports():
    """Each tells its relation across two sentences, beside a drug and a disease that have none."""
    names = [
        (cause, cure, effect, illness)
        for cause, cure in permutations(CHEMICALS, 2)
        for effect, illness in permutations(DISEASES, 2)
    ]
    return [
        abstract(
            id,
            f"A {cause}-related case.",
            f"She took {cure} for {illness}. Then {cause} was added. Two days later {effect} developed.",
            (cause, effect),
        )
        for id, (cause, cure, effect, illness) in enumerate(names[::5], 1)
    ]


def pairs_in(document):
    return sorted((document.text_of(link.source), document.text_of(link.target)) for link in document.links())


def results_of(ran):
    assert ran.status == 0, ran.err
    return json.loads(ran.out)["results"]


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return Path(path)


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def commit_all():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "leaderboards"], [*identity, "commit", "-qm", "Record"]):
        subprocess.run(["git", *arguments], check=True)


def plugin(body, name="mine.py", fit="pass", more=""):
    """A system in a file, whose `predict` returns `body`. `more` is further code in its class."""
    head = "from scorer import *\nfrom systems import System, option\n\nclass Mine(System):\n"
    methods = {"fit": fit, "predict": f"return {body}"}
    code = "".join(f"    def {verb}(self, documents):\n        {line}\n" for verb, line in methods.items())
    more_lines = f"    {more}\n" if more else ""
    return f"{write(name, head + code + more_lines)}:Mine"
