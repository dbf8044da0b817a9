"""A source in the form in which it is sent to a cluster's workers."""

import os

import pytest

from arena.builds.contents import opened
from arena.builds.packed import is_packed, pack, packed_path, read_piece, write_piece
from arena.config.event import Source
from arena.errors import CannotRun


def carry_on():
    pass


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "here"))
    (top := tmp_path / "bot").joinpath("empty").mkdir(parents=True)
    (top / "bot.toml").write_text('command = "./run.sh"')
    (top / "run.sh").write_bytes(b"mended only once\r\r\n")
    for name in ("back\\slash", os.fsdecode(b"latin-\xe9"), "long" * 60):
        (top / name).write_bytes(b"\0\1")
    with opened(str(top)) as contents:
        return Source(str(top), 1, 1, contents.version(carry_on))


def test_a_source_arrives_whole_after_a_transfer_that_was_cut(source, tmp_path, monkeypatch):
    pack(source, "a", carry_on)
    size = packed_path(source.version).stat().st_size
    pieces = [(at, read_piece(source.version, at, 3000)) for at in range(0, size, 3000)]
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "there"))
    for offset, piece in pieces[:2] + pieces:
        assert not is_packed(source.version, carry_on)
        write_piece(source.version, "run", offset, piece, len(piece) < 3000)
    assert is_packed(source.version, carry_on)
    (copy := tmp_path / "copy").mkdir()
    with opened(str(packed_path(source.version)), packed=True) as contents:
        contents.version(carry_on, copy)
    assert sorted(os.listdir(copy)) == sorted(os.listdir(source.path))


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:1030], lambda data: data.replace(b"once", b"ONCE")]
)
def test_a_damaged_copy_is_replaced(source, damage):
    pack(source, "a", carry_on)
    path = packed_path(source.version)
    path.write_bytes(damage(path.read_bytes()))
    assert not is_packed(source.version, carry_on)
    pack(source, "a", carry_on)
    assert is_packed(source.version, carry_on)


def test_a_source_that_changed_after_its_build_is_not_sent(source, tmp_path):
    (tmp_path / "bot/new").touch()
    with pytest.raises(CannotRun, match="changed while it was read"):
        pack(source, "a", carry_on)
