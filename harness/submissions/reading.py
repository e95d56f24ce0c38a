"""Reads an answer beside the input that it answers."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from harness.submissions.base import Part
from harness.tasks.corpus import Corpus
from scorer import Document
from scorer.files import File
from scorer.formats.builtin import Brat, BratSentences
from scorer.problems import Reading, some


def read_part(corpus: Corpus, part: Part, expected: Sequence[Document], *, quick: bool = False) -> Reading:
    """A brat annotation file that comes without its text gets that of the document of its name."""
    format, files, refused = part.format(corpus), dict(part.files), Reading()
    texts = {document.id: document.text for document in expected}
    annotations = _annotation_files(corpus, part)
    found = {name: _folder_and_id(name, texts) for name in annotations}
    runs = {own[0] for own in found.values() if own}
    # A folder inside the run's own, such as a backup, is no second run.
    if len(runs) > 1 and not any(all(other.is_relative_to(run) for other in runs) for run in runs):
        place = files[annotations[0]].name.removesuffix(f"/{annotations[0]}")
        refused.log(place).refuse(None, several_runs(list(map(str, runs))))
        return refused
    for name in without_texts(corpus, part):
        if own := found[name]:
            files[name.with_suffix(".txt")] = File(files[name].name, texts[own[1]].encode)
        else:
            cause = "no document of the input has this name. Check the name and the split."
            refused.log(files.pop(name).name).refuse(None, cause)
    reading = corpus.following_train(format).read(files, expected, quick=quick)
    reading.problems += refused.problems
    return reading


def several_runs(names: Collection[str]) -> str:
    return f"this holds {len(names)} runs ({some(sorted(names))}), and the task takes one. Send just one."


def without_texts(corpus: Corpus, part: Part) -> list[PurePosixPath]:
    stems = {name.with_suffix("") for name in part.files if name.suffix.lower() == ".txt"}
    return [name for name in _annotation_files(corpus, part) if name.with_suffix("") not in stems]


def _annotation_files(corpus: Corpus, part: Part) -> list[PurePosixPath]:
    """Those that are named for their documents, as a collection of sentences is not."""
    format = part.format(corpus)
    if not isinstance(format, Brat) or isinstance(format, BratSentences):
        return []
    return [name for name in part.files if name.suffix.lower() in format.suffixes]


def _folder_and_id(name: PurePosixPath, ids: Collection[str]) -> tuple[PurePosixPath, str] | None:
    """An id may have folders of its own, so the longest one counts."""
    cuts = ((folder, str(name.with_suffix("").relative_to(folder))) for folder in reversed(name.parents))
    return next((cut for cut in cuts if cut[1] in ids), None)
