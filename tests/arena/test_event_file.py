from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.config.load import build_event, load_event, parse_event
from arena.config.schema import BotTable, EventTable
from arena.errors import BadInput
from tests.helpers import arena

BOTS = '[[bots]]\nname = "a"\ncommand = "sample:random"\n[[bots]]\nname = "b"\ncommand = "./b"\n'
LEAST = f'game = "quadrex"\n{BOTS}'


def mistakes(text):
    with pytest.raises(BadInput) as caught:
        parse_event(text, Path("/e.toml"))
    return str(caught.value)


def test_defaults():
    event = parse_event(LEAST, Path("/spring.toml"))
    bot = event.entrants[1].player
    assert (event.name, event.pairs, event.opening_moves) == ("spring", 10, 2)
    assert (bot.terms.time.text, bot.terms.margin_ms) == ("10+0.1", 25)
    assert (bot.program.command, bot.program.cwd, bot.program.transport) == (("/b",), "/", "grpc")


def test_a_bot_overrides_the_event_and_a_command_is_split_but_not_run():
    text = LEAST.replace('"./b"', "\"x 'a b' $HOME > c\"") + "time = 5\nparams = { on = true }"
    first, second = (e.player for e in parse_event(f'time = "9"\n{text}', Path("/e")).entrants)
    assert (first.terms.time.text, second.terms.time.text) == ("9", "5")
    assert second.program.command == ("x", "a b", "$HOME", ">", "c")
    assert second.params == {"on": "true"}


@pytest.mark.slow
def test_all_mistakes_at_once_and_nothing_written(tmp_path):
    (tmp_path / "e.toml").write_text(
        'game = "quadrex"\noptions = { size = 40 }\npairz = 3\ntime = "fast"\nformat = "robin"\n'
        '[[bots]]\nname = "a"\ncomand = "x"\ntransport = "jsn"\n'
        '[[bots]]\nname = "a"\ncommand = "sample:gredy"\npairs = 2\ncwd = "nowhere"\n'
    )
    said = arena("run", "e.toml", "--out", "out", cwd=tmp_path, status=2).stderr
    for expected in (
        "e.toml: options: size must be 3 to 26, not 40",
        "pairz: unknown key; did you mean 'pairs'?",
        "time: 'fast' is not a time control",
        "format: cannot be 'robin'; did you mean 'round-robin'?",
        "bots[1].comand: unknown key; did you mean 'command'?",
        "bots[1].command: is required",
        "bots[1].transport: cannot be 'jsn'; did you mean 'json'?",
        "bots[2].name: 'a' is the name of an earlier bot too",
        "bots[2].command: there is no sample:gredy; did you mean 'sample:greedy'?",
        "bots[2].pairs: this key belongs above the first [[bots]] table",
        "nowhere is not a folder",
    ):
        assert expected in said
    assert [path.name for path in tmp_path.iterdir()] == ["e.toml"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LEAST.replace("quadrex", "quadrix"), "did you mean 'quadrex'?"),
        (LEAST.rpartition("[[bots]]")[0], "needs 2 to 1,000 bots, and this has 1"),
        (BOTS, "game: is required"),
        (f"pairs = true\n{LEAST}", "pairs: must be a number"),
        (f"pairs = 0\n{LEAST}", "pairs: must be at least 1, not 0"),
        (f"opening_moves = 9\noptions = {{ size = 3 }}\n{LEAST}", "end the game; use fewer"),
        (f'openings = "no.txt"\n{LEAST}', "cannot read /no.txt"),
        (f"time = 10+0.1\n{LEAST}", "A text needs quotes"),
        (f"name = \u201cx\u201d\n{LEAST}", "straight quotes"),
        (f'{LEAST}files = ["no-such-*.bin"]', "matches no file"),
        (LEAST.replace("./b", "it's"), "cannot be split"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (f'listen = "0.0.0.0:7337"\n{LEAST}', "listen: 0.0.0.0:7337 is not loopback, so it needs"),
        (f"listen = 7337\n{LEAST}", "listen: must be a host and a port"),
        (f'tls_cert = "c.pem"\n{LEAST}', "tls_key: is required"),
        (f"{LEAST}remote = true", "bots[2].command: is not for a remote bot"),
        (f"{LEAST}remote_wait = 5", "bots[2].remote_wait: is only for a bot with remote"),
        (f'pin = true\n{LEAST}[[bots]]\nname = "c"\nremote = true', "pin: cannot be used with"),
    ],
)
def test_a_mistake_is_named(text, words):
    assert words in mistakes(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_people_save_it(tmp_path, encoding):
    text = f'Name = "Caf\xe9"\n\n{LEAST}'.replace(" = ", "\xa0=\xa0").replace("quadrex", "Quadrex")
    (tmp_path / "e.toml").write_text(text, encoding=encoding, newline="\r\n")
    event = load_event(tmp_path / "e.toml")
    assert (event.name, event.game, event.names) == ("Caf\xe9", "quadrex", ["a", "b"])


@pytest.mark.parametrize(
    ("data", "words"),
    [(b'name = "\x81"', "UTF-8"), (b"#" * 2**21, "1 MiB")],
    ids=["binary", "large"],
)
def test_unreadable_files(tmp_path, data, words):
    (tmp_path / "e.toml").write_bytes(data)
    with pytest.raises(BadInput, match=words):
        load_event(tmp_path / "e.toml")


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.dates() | st.text("a1+.'\0 ", max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


def changes(schema):
    return st.dictionaries(st.sampled_from([*schema.model_fields, "x"]), VALUES, max_size=3)


@given(changes(EventTable), changes(BotTable))
def test_any_values_give_an_event_or_mistakes(tmp_path_factory, top, bot):
    bots = [{"name": "a", "command": "a"}, {"name": "b", "command": "b"} | bot]
    path, found = tmp_path_factory.mktemp("event") / "e.toml", []
    event = build_event({"game": "quitapon", "bots": bots} | top, path, found)
    assert (event is None) == bool(found)


@given(st.integers(0, len(LEAST)), st.integers(0, 5), st.text(max_size=4))
def test_any_edit_gives_an_event_or_an_error_that_names_the_file(at, cut, text):
    try:
        assert parse_event(LEAST[:at] + text + LEAST[at + cut :], Path("/e.toml")).entrants
    except BadInput as error:
        assert str(error).startswith("/e.toml: ")


@pytest.mark.parametrize(
    "line",
    [
        "params." + "a." * 20_000 + "a = 1",
        "[" + '"a" . ' * 2000 + "a]",
        "x = {" + "'a'." * 2000 + "a = 1}",
    ],
    ids=["key", "table", "inline"],
)
def test_a_key_of_many_parts_is_refused_before_it_is_parsed(line):
    assert "line 8: a key may have at most" in mistakes(f"{LEAST}{line}\n")


def test_as_pasted_from_a_page():
    text = "```toml\n" + LEAST.replace("quadrex", "\uff51uadrex") + "```\n"
    assert parse_event(text, Path("/e.toml")).game == "quadrex"


def test_tables_nested_deep_are_a_mistake():
    assert "too deeply" in mistakes(f"{LEAST}params = " + "{a.a.a.a = " * 250 + "1" + "}" * 250)


def test_dots_in_texts_and_comments_are_no_keys():
    dots = "a." * 20
    texts = f'params.a = "\\"{dots}"\nparams.b = \'{dots}\' # {dots}\nparams.c = """\n{dots}"""'
    assert len(parse_event(LEAST + texts, Path("/e.toml")).entrants[1].player.params) == 3


def test_names_that_look_alike_get_a_warning():
    text = LEAST.replace('"a"', '"Ash"').replace('"b"', '"\uff41sh"')
    one, other = parse_event(text, Path("/e.toml")).entrants
    assert one.notice is None
    assert "'Ash' and '\uff41sh' are two bots" in str(other.notice)
