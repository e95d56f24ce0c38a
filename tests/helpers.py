import json
import re
import subprocess
import zipfile
from pathlib import Path

from harness.tasks.task import BUILTIN_FOLDER
from scorer import Document, Entity, Link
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
