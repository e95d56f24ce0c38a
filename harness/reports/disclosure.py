"""What a report that is meant for sharing may quote of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from harness.store.records import Record
from harness.tasks.corpus import Corpus
from harness.tasks.task import Task, builtin_names, find_task
from scorer import Document
from scorer.files import zip_around


@dataclass(frozen=True)
class Disclosure:
    show_test: bool = False
    no_text: bool = False

    def hides_gold(self, record: Record) -> bool:
        if record.split != "test" or self.show_test:
            return False
        is_builtin = not record.task_file and record.task in builtin_names()
        return not (is_builtin and _has_public_test_gold(find_task(record.task)))

    def hidden_among(self, documents: Sequence[Document], corpus: Corpus) -> set[str]:
        """The ids of those that are test documents, or that give one away in another split by copying it."""
        if self.show_test or _has_public_test_gold(corpus.task):
            return set()
        from harness.tasks.copies import copies_among  # it loads NumPy, and `score` has no use for it

        at_hand = [
            own for own in corpus.task.sources("test") if any(zip_around(p) or p.exists() for p in own.paths)
        ]
        test = [document for source in at_hand for document in corpus.to_predict(corpus.read(source))]
        return {document.id for document in compress(documents, copies_among(documents, test))}


def _has_public_test_gold(task: Task) -> bool:
    """A built-in task names a `gold` file where its organisers withhold that, and the user may have a copy."""
    return task.is_builtin and not getattr(task.declared.test, "gold", None)
