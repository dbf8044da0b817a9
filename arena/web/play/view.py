"""What the page of a game shows: the position with the moves to choose from, or the replay."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import cast

from markupsafe import Markup

from arena.model import record
from arena.web import charts, replay
from arena.web.boards import artist_for
from arena.web.boards.plain import Artist
from arena.web.play.game import BrowserGame
from arena.web.play.review import chances_given_up, turning_point
from referee.games import IllegalMove, MoveError, Position, Rules

_NO_CLOCK: record.ClockEntry = {"time": "none", "margin_ms": 0}


def in_progress(name: str, game: BrowserGame, may_move: bool) -> dict[str, object]:
    """Leaves out the bot's scores and comments, which would give its plans away."""
    return to_play(name, game.rules, game.texts, game.seat, may_move and game.awaits_person)


def to_play(
    name: str, rules: Rules, moves: Sequence[str], seat: int, may_move: bool
) -> dict[str, object]:
    """The position after `moves`, for the person in `seat`."""
    position, movers = rules.start(), []
    for move in moves:
        movers.append((position.to_move, position.play(move)))
    position = rules.start()
    artist = artist_for(name, position)
    turns: list[tuple[int, list[str]]] = []
    notes: set[str] = set()
    grouped = [(mover, [m for _, m in own]) for mover, own in groupby(movers, itemgetter(0))]
    for number, (mover, own) in enumerate(grouped, 1 - len(grouped)):  # the last turn is 0
        before = position.board() if number >= -1 else []
        turns.append((mover, [_played(position, move) for move in own]))
        if number >= -1:  # a quick reply must not hide what the move before it did
            draw = artist.side_effects if number else artist.notes
            notes |= draw(before, own[-1], position)
    pieces = sorted(artist.pieces(position.board()))
    svg = Markup(f"{artist.ground()}<g>{''.join(pieces)}</g><g>{''.join(sorted(notes))}</g>")
    legal = position.legal_moves() if may_move else []
    values = {"board": replay.Board(artist, svg, [], position.to_move), "turns": turns, "swap": ""}
    values["alert"] = position.alert()
    if "swap" in moves[-2:] and (len(moves) == 2 or seat == 1):
        values["swap"] = "swapped" + artist.swap_words(moves[0], by_person=seat == 1)
    return values | _choices(artist, position, legal)


def _played(position: Position, move: str) -> str:
    """Plays the move, and gives it as the game's players write it."""
    written = position.show_move(move)
    position.play(move)
    return written + (position.marks() or "")


def why_not(name: str, position: Position, picks: Sequence[str]) -> str:
    """The rule that these clicks break. Empty if the last one only starts another move."""
    artist = artist_for(name, position)
    for tried in (picks, picks[-1:]):
        refusals = [_refusal(position, move) for move in artist.attempts(tried, position)]
        if refusals and all(refusals):
            return refusals[0]
    firsts = {way[0] for move in position.legal_moves() for way in artist.picks(move)}
    return "" if picks[-1] in firsts else f"No move begins with {picks[-1]}."


def _refusal(position: Position, move: str) -> str:
    try:
        position.copy().play(move)
    except MoveError as error:
        return not_played(error) if isinstance(error, IllegalMove) else ""
    return ""


def not_played(error: MoveError) -> str:
    return f"Not played: {error}."


def _choices(artist: Artist, position: Position, legal: Sequence[str]) -> dict[str, object]:
    ways = [(move, picks) for move in legal for picks in artist.picks(move)]
    cells = artist.cells(position)
    prompt, previews = artist.prompt(position) if legal else ("", ())
    if legal == ["pass"]:
        prompt = "You have no move, and must pass."
    elif "swap" in legal:
        prompt += " Or swap, to take the first move over."
    buttons = dict.fromkeys(pick for _, picks in ways for pick in picks if pick not in cells)
    return {
        "cells": cells,
        "shortcuts": artist.shortcuts(position) if legal else {},
        "buttons": list(buttons),
        "prompt": prompt,
        "example": legal[len(legal) // 2] if legal else "",
        "choices": {"ways": ways, "previews": previews},
    }


def finished(name: str, game: BrowserGame) -> dict[str, object]:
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
        "board": replay.draw(name, game.rules.options, game.texts),
        "steps": replay.steps(played, None),
        "sided": charts.sided_scores(played),
        "unsided": charts.unsided_scores(played),
    }
