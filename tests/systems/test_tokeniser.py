import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorer import Document
from systems.text.tokeniser import tokenised


def test_tokenising_loads_no_heavy_library():
    code = (
        "import sys; from scorer import Document; from systems.text.tokeniser import tokenised;"
        "tokenised(Document('1', 'Urea 41 mg/dl.')); print({'numpy', 'spacy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(st.text() | st.text("aÑ05%.,'-_!(\n\r \xad\u0301\xa0"))
def test_tokens_hold_every_character_but_white_space_once_and_in_order(text):
    words = [text[a:b] for sentence in tokenised(Document("1", text)).sentences for a, b in sentence]
    assert all(word.split() == [word] for word in words)
    assert "".join(words) == "".join(text.split())


@given(st.text("aB5. \n"))
def test_line_endings_move_only_the_offsets(text):
    def words(own):
        return [[own[a:b] for a, b in sentence] for sentence in tokenised(Document("1", own)).sentences]

    assert words(text) == words(text.replace("\n", "\r\n")) == words(text.replace("\n", "\r"))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "count"), [("pH 7,35", 2), ("2) sodio", 2), ("3/1/2027", 2), ("1,3 mg/dl", 1)]
)
def test_a_full_stop_at_the_end_of_a_line_ends_the_sentence_unless_a_quantity_follows(line, count, ending):
    assert len(tokenised(Document("1", f"Se pide creat.{ending}{line}")).sentences) == count
