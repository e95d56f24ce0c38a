"""Plain text: a file is a document, named by its path."""

from pathlib import PurePosixPath

from scorer.documents import Document
from scorer.files import File
from scorer.problems import Reading


def read(path: PurePosixPath, file: File) -> Reading:
    decoded = file.decode()
    # In `note.1` and `note.2`, what follows the dot is all that tells them apart.
    name = path.with_suffix("") if path.suffix[1:].isalpha() else path
    reading = Reading([Document(str(name), decoded.text)])
    log = reading.log(file.name)
    decoded.note_encoding(log)
    if not decoded.text.strip():
        log.note(None, "the file is empty.")
    return reading
