import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import rate
from arena.errors import BadInput
from arena.importers import read_results
from arena.importers.pgn import read_pgn
from tests.helpers import ROOT, arena, arena_json, play, rogue, sample

V1 = ROOT / "tests/formats/1/out"
GAMES = {("Ann B", "Zo\xeb", "first"): 1, ("Zo\xeb", "Ann B", "draw"): 1}
PGN = '[Event "x"]\n[White "Ann B"]\n[Black "Zo\xeb"]\n[Result "1-0"]\n\n'
PGN += '1. e4 {a\n[Result "0-1"]\n} ; {\n1-0\n\n'
FILES = [
    "first,second,result\nAnn B,Zo\xeb,first\nZo\xeb,Ann B,draw\n",
    "Spring league\n\nResult; White; Black;\n1:0; Ann\xa0B; Zo\xeb;\n;;;\n0,5; Zo\xeb; Ann B;\n",
    "sep=;\nFirst\tSecond\tResult\nAnn B\tZoe\u0308\t1 \u2013 0\nZo\xeb\tAnn B\t\xbd-\xbd",
    '"Ann B",Zo\xeb,1-0\nZo\xeb,Ann B,1/2-1/2\n',
    "| first | second | result |\n|---|---|---|\n"
    "| Ann B | Zo\xeb | 1 |\n| Zo\xeb | Ann B | 0.5 |\n",
    PGN + '[White "Zo\xeb"] [Black "Ann B"] [Result "1/2-1/2"]\n',
    '{"first": "Ann B", "second": "Zo\xeb", "result": 1}\n\n'
    '{"White": "Zo\xeb", "Black": "Ann B", "Result": "draw"}',
    '[\n {\n "first": "Ann B", "second": "Zo\xeb", "result": "1-0"},\n'
    ' {"first": "Zo\xeb", "second": "Ann B", "result": 0.5}]',
]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "f").write_text(text, encoding=encoding, newline="\r\n")
    return read_results([tmp_path / "f"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", FILES, ids=range(len(FILES)))
def test_files_as_people_save_them(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).tally.outcomes == GAMES


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("first,second,result\na,b,1-0\na,b,01-Jan\n", "line 3: '01-Jan' is not a result"),
        ("first,second,result\na,b,10\n", "'10' is not a result"),
        ("first,second,result\na,b,\n", "line 2: '' is not a result"),
        ("first,second,result\n,b,1-0\n", "line 2: the first player is missing"),
        ('first,second,result\n"a,b,1-0\nc,d,0-1\n', "not a readable table"),
        ("first,second,result\na,b,0,5\n", "line 2: more cells than columns"),
        ("a,b,winner\nx,y,x\n", "no CSV header"),
        ('{"first": "a", "second": "b", "result": "first"}\n{"first": "a', "line 2: not one JSON"),
        ('[White "a"]\n[Result "1-0"]\n', "line 1: the second player is missing"),
        ("\n", "is empty"),
    ],
)
def test_what_is_unclear_is_refused_by_line(tmp_path, text, words):
    with pytest.raises(BadInput, match=words):
        read(tmp_path, text)


def test_what_is_left_out_is_said(tmp_path):
    warnings = read(tmp_path, "first,second,result\na,b,1-0\na,a,1-0\na,b,*\nA,b,0-1\n").warnings()
    assert warnings == [
        "Left out 1 game of a bot against itself.",
        "Left out 1 game without a result.",
        "'a' and 'A' were rated as two bots.",
    ]
    twice = read(tmp_path, (V1 / "games.jsonl").read_text() * 2)
    assert (twice.tally.games, twice.warnings()) == (
        12,
        ["Left out 12 games listed more than once."],
    )


def test_a_count_of_moves_is_no_sign_of_a_repeat(tmp_path):
    rows = "".join(f"{n},a,b,1-0,40\n{n},b,a,0-1,40\n" for n in range(5))
    assert read(tmp_path, f"pair,first,second,result,moves\n{rows}").tally.repeated == 0


@given(
    st.sampled_from(FILES),
    st.integers(0, 120),
    st.integers(0, 9),
    st.text('[]{}",;\n\0a1', max_size=4),
)
def test_any_damage_gives_results_or_an_error_that_names_the_file(
    tmp_path_factory, text, at, cut, more
):
    folder = tmp_path_factory.mktemp("rate")
    try:
        assert read(folder, text[:at] + more + text[at + cut :]).tally.games <= 3
    except BadInput as error:
        assert str(folder) in str(error)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "pgn"])
@pytest.mark.slow
def test_our_exports_rate_as_the_standings_do(tmp_path, kind):
    arena(
        "export", shutil.copytree(V1, tmp_path / "out"), "--format", kind, "--out", tmp_path / "f"
    )
    rated, stored = (
        arena_json("rate", tmp_path / "f"),
        json.loads((V1 / "standings.json").read_text()),
    )
    for row, expected in zip(rated["standings"], stored["standings"], strict=True):
        for key in ("name", "elo", "elo_low", "points", "forfeits"):
            assert row[key] == pytest.approx(expected[key], abs=0.01)


@pytest.mark.slow
def test_prior_advantage_and_anchors(tmp_path):
    (path := tmp_path / "f.csv").write_text("a,b,1-0\n" * 3 + "a,b,0-1\n" + "b,c,1-0\nb,c,0-1\n")
    plain = ("rate", path, "--prior", 0, "--no-advantage")

    def elo(*anchors):
        return {row["name"]: row["elo"] for row in arena_json(*plain, *anchors)["standings"]}

    assert elo("--anchor", "b=1500") == pytest.approx(
        {"a": 1690.849, "b": 1500, "c": 1500}, abs=0.01
    )
    both = elo("--anchor", "a=5000", "--anchor", "c=-5000")
    assert (both["a"], both["c"]) == (5000, -5000)
    assert "did you mean 'a'" in arena(*plain, "--anchor", "A=0", status=2).stderr


def pgn(white, black, result, rest=None):
    return f'[White "{white}"]\n[Black "{black}"]\n[Result "{result}"]\n\n{rest or result}\n\n'


@pytest.mark.parametrize(
    "text",
    [
        '[ White"Ann B" ][Black\t"Zo\xeb"][Result "1-0"] 1. e4 1-0 ' + pgn("Zo\xeb", "Ann B", "="),
        '[\nWhite\n"Ann B"\n]\n[Black {who?} "Zo\xeb"] ; "x"\n1-0\n' + pgn("Zo\xeb", "Ann B", "="),
        "{" + "notes\n" * 40 + '}\n%[White "x"]\n' + PGN + pgn("Zo\xeb", "Ann B", "*", "1/2-1/2"),
        '[Site "C:\\"]\n[ECO "A"]\n[ECO "B"]\n[Annotator "an "odd" {one"]\n'
        + pgn("Ann B", "Zo\xeb", "1-0", "1. 0-0 (1. e4) $1")
        + pgn("Zo\xeb", "Ann B", "1/2-1/2"),
    ],
    ids=["one line", "a tag over lines", "a preface", "odd tags"],
)
def test_pgn_as_the_standard_and_real_archives_have_it(tmp_path, text):
    collected = read(tmp_path, text)
    assert (collected.tally.outcomes, collected.warnings()) == (GAMES, [])


@pytest.mark.parametrize(
    "hidden",
    [
        "{ left out:\n" + pgn("x", "y", "1-0") + "}\n",
        "Round two :-{\n" + pgn("x", "y", "1-0", "1. e4 {book} 1-0"),
    ],
    ids=["on purpose", "by a stray brace"],
)
def test_a_game_in_a_comment_is_left_out_with_a_warning(tmp_path, hidden):
    collected = read(tmp_path, pgn("Ann B", "Zo\xeb", "1-0") + hidden + pgn("Zo\xeb", "Ann B", "="))
    assert collected.tally.outcomes == GAMES
    (warning,) = collected.warnings()
    assert re.fullmatch(r"Left out 1 game within a \{ comment \}, from .*, line 8\.", warning)


def test_a_game_that_was_cut_off_in_a_comment_does_not_hide_the_next_in_silence(tmp_path):
    text = pgn("a", "b", "1-0", "1. e4 {cut") + pgn("b", "a", "1-0", "1. e4 {book} 1-0")
    assert "Left out 1 game within" in read(tmp_path, text).warnings()[0]


@pytest.mark.parametrize("gap", ["\n", "\n\n\n\n", " \n\n"])
def test_any_blank_lines_leave_games_plain(gap):
    text = (pgn("a", "b", "1-0").rstrip() + gap) * 3
    ((_, games),) = read_pgn(Path("f"), iter([(1, text)]))
    assert games.first == ("a",) * 3


def test_a_quotation_in_a_comment_leaves_games_plain():
    text = pgn("a", "b", "1-0", '1. e4 {the "best" move} 1-0') * 3
    ((_, games),) = read_pgn(Path("f"), iter([(1, text)]))
    assert games.first == ("a",) * 3


def test_pgn_stubs_and_unknown_players_are_left_out(tmp_path):
    text = pgn("a", "b", "1-0") + pgn("?", "?", "?", " ") + pgn("a", "b", "0-0", " ")
    text = '[Event "an analysis"]\n1. e4 *\n' + text
    collected = read(tmp_path, text + pgn("?", "b", "1-0") + pgn("a", "", "0-1"))
    assert collected.tally.outcomes == {("a", "b", "first"): 1}
    assert collected.warnings() == [
        "Left out 3 games without a result.",
        "Left out 2 games with an unknown player.",
    ]


def test_points_in_scientific_notation(tmp_path):
    text = "first,second,result\nAnn B,Zo\xeb,1E+00\nZo\xeb,Ann B,5.00E-01\n"
    assert read(tmp_path, text).tally.outcomes == GAMES


def test_a_pair_is_the_same_in_any_width(tmp_path):
    text = "first,second,result,pair\na,b,1-0,\uff11\nb,a,1-0, 1\n"
    assert read(tmp_path, text).tally.clusters().total() == 1


def test_an_archive_in_two_encodings(tmp_path):
    early, late = PGN + "\n" * 100_000, pgn("Zo\xeb", "Ann B", "1\u20130")
    (tmp_path / "f").write_bytes(early.encode() + late.encode("cp1252"))
    with pytest.raises(BadInput, match="mixes two encodings"):
        read_results([tmp_path / "f"])


@pytest.mark.slow
def test_equal_ids_from_two_events_are_two_games(tmp_path):
    folders, logs = [tmp_path / "4", tmp_path / "5"], []
    for folder in folders:
        folder.mkdir()
        logs.append(play(folder, [sample("a"), sample("b")], options={"size": int(folder.name)}))
    assert {game["id"] for game in logs[0]} == {game["id"] for game in logs[1]}
    (joined := tmp_path / "joined").write_text(
        "".join(f"{json.dumps(g)}\n" for log in logs for g in log)
    )
    assert read_results(folder / "out" for folder in folders).tally.games == 4
    assert read_results([joined, folders[0] / "out"]).tally.games == 4
    assert "4 games: everything agrees" in arena("verify", joined).stdout


@pytest.mark.slow
def test_the_pgn_export_names_a_refused_move(tmp_path):
    play(tmp_path, [rogue("bad", "say", 'z"}9'), sample("b")])
    text = arena("export", tmp_path / "out", "--format", "pgn").stdout
    assert text.count('z\\"}9') >= 2
    assert read(tmp_path, text).tally.forfeits == {"bad": {"illegal_move": 2}}


def counts(tally):
    return tally.games, tally.outcomes, tally.clusters(), tally.forfeits, sorted(tally.names)


SOME_GAMES = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "c"]),
        st.sampled_from(["a", "b", "c", "b ", "?"]),
        st.sampled_from(["1-0", "0-1", "1/2-1/2"]),
        st.sampled_from(["1", "2", "?"]),
        st.sampled_from(["", "time", "absent", "normal"]),
    ),
    min_size=1,
    max_size=30,
)
TAGS = ["", '[PlyCount "9"]\n', '[White "d"]\n', '[Pair "x"]\n', '[Out_come "0-1"]\n', '[a "]"] ']
MOVES = ["", "1. e4 {[%clk 1:00]\n[a} ", "{ 1-0\n\n", "; {\n", "* ", "}", "\n% {\n", "{\n```}\n} "]
MOVES += ['{\n[White "x"]\n} ', "0-1\n\n\n", "1-0 \n {"]
MOVES += ['{a "b"} ', '{\n[White"x"]} ', '{\n[ White \t "x"]} ']


@given(SOME_GAMES, st.data())
def test_plain_games_are_read_as_the_tokens_give_them(tmp_path_factory, games, data):
    text = "".join(
        f'[Event "e"]\n[Round "{round}"]\n[White "{one}"]\n[Black "{other}"]\n[Result "{result}"]\n'
        + f'[Termination "{reason}"]\n' * bool(reason)
        + data.draw(st.sampled_from([""] * 9 + TAGS))
        + f"\n{data.draw(st.sampled_from([''] * 9 + MOVES))}{result}\n\n"
        for one, other, result, round, reason in games
    )

    def found(text):
        try:
            collected = read(tmp_path_factory.getbasetemp(), text)
        except BadInput as error:
            return str(error)
        return counts(collected.tally), sorted(collected.warnings())

    assert found(text) == found(
        text.replace("[Event", "[ Event").replace("[Round", "[ Round").replace("[White", "[ White")
    )


@given(SOME_GAMES)
def test_games_in_columns_are_counted_as_one_by_one(games):
    keys = ("first", "second", "result", "pair", "reason")
    fields = [dict(zip(keys, each, strict=True)) for each in games]
    one_by_one = read_results(each | {"started_at": "today"} for each in fields)
    assert counts(read_results(fields).tally) == counts(one_by_one.tally)


def test_games_that_are_all_left_out_are_not_called_unplayed():
    assert rate([("a", "a", "first")]).warnings == [
        "No game counts.",
        "Left out 1 game of a bot against itself.",
    ]
