"""`arena fastchess`, with command lines like those that fastchess's users build."""

import io
import re
import shlex
import shutil
import sys
import tomllib
import zlib

import chess.pgn
import pytest

from arena.config.load import parse_event
from arena.errors import BadInput
from arena.fastchess.arguments import parse
from arena.fastchess.event import event_keys
from arena.fastchess.playing import checked_event
from referee.core.adjudication import Adjudicator
from tests.helpers import ROOT, arena, installed, logged

BOOK = "".join(
    f"rnbqkbnr/{black}/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 {number}\n"
    for number, black in enumerate(("pppppppp", "1ppppppp", "p1pppppp", "pp1ppppp"), 30)
)
TWO = "-engine cmd=a -engine cmd=b -each nodes=1"


def keys_of(line):
    return event_keys(parse(shlex.split(line)))


def knights(name, *more, mode="plain", script=ROOT / "tests/bots/engine.py"):
    return [
        "-engine",
        f"name={name}",
        f"cmd={sys.executable}",
        f"args=-S {script} uci {mode}",
        *more,
    ]


def fastchess(folder, *words, **options):
    (folder / "book.epd").write_text(BOOK)
    book = ["-openings", "file=book.epd", "format=epd", "-each", "depth=7"]
    return arena("fastchess", *words, *book, cwd=folder, **options)


def games_in(path):
    file = io.StringIO(path.read_text())
    return list(iter(lambda: chess.pgn.read_game(file), None))


def test_the_defaults_are_fastchesss():
    keys = keys_of(f"{TWO} -sprt elo0=0 elo1=5 alpha=.05 beta=.1 -resign score=400 -draw score=5")
    assert (keys["pairs"], keys["concurrency"], keys["opening_moves"]) == (2, 1, 0)
    assert keys["sprt"]["model"] == "normalized"
    assert keys["adjudicate"] == {
        "resign": {"score": 400, "moves": 1, "one_sided": True},
        "draw": {"score": 5, "moves": 1, "after": 0, "from_move_one": True},
    }


def test_each_wins_wherever_it_stands_and_equal_names_are_numbered():
    line = (
        "-each tc=5 option.Hash=8 -engine cmd=x/sf.exe tc=9 -engine cmd=sf 'option.Skill Level=3'"
    )
    one, other = keys_of(line)["bots"]
    assert [(bot["name"], bot["time"], bot["margin_ms"]) for bot in (one, other)] == [
        *(("sf", "5", 0), ("sf_2", "5", 0)),
    ]
    assert other["params"] == {"Skill Level": "3", "Hash": "8"}


@pytest.mark.parametrize(
    ("limit", "time"),
    [
        ("tc=10.000+0.100", "10+0.1"),
        ("tc=40/1:30+0.00", "40/90"),
        ("tc=inf/2s+.02s", "2+0.02"),
        ("tc=0+0.29", "0.29+0.29"),
        ("st=0.1", "0.1/move"),
        ("tc=inf", "none"),
    ],
)
def test_clocks(limit, time):
    assert keys_of(f"{TWO} {limit}")["bots"][0]["time"] == time


@pytest.mark.parametrize(
    ("words", "pairs"),
    [("-rounds 7 -repeat", 7), ("-repeat -games 100", 100), ("-games 2 -rounds 9 -repeat 2", 9)],
)
def test_how_many_pairs(words, pairs):
    assert keys_of(f"{TWO} {words}")["pairs"] == pairs


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("-tb /syzygy", "-tb is not supported"),
        ("-noswap", "-noswap"),
        ("-games 1", "-games"),
        ("-each ponder", "-each ponder"),
        ("-each proto=xboard", "proto=xboard"),
        ("-each restart=on", "restart=on"),
        ("-each book=a.bin", "-each book"),
        ("-each tc=60hg", "tc=60hg"),
        ("-each tc=1 st=1", "st=1"),
        ("-variant atomic", "-variant"),
        ("-tournament knockout", "-tournament"),
        ("-config file=config.json", "-config file"),
        ("-concurrency 99999", "-force-concurrency"),
        ("-concurency 1", "did you mean 'concurrency'"),
        ("-rounds many", "-rounds: needs a whole number"),
        ("-rounds -3", "-rounds: must be at least 1"),
        ("-resign score=0", "-resign: must be more than 0"),
        ("-openings file=a.bin", "file=a.bin"),
        ("-openings file=a.epd format=pgn", "format=pgn"),
        ("-sprt elo0=0 elo1=5", "-sprt: alpha and beta"),
        ("-sprt elo0=0 elo1=5 model=bayesian", "model=bayesian"),
        ("-sprt elo0=0 elo1=5 -report penta=false", "penta=false"),
        ("-sprt elo0=0 elo1=5 -output format=cutechess", "format=cutechess"),
        ("-each nodes=0", "-engine number 1: a UCI engine needs"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(words, named):
    with pytest.raises(BadInput, match=re.escape(named)):
        checked_event(keys_of(f"{TWO} {words}"))


def test_the_printed_event_is_an_event_file(tmp_path):
    words = [*knights('a "b"', "option.Threads=3"), *knights("c"), "-maxmoves", "9", "-srand", "7"]
    text = fastchess(tmp_path, "--print-event", *words, "-variant", "fischerandom").stdout
    event = parse_event(text, tmp_path / "event.toml")
    assert (event.names, event.seed, event.cores_per_game) == (['a "b"', "c"], 7, 3)
    assert tomllib.loads(text)["options"] == {"chess960": True}
    assert not (tmp_path / "fastchess-results").exists()


def test_a_line_like_fishtests_gives_the_lines_that_its_worker_reads(tmp_path):
    words = shlex.split(
        "-testEnv -recover -repeat -games 2 -rounds 3 -ratinginterval 1 -scoreinterval 1 "
        "-autosaveinterval 0 -report penta=true -pgnout file=out.pgn append=false nodes=true "
        "-crc32 pgn=true -site https://example.org/tests -event 'Batch 1: a vs b' "
        "-srand 18446744073709551615 -resign movecount=3 score=600 -variant standard "
        "-draw movenumber=34 movecount=8 score=20 -concurrency 1 -check-mate-pvs -each proto=uci"
    )
    done = fastchess(tmp_path, *words, *knights("New"), *knights("Base", "option.Eval=-600"))
    assert re.findall("^Finished game (.*)", done.stdout, re.M)[:2] == [
        "1 (New vs Base): 1-0 {White wins by adjudication}",
        "2 (Base vs New): 0-1 {Black wins by adjudication}",
    ]
    assert re.findall(r"Ptnml\(0-2\): \[0, 0, 0, 0, (\d)\]", done.stdout) == ["1", "2", "3"]
    assert "Games: 6, Wins: 6, Losses: 0, Draws: 0, Points: 6.0 (100.00 %)" in done.stdout
    assert f"has CRC32: {zlib.crc32((tmp_path / 'out.pgn').read_bytes()):#x}\n" in done.stdout
    assert "Finished match" in done.stdout
    assert "-check-mate-pvs" in done.stderr
    first, *_ = games = games_in(tmp_path / "out.pgn")
    assert [(len(games), game.errors) for game in games] == [(6, [])] * 6
    assert (first.headers["Event"], first.headers["EngineWhiteName"]) == (
        *("Batch 1: a vs b", "Knights 1.0"),
    )
    last_note = r"Nf6 \{-6.00/7 [0-9.]+s, n=99, White wins by adjudication\}\s1-0\n"
    assert re.search(last_note, (tmp_path / "out.pgn").read_text())
    (results,) = (tmp_path / "fastchess-results").iterdir()
    assert logged(results)[0]["clocks"][0]["depth"] == 7
    arena("verify", results)


@pytest.mark.parametrize("cut", [0, -60])
def test_the_same_command_resumes_and_a_changed_engine_starts_afresh(tmp_path, cut):
    script = shutil.copy(ROOT / "tests/bots/engine.py", tmp_path)
    words = [*knights("a", script=script), *knights("b"), "-pgnout", "out.pgn"]
    fastchess(tmp_path, *words, "-rounds", "1")
    text = (pgn := tmp_path / "out.pgn").read_text()
    pgn.write_text(text[:cut] if cut else text[: text.rindex("[Event ")])  # a full disk, or a kill
    again = fastchess(tmp_path, *words, "-rounds", "2").stdout
    assert re.findall(r"^Finished game (\d)", again, re.M) == ["3", "4"]
    assert "Games: 4," in again
    assert [game.headers["Round"] for game in games_in(pgn)] == ["1", "1", "2", "2"]
    with open(script, "a") as file:
        file.write("# another version\n")
    assert "Finished game 1 " in fastchess(tmp_path, *words, "-rounds", "1").stdout
    assert (len(games_in(pgn)), len([*(tmp_path / "fastchess-results").iterdir()])) == (6, 2)


def test_a_file_that_an_option_names_is_part_of_the_engine_unless_it_is_a_log(tmp_path):
    one = knights("a", "option.Net=net.nnue", "option.Log File=debug.txt", mode="net")
    (tmp_path / "debug.txt").touch()
    for net, is_new in (("old", True), ("old", False), ("retrained", True)):
        (tmp_path / "net.nnue").write_text(net)
        said = fastchess(tmp_path, *one, *knights("b"), "-rounds", "1").stdout
        assert ("Finished game 1 " in said) == is_new


def test_a_run_that_failed_fails_again(tmp_path):
    words = [*knights("a"), *knights("b", mode="illegal"), "-strict", "-rounds", "1"]
    for _ in range(3):
        assert "makes an illegal move" in fastchess(tmp_path, *words, status=1).stdout


def test_a_crash_stops_the_tournament_unless_it_may_recover(tmp_path):
    words = [*knights("a"), *knights("b", mode="crash"), "-log", "file=log.txt", "-rounds", "3"]
    stopped = fastchess(tmp_path, *words, status=1).stdout
    assert "1-0 {Black disconnects}" in stopped
    assert "Finished game 5" not in stopped
    assert "no more memory" in (tmp_path / "log.txt").read_text()
    assert "Games: 6, Wins: 6" in fastchess(tmp_path, *words, "-recover").stdout


def test_three_engines_in_cutechesss_words(tmp_path):
    engines = [word for name in "cab" for word in knights(name)]
    flags = ["-output", "format=cutechess", "-tournament", "gauntlet", "-epdout", "file=end.epd"]
    printed = fastchess(tmp_path, *engines, *flags).stdout
    assert sorted(map(int, re.findall(r"Finished game (\d)", printed))) == [*range(1, 9)]
    assert "Finished game 1 (c vs a): 1/2-1/2 {Draw by 3-fold repetition}" in printed
    assert "Score of c vs b: 0 - 0 - 4  [0.500] 4" in printed
    assert re.search(r"^ +\d c +0.00 .* 8 +50.0%", printed, re.M)
    assert len((tmp_path / "end.epd").read_text().splitlines()) == 8


@pytest.mark.parametrize(
    ("terms", "scores", "ending"),
    [
        ({"resign": {"score": 5, "moves": 2, "one_sided": True}}, [0, -5, 0, -9], (4, 0)),
        ({"resign": {"score": 5, "moves": 2, "one_sided": True}}, [9, -5, 9, 0, 9, -5], None),
        ({"resign": {"score": 5, "moves": 2}}, [0, -5, 5, -5, 5, -5], (5, 0)),
        ({"resign": {"score": 5, "moves": 2, "any_sign": True}}, [0, -5, 5, -5, 5, -5], (6, 0)),
        ({"resign": {"score": 5, "moves": 1, "any_sign": True}}, [5, 5, -5], (3, 1)),
        ({"draw": {"score": 0, "moves": 1, "after": 16}}, [0] * 9, None),
        (
            {"draw": {"score": 0, "moves": 1, "after": 16, "from_move_one": True}},
            [0] * 9,
            (3, None),
        ),
        ({"max_moves_after_opening": 4}, [1] * 9, (4, None)),
    ],
)
def test_adjudication(terms, scores, ending):
    """The start position follows 11 moves, and the opening has 2."""
    judge = Adjudicator(terms, [0, 0], moves_before=11).judge
    outcomes = ((at, judge(at + 2, 1 - at % 2, each, None)) for at, each in enumerate(scores, 1))
    assert next(((at, each.winner) for at, each in outcomes if each), None) == ending


@pytest.mark.slow
def test_chess960_with_a_cut_book_and_a_test(tmp_path):
    book = (
        '[FEN "rk2r3/pppppppp/8/8/8/8/PPPPPPPP/1R3KR1 w KQkq - 0 1"]\n\n1. O-O O-O-O 2. a3 a6 *\n'
    )
    (tmp_path / "book.pgn").write_text(book + "\n" + book.replace("O-O O", "O-O-O O"))
    words = shlex.split(
        f"-engine name=new depth=5 -engine name=old depth=1 -each cmd={installed('stockfish')} "
        "-variant fischerandom -openings file=book.pgn plies=2 -pgnout file=out.pgn "
        "-sprt elo0=0 elo1=5 alpha=0.05 beta=0.05"
    )
    assert re.search(r"LLR: .* \[0.00, 5.00\]", arena("fastchess", *words, cwd=tmp_path).stdout)
    (results,) = (tmp_path / "fastchess-results").iterdir()
    for read, game in zip(games_in(tmp_path / "out.pgn"), logged(results), strict=True):
        assert (read.errors, game["opening_moves"], game["reason"]) == ([], 2, "rules")
        assert [move.uci() for move in read.mainline_moves()] == [e["text"] for e in game["moves"]]
    assert [each["text"] for each in logged(results)[0]["moves"][:2]] == ["f1g1", "b8a8"]
    arena("verify", results)


@pytest.mark.slow
def test_a_match_of_chess960_by_depth_starts_from_shuffled_positions(tmp_path):
    engine, flags = installed("stockfish"), ["--game=chess", "--option=chess960=true", "--depth=2"]
    flags += ["--transport=uci", "--pairs=3", "--resign=300,1", "--resign-one-sided", "--cores=1"]
    arena("match", engine, engine, *flags, "--out", tmp_path)
    games = logged(tmp_path)
    assert len({game["position"] for game in games}) == 3
    assert {move["depth"] for game in games for move in game["moves"][2:]} == {2}
    arena("verify", tmp_path)
    deeper = [*flags, "--depth=3", "--pairs=4", "--out", tmp_path]
    assert "depth was 2 and is now 3" in arena("match", engine, engine, *deeper, status=2).stderr
