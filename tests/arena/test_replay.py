import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.errors import BadInput
from arena.transcripts import parse as transcript
from arena.transcripts.replay import replay
from referee.games import game_names, load_rules
from tests.helpers import CASES, arena, arena_json

QUADREX = CASES / "published/quadrex-2007.txt"
TRIANGLE = CASES / "published/triangle-2008-as-printed.txt"
SCRAPS = st.lists(
    st.sampled_from([*"ab1 2.\n+-@x{}#,;", "c3", "es", "swap", "resign", "1. ", "2. ", "\xa0"])
).map("".join)


def diagram(path, first_line, size):
    rows = path.read_text(encoding="utf-8").splitlines()[first_line : first_line + size]
    return ["".join(row.split()[:size]).lower().replace(",", ".") for row in rows]


def read(text, game="quadrex"):
    rules = load_rules(game)
    return replay(transcript.parse(text, rules), rules)


def test_the_2007_match_gives_its_published_diagram():
    document = arena_json("replay", QUADREX, "--game", "quadrex")
    assert document["board"] == diagram(QUADREX, 2, 19)
    assert (len(document["moves"]), document["warnings"]) == (50, [])
    assert (document["result"], document["detail"]) == ("second", "first resigned")


def test_the_2008_match_as_printed_warns_twice_and_stops():
    lines = arena("replay", TRIANGLE, status=1).stderr.splitlines()
    assert [re.match(r"(\w+): move (\d+) \(\d\. (.*), line", line).groups() for line in lines] == [
        ("warning", "4", "h12 ne+"),
        ("warning", "5", "c8 se+"),
        ("illegal", "6", "e10 nw+"),
    ]
    assert "would change the colour of" in lines[2]


def test_the_2008_match_corrected_gives_its_diagram_and_every_mark():
    text = re.sub("\xa0+", " ", TRIANGLE.read_text(encoding="utf-8"))
    slips = {"h12 ne": "g12ne", "c8 se": "c9se", "a8 ne": "b7ws", "c4 ..": "c3se"}
    for printed, played in (slips | {"f4 en": "f4wn", "k5 ne": "k5se"}).items():
        text = text.replace(printed, played)
    played = read(text, "triangle-quadrex")
    assert (played.error, played.warnings) == (None, [])
    assert played.position.board() == diagram(TRIANGLE, 1, 15)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.slow
def test_as_windows_saves_it(tmp_path, encoding):
    text = QUADREX.read_text(encoding="utf-8").upper()
    (tmp_path / "t.txt").write_text(text, encoding=encoding, newline="\r\n")
    assert arena_json("replay", tmp_path / "t.txt")["board"] == diagram(QUADREX, 2, 19)


@pytest.mark.parametrize(
    "text",
    [
        "a1 b2 c3",
        "A1;B2;\n\nC3\n",
        "My best game\n\na1, b2 {good}, c3!  # so far",
        "1. a1 b2 2. c3",
        "1.a1 b2\n2.c3 *",
        "1. a1\n2. b2\n3. c3",
        '[Event "x"]\n\n1. a1\nb2 2. c3',
        "Ann - Bob, 2007\n1 a1 b2\n2 c3",
    ],
)
def test_ways_to_write_three_moves(text):
    played = read(text)
    assert (played.moves, played.error, played.warnings) == (["a1", "b2", "c3"], None, [])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a1 oops c3", "move 2 (oops, line 1): 'oops' is not a move"),
        ("aa1\nb2", "move 1 (aa1, line 1)"),
        ("a1\nhello there\nb2", "move 2 (hello, line 2)"),
        ("1. a1 b2\n2. c3\n3. d4 e5", "the entry before is not a pair"),
        ("a1 resign b2", "the game is over: second resigned"),
    ],
)
def test_nothing_is_skipped_in_silence(text, error):
    assert error in read(text).error


@pytest.mark.parametrize("text", ["1. a1 b2\n3. c3", "1. a1 b2\n1. c3", "a1 " * 100_001], ids=len)
def test_unusable_transcripts(text):
    with pytest.raises(BadInput, match=r"missing|twice|limit"):
        read(text)


def test_options_and_legal_moves(tmp_path):
    (tmp_path / "t").write_text("a1 c1 b2 a3 c3")
    document = arena_json("replay", tmp_path / "t", "--game", "quadrex", "--option", "size=3")
    assert (document["to_move"], document["result"]) == (1, None)
    assert document["legal"] == ["b1", "a2", "c2", "b3"]


def test_every_reference_game_in_any_layout():
    rng = random.Random(1)
    for line in (CASES / "games.jsonl").read_text().splitlines():
        case = json.loads(line)
        rules, moves = load_rules(case["game"], case["options"]), case["moves"].split()
        entries = [f"{n // 2 + 1}. {' '.join(moves[n : n + 2])}" for n in range(0, len(moves), 2)]
        for text in (rng.choice([" ", "\n", ", "]).join(moves), "\n".join(entries)):
            played = replay(transcript.parse(text, rules), rules)
            assert (played.moves, played.position.board()) == (moves, case["board"])


@given(st.sampled_from(game_names()), st.text() | SCRAPS)
def test_any_text_gives_legal_moves_or_a_clear_error(game, text):
    try:
        played = read(text, game)
    except BadInput as error:
        assert re.search("line|missing", str(error))
    else:
        assert read(" ".join(played.moves), game).position.board() == played.position.board()
