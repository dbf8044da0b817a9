"""What the page of a game shows: the position with the moves to choose from, or the replay."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

from markupsafe import Markup

from arena.model import record
from arena.web import charts, replay
from arena.web.boards import artist_for
from arena.web.boards.plain import Artist
from arena.web.play.game import BrowserGame
from referee.games import Position

_NO_CLOCK: record.ClockEntry = {"time": "none", "margin_ms": 0}


def in_progress(name: str, game: BrowserGame, may_move: bool) -> dict[str, object]:
    """Leaves out the bot's scores and comments, which would give its plans away."""
    position = game.rules.start()
    artist = artist_for(name, position)
    turns: list[tuple[int, list[str]]] = []
    notes: set[str] = set()
    grouped = [(seat, list(moves)) for seat, moves in groupby(game.moves, lambda m: m["seat"])]
    for number, (seat, moves) in enumerate(grouped, 1 - len(grouped)):  # the last turn is 0
        before = position.board() if number >= -1 else []
        turns.append((seat, [position.play(m["text"]) + (position.marks() or "") for m in moves]))
        if number >= -1:  # a quick reply must not hide what the move before it did
            draw = artist.side_effects if number else artist.notes
            notes |= draw(before, moves[-1]["text"], position)
    pieces = sorted(artist.pieces(position.board()))
    svg = Markup(f"{artist.ground()}<g>{''.join(pieces)}</g><g>{''.join(sorted(notes))}</g>")
    legal = position.legal_moves() if may_move and game.awaits_person else []
    values = {"board": replay.Board(artist, svg, [], position.to_move), "turns": turns}
    return values | _choices(artist, position, legal)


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
        "board": replay.draw(name, game.rules.options, game.texts),
        "steps": replay.steps(played, None),
        "sided": charts.sided_scores(played),
        "unsided": charts.unsided_scores(played),
    }
