"""Tells a folder of teams from one submission, and parts it into what each team sent."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from harness.failures import Failure
from harness.submissions.base import SPLIT_OF_FOLDER, Part, Submission
from harness.submissions.finding import layout_of, parts_in_any_format
from harness.tasks.corpus import Corpus
from scorer import InputError
from scorer.files import is_clutter, open_tree, unzipped, zip_around
from scorer.formats.sorting import PROJECT_FOLDERS, paperwork
from scorer.problems import some

log = logging.getLogger("relboard")
_DEEPEST = 8
_MOST_NESTED_ZIPS = 3  # of all the teams, of one team, and of one run


@dataclass(frozen=True)
class Upload:
    name: str
    """The team's. Without one, the runs go by their own names."""
    submission: Submission

    def name_of(self, part: Part) -> str:
        if not self.name:
            return part.run
        run = part.run.rpartition("/")[2]
        is_all_of_it = part.place.name in ("", *SPLIT_OF_FOLDER) or self.name.rpartition("/")[2] == run
        return self.name if is_all_of_it else f"{self.name}/{run}"


def uploads_in(
    submission: Submission, failures: list[Failure], gold: Sequence[Path] = ()
) -> list[Upload] | None:
    """None if it is all one submission. A zip that cannot be opened joins `failures`."""
    sorter = _Sorter(submission.corpus, gold, failures)
    while teams := sorter.entries(submission):
        rest = _without(submission, teams)
        if _holds_answers(rest):
            if not any(_may_hold_answers(submission, team) for team in teams):
                return None
        elif len(teams) == 1 and _is_folder(submission, teams[0]):  # a wrapper, or a lone team
            submission = _inside(submission, teams[0])
            continue
        names = _names(submission, teams)
        return _loose(rest) + [own for team in teams for own in sorter.uploads(submission, team, names[team])]
    return None


@dataclass(frozen=True)
class _Sorter:
    corpus: Corpus
    gold: Sequence[Path]
    failures: list[Failure]

    def entries(self, submission: Submission) -> list[str]:
        """The folders and zips at its top that are no part of a run there."""
        if submission.is_lone_file:
            return []
        names = [name for name in submission.tree if not is_clutter(PurePosixPath(name.parts[0]))]
        folders = [name.parts[0] for name in names if name.parent.parts]
        zips = [name.name for name in names if not name.parent.parts and _is_zip(name.name)]
        if SPLIT_OF_FOLDER.keys() & folders and len(zips) < 2:  # beside it are one team's code and backups
            return []
        scenarios = {scenario.folder for scenario in self.corpus.task.scenarios}
        runs = {name.parts[0] for name in names if scenarios.intersection(name.parts[:2])}
        entries = (own for own in dict.fromkeys(folders + zips) if own not in runs)
        # A team may have the name of a document or of an annotator.
        return [
            own
            for own in entries
            if own not in self._in_corpus or (own in zips and not _holds_one_document(submission, own))
        ]

    @cached_property
    def _in_corpus(self) -> set[str]:
        """A run of many files may have the corpus's own subfolders or, in XMI, a zip for each document."""
        corpus = self.corpus
        if not corpus.output_format.is_folder and (corpus.format.can_write or not corpus.is_spread):
            return set()
        sources = [source for split in ("train", "dev", "test") for source in corpus.task.sources(split)]
        paths = [*(path for source in sources for path in source.documents), *self.gold]
        files = [name for path in paths if path.exists() or zip_around(path) for name in open_tree(path)]
        zips = [f"{name.stem}.zip" for name in files if ".zip" in corpus.format.endings]
        return {*PROJECT_FOLDERS, *zips, *(folder for name in files for folder in name.parent.parts)}

    def uploads(self, outer: Submission, entry: str, name: str, depth: int = 1) -> list[Upload]:
        """Those in a team's folder or zip. A folder or zip inside adds to the name only if there is a choice."""
        try:
            submission = _inside(outer, entry)
        except InputError as error:
            self.failures.append(Failure.of(name, error))
            return []
        is_too_deep = depth == _DEEPEST or sum(map(_is_zip, submission.path.parts)) >= _MOST_NESTED_ZIPS
        entries = [] if is_too_deep else self.entries(submission)
        rest = _without(submission, entries)
        found = [Upload(name, rest)] if _holds_answers(rest) else []
        inner = _names(submission, [own for own in entries if _may_hold_answers(submission, own)])
        if not found and not inner:
            return [Upload(name, submission)]  # scoring it says what is amiss
        has_choice = len(found) + len(inner) > 1
        for own, ending in inner.items():
            found += self.uploads(submission, own, f"{name}/{ending}" if has_choice else name, depth + 1)
        return found


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_folder(submission: Submission, entry: str) -> bool:
    return PurePosixPath(entry) not in submission.tree


def _holds_one_document(submission: Submission, entry: str) -> bool:
    """As an export's zip for a document does. A broken one is left to the reader of documents."""
    try:
        suffixes = [name.suffix.lower() for name in _inside(submission, entry).files]
    except InputError:
        return True
    return suffixes.count(".xmi") == 1


def _names(submission: Submission, entries: Sequence[str]) -> dict[str, str]:
    """A zip loses its ending, unless it lies beside the folder that it was unpacked into."""
    stems = [entry if _is_folder(submission, entry) else PurePosixPath(entry).stem for entry in entries]
    return {own: stem if stems.count(stem) == 1 else own for own, stem in zip(entries, stems, strict=True)}


def _inside(submission: Submission, entry: str) -> Submission:
    if _is_folder(submission, entry):
        tree = {n.relative_to(entry): file for n, file in submission.tree.items() if n.parts[0] == entry}
    else:
        tree = unzipped(submission.tree[PurePosixPath(entry)])
    return Submission(submission.corpus, submission.path / entry, tree)


def _without(submission: Submission, entries: Collection[str]) -> Submission:
    return replace(submission, tree={n: f for n, f in submission.tree.items() if n.parts[0] not in entries})


def _holds_answers(submission: Submission) -> bool:
    try:
        return bool(parts_in_any_format(layout_of(submission.corpus), submission, None))
    except InputError:
        return False


def _may_hold_answers(submission: Submission, entry: str) -> bool:
    """A team's code and papers do not. A broken zip may, and is to be listed."""
    try:
        inner = _inside(submission, entry)
    except InputError:
        return True
    return _holds_answers(inner) or any(_is_zip(name.name) for name in inner.files)


def _loose(rest: Submission) -> list[Upload]:
    """The runs that lie beside the teams. Any other file there may be a team's, and so is named."""
    format_of = rest.corpus.format_of
    own = {n: file for n, file in rest.files.items() if n.suffix.lower() in format_of({n: file}).endings}
    runs = replace(rest, tree=own)
    found = [Upload("", runs)] if _holds_answers(runs) else []
    if unread := rest.files.keys() - paperwork(rest.files) - (own if found else {}).keys():
        names = some(sorted(map(str, unread)), 20)
        log.warning("%s: these are no team's zip or folder, and are not read: %s.", rest.path, names)
    return found
