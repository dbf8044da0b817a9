"""Text reads the same however it was saved."""

import os
import threading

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


@pytest.mark.parametrize("start", ["Jos\xe9\n", "\ufeffname\n"])
def test_two_encodings_in_one_file_are_refused(tmp_path, start):
    (path := tmp_path / "f").write_bytes(start.encode() + "M\xfcller\n".encode("cp1252"))
    with pytest.raises(BadInput, match="mixes two encodings"):
        text.read_text(path, 1)


def test_a_pipe_is_read_like_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    written = "name\n" * 50_000 + "Jos\xe9\n"
    threading.Thread(target=pipe.write_text, args=[written, "cp1252"], daemon=True).start()
    assert text.read_text(pipe, 1) == written
