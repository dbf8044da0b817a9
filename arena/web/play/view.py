"""What the page of a game shows: the position with the moves to choose from, or the replay."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, cast

from markupsafe import Markup

from arena.model import record
from arena.web import charts, replay
from arena.web.drawing import as_seen, by_artist, markup, view_box
from arena.web.play.game import BrowserGame
from arena.web.play.review import chances_given_up, turning_point
from referee.games import CHANCE, IllegalMove, MoveError, Position, Rules
from referee.games.boards import Artist, Place, Shape

_NO_CLOCK: record.ClockEntry = {"time": "none", "margin_ms": 0}


class Turn(NamedTuple):
    """Moves in a row by one seat, or by chance."""

    seat: int | None
    written: list[str]
    told: str = ""
    """What the artist says that the last of them did."""


class _Shown(NamedTuple):
    position: Position
    notes: set[Shape]
    turns: list[Turn]


def in_progress(game: BrowserGame, is_theirs: bool) -> dict[str, object]:
    """Leaves out the bot's scores and comments, which would give its plans away."""
    moves, may_move = game.texts, is_theirs and game.awaits_person
    if game.rules.hides_information:
        if not is_theirs:
            return {"board": None, "turns": [], "news": [], "alert": "", "choices": {"ways": []}}
        if not may_move:  # nothing that has happened since their move is shown before their turn
            moves = moves[: game.last_own_move]
    return to_play(game.rules, moves, game.seat, may_move)


def to_play(rules: Rules, moves: Sequence[str], seat: int, may_move: bool) -> dict[str, object]:
    """The position after `moves`, for the person in `seat`."""

    def values(artist: Artist) -> dict[str, object]:
        show = _with_secrets if rules.hides_information else _without_secrets
        position, notes, turns = show(artist, rules, moves, seat)
        layers = markup(sorted(artist.pieces(position))), markup(sorted(notes))
        svg = markup(artist.ground()) + Markup("<g>{}</g><g>{}</g>").format(*layers)
        since = max((at for at, turn in enumerate(turns) if turn.seat == seat), default=0)
        return _choices(artist, position, may_move) | {
            "board": replay.Board(artist, svg, view_box(artist), [], position.to_move, rules),
            "turns": turns,
            "news": turns[since:],
            "alert": position.alert(),
        }

    return by_artist(rules, values)


def _without_secrets(artist: Artist, rules: Rules, moves: Sequence[str], seat: int) -> _Shown:
    position = rules.start()
    movers = [(position.to_move, position.play(move)) for move in moves]
    grouped = [(mover, [m for _, m in own]) for mover, own in groupby(movers, itemgetter(0))]
    marked = [at for at, (mover, _) in enumerate(grouped) if mover != CHANCE][-2:]
    shown, played = _Shown(rules.start(), set(), []), 0
    for at, (mover, own) in enumerate(grouped):
        before = artist.rows(shown.position) if at in marked else []
        written, told = [_played(shown.position, move) for move in own], ""
        played += len(own)
        if at in marked:  # a quick reply must not hide what the move before it did
            draw = artist.notes if at == marked[-1] else artist.side_effects
            shown.notes.update(draw(before, own[-1], shown.position))
            told = artist.tell(moves[:played], by_person=mover == seat)
        shown.turns.append(Turn(None if mover == CHANCE else mover, written, told))
    return shown


def _with_secrets(artist: Artist, rules: Rules, moves: Sequence[str], seat: int) -> _Shown:
    """Only the seat's own moves, and its view with what has changed since its last turn."""
    position, turns, before = rules.start(), [], None
    for move in moves:
        if position.to_move == seat:
            turns.append(Turn(seat, [move]))
            before = as_seen(rules, position, seat)
        position.play(move)
    seen = as_seen(rules, position, seat)
    return _Shown(seen, set(artist.notes(artist.rows(before), "", seen) if before else ()), turns)


def _played(position: Position, move: str) -> str:
    """Plays the move, and gives it as the game's players write it."""
    written = position.show_move(move)
    position.play(move)
    return written + (position.marks() or "")


def why_not(rules: Rules, position: Position, picks: Sequence[str]) -> str:
    """The rule that these clicks break. Empty if the last one only starts another move."""

    def words(artist: Artist) -> str:
        for tried in () if rules.hides_information else (picks, picks[-1:]):
            refusals = [_refusal(position, move) for move in artist.attempts(tried, position)]
            if refusals and all(refusals):
                return refusals[0]
        seen = as_seen(rules, position, position.to_move)
        firsts = {way[0] for _, way in _ways(artist, seen, artist.cells(seen))}
        return "" if picks[-1] in firsts else f"No move begins with {picks[-1]}."

    return by_artist(rules, words)


def _refusal(position: Position, move: str) -> str:
    try:
        position.copy().play(move)
    except MoveError as error:
        return not_played(error) if isinstance(error, IllegalMove) else ""
    return ""


def not_played(error: MoveError) -> str:
    return f"Not played: {error}."


def _ways(
    artist: Artist, position: Position, cells: Mapping[str, Place]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each legal move, with each way to choose it. A button tells apart ways that are alike."""
    ways = [
        (move, way)
        for move in position.legal_moves()
        for way in dict.fromkeys(filter(None, map(tuple, artist.picks(move, cells)))) or [(move,)]
    ]
    beginnings = Counter(way[: end + 1] for _, way in ways for end in range(len(way)))
    for move, way in ways:
        yield move, way if beginnings[way] == 1 else (*way, f"play {move}")


def _choices(artist: Artist, position: Position, may_move: bool) -> dict[str, object]:
    cells = artist.cells(position)
    legal = position.legal_moves() if may_move else []
    ways = list(_ways(artist, position, cells)) if legal else []
    prompt, previews = artist.prompt(position) if legal else ("", ())
    buttons = dict.fromkeys(pick for _, picks in ways for pick in picks if pick not in cells)
    return {
        "cells": cells,
        "shortcuts": artist.shortcuts(position) if legal else {},
        "buttons": list(buttons),
        "prompt": prompt,
        "example": legal[len(legal) // 2] if legal else "",
        "choices": {"ways": ways, "previews": previews},
    }


def finished(game: BrowserGame) -> dict[str, object]:
    ending, seat = game.ending, game.seat
    assert ending
    clock = record.clock_entry(game.opponent.player.terms)
    fields = {
        "moves": list(game.moves),
        "clocks": [clock, _NO_CLOCK] if seat else [_NO_CLOCK, clock],
        "score_scales": [game.score_scale, None] if seat else [None, game.score_scale],
        "opening_moves": 0,
        "result": ending.result,
        "reason": ending.reason,
    }
    if ending.last_try:
        fields["last_try"] = record.move_entry(ending.last_try)
    played = cast(record.LoggedGame, fields)
    return {
        "played": played,
        "turning": turning_point(game),
        "given_up": chances_given_up(game),
        "board": replay.draw(game.rules, game.texts),
        "steps": replay.steps(played, None),
        "sided": charts.sided_scores(played),
        "unsided": charts.unsided_scores(played),
    }
