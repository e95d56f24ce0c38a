"""Plain text: a file is a document, named by its path."""

from pathlib import PurePosixPath

from scorer.documents import Document
from scorer.files import File
from scorer.problems import Reading


def read(path: PurePosixPath, file: File) -> Reading:
    return Reading([Document(str(path.with_suffix("")), file.decode().text)])
