"""What a report that is meant for sharing may quote of a corpus."""

from dataclasses import dataclass

from harness.store.records import Record
from harness.tasks.task import builtin_names, find_task


@dataclass(frozen=True)
class Disclosure:
    show_test: bool = False
    no_text: bool = False

    def hides_gold(self, record: Record) -> bool:
        return record.split == "test" and not (self.show_test or _has_public_test_gold(record))


def _has_public_test_gold(record: Record) -> bool:
    """A built-in task names a `gold` file where its organisers withhold that, and the user may have a copy."""
    if record.task_file or record.task not in builtin_names():
        return False
    return not getattr(find_task(record.task).declared.test, "gold", None)
