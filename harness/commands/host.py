"""Makes what the organisers of a task hand out, and what they upload to Codabench."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.hosting.bundle import bundle
from harness.hosting.kit import Kit
from harness.hosting.plan import Plan
from harness.hosting.portable import zipped
from harness.store.protection import Protected
from harness.store.writing import Writer
from harness.tasks.corpus import Corpus
from scorer import InputError
from scorer.problems import some

log = logging.getLogger("relboard")
_KIT, _SECOND_KIT, _BUNDLE = "starter-kit.zip", "second-kit.zip", "codabench.zip"


@dataclass(frozen=True)
class Hosting:
    kit: Path
    bundle: Path
    second_kit: Path | None = None
    """With the test input that would give away the answers to another scenario, if there is any."""

    def __str__(self) -> str:
        lines = [
            f"{self.kit} is for the participants.",
            f"{self.bundle} is for Codabench alone: it holds the test gold. Set the dates and terms there.",
        ]
        if self.second_kit:
            lines.append(f"{self.second_kit} holds test entities. Hand it out once the test phase has ended.")
        return "\n".join(lines)


def host(task: str | Path, out: str | Path, *, image: str | None = None, force: bool = False) -> Hosting:
    """Writes a starter kit that holds no test gold, and a Codabench bundle that scores as `score` does.

    Args:
        task: A task's name or file. It must have test gold.
        out: The folder for `starter-kit.zip` and `codabench.zip`.
        image: The Docker image that scores, where the task's own code needs more than a bare Python.
        force: Replace earlier files that have other content.

    Example:
        >>> host("sample", "competition").bundle
    """
    corpus, out = Corpus(task), Path(out)
    if out.is_file() or out.suffix.lower() == ".zip":
        raise InputError(f"{out}: there are several files to write. Name a folder.")
    writer = Writer(Protected(corpora=corpus.task.paths), force)
    writer.check(out)

    plan = Plan(corpus)
    first, last = plan.phases[0], plan.phases[-1]
    kit = Kit(plan, first.released)
    second_kit = None if last.released == first.released else Kit(plan, last.released)
    _tell_changes(corpus, kit)
    files = {_KIT: zipped(kit.files), _BUNDLE: zipped(bundle(plan, kit, second_kit or kit, image))}
    if second_kit:
        files[_SECOND_KIT] = zipped(second_kit.files)
    writer.files(out, files.items())
    return Hosting(out / _KIT, out / _BUNDLE, out / _SECOND_KIT if second_kit else None)


def _tell_changes(corpus: Corpus, kit: Kit) -> None:
    if kit.task.format is not corpus.format:
        log.info("The kit is in JSON Lines, as it cannot be written faithfully in %s.", corpus.format.name)
    passed_over = sum((reading.passed_over for reading in corpus.readings.values()), Counter[str]())
    if passed_over:
        log.info("The kit leaves out what relboard does not read: %s.", some(list(passed_over)))
