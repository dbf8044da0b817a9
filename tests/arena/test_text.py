"""Text reads the same however it was saved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import text
from arena.errors import BadInput


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@given(st.text('ab ,;\n="\x1b\xe9\xfc\xf1\u20ac\u0142\u65e5\U0001f600'))
def test_any_text_comes_back(encoding, written):
    data = f"name\n{written}".encode(encoding, "ignore")
    assert text.decoded(data) == data.decode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("sample", range(40, 48))
def test_the_start_of_a_large_file_may_end_within_a_character(
    tmp_path, monkeypatch, encoding, sample
):
    monkeypatch.setattr(text, "_SAMPLE", sample)
    (path := tmp_path / "f").write_text(written := "\u65e5\U0001f600\xe9\n" * 30, encoding)
    assert text.read_text(path, 1) == written


def test_utf16_without_its_mark_is_named(tmp_path):
    (path := tmp_path / "f").write_text("name\nAnn\n", "utf-16-le")
    with pytest.raises(BadInput, match="UTF-16 with no byte-order mark"):
        text.read_text(path, 1)
