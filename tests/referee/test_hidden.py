"""Changing what a seat cannot see changes none of the bytes that it is sent.

What a seat may know is written here for each game, from its rules and not from its views.
"""

import random
from collections import defaultdict
from typing import NamedTuple

import pytest

from referee.bots.launch import Program
from referee.bots.pool import Player
from referee.core.clock import TimeControl
from referee.core.game import Terms
from referee.core.protocol import Stream
from referee.core.secret_game import new_state
from referee.games import CHANCE, load_rules, random_move
from referee.games.openspiel import VIEWS, playable
from referee.host import Fixture
from referee.transports.codec import codec_for
from referee.v1.referee_pb2 import BotMessage
from tests.games.secret_race import SecretRace

TERMS = [Terms(name, TimeControl.parse("1+0.1")) for name in "AB"]
CODECS = [codec_for(transport, BotMessage) for transport in ("json", "pipe")]
PROGRAM = Program(("unused",), ".")
LONGEST = 30


class Step(NamedTuple):
    mover: int
    move: str
    changed_the_board: bool


def all_but_a_pending_move(steps, seat):
    return steps[:-1] if seat == 1 and steps and steps[-1].mover == 0 else steps


def own_tries(steps, seat):
    return [step for step in steps if step.mover == seat]


def own_moves_and_chances(steps, seat):
    return [step.move for step in steps if step.mover != 1 - seat]


def own_dice_and_all_bids(dice):
    return lambda steps, seat: steps[seat * dice : (seat + 1) * dice] + steps[2 * dice :]


def all_but_the_opponents_latest(steps, seat):
    if steps and steps[-1].mover != seat:
        steps = steps[:-1]
    return [step.move for step in steps]


def own_bids_and_who_won(steps, seat):
    first, second = ([int(s.move.split("_")[-1]) for s in own_tries(steps, at)] for at in (0, 1))
    if len(second) == 5:  # the last of the six cards plays itself
        first, second = [*first, 21 - sum(first)], [*second, 21 - sum(second)]
    winners = [(one > other) - (one < other) for one, other in zip(first, second, strict=False)]
    return [*own_moves_and_chances(steps, seat), *winners]


def all_but_an_unplayed_card(steps, seat):
    is_played = any(step.move == "boost" for step in own_tries(steps, 1 - seat))
    return [step for at, step in enumerate(steps) if is_played or at != 1 - seat]


AT_ONCE = (
    "blotto goofspiel oshi_zumo matrix_mp matrix_rps matrix_rpsw capture_the_flag markov_soccer"
)
CASES = [
    ("secret_race", {}, all_but_an_unplayed_card),
    *((name, {}, all_but_a_pending_move) for name in AT_ONCE.split()),
    ("goofspiel", {"imp_info": True, "num_cards": 6}, own_bids_and_who_won),
    ("coordinated_mp", {}, own_moves_and_chances),
    ("liars_dice", {}, own_dice_and_all_bids(1)),
    ("liars_dice", {"numdice": 3}, own_dice_and_all_bids(3)),
    ("liars_dice_ir", {}, own_dice_and_all_bids(1)),
    ("latent_ttt", {}, all_but_the_opponents_latest),
    *((name, {}, own_tries) for name in ("phantom_ttt", "phantom_ttt_ir")),
    ("phantom_ttt", {"gameversion": "abrupt"}, own_tries),
    *((name, {}, own_tries) for name in ("dark_hex", "dark_hex_ir")),
    ("dark_hex", {"gameversion": "adh"}, own_tries),
]


def rules_named(name, options):
    return SecretRace() if name == "secret_race" else load_rules(f"openspiel:{name}", options)


def line_like(rules, model, rng):
    """A random game. It keeps to each mover's moves of the model where it can, but for one."""
    position, steps, changed = rules.start(), [], rng.randrange(len(model) or 1)
    left = {at: [step.move for step in own_tries(model, at)] for at in (0, 1, CHANCE)}
    while not position.outcome and len(steps) < LONGEST:
        mover, board = position.to_move, position.board()
        move = left[mover].pop(0) if left[mover] else None
        if len(steps) == changed or move not in position.legal_moves():
            move = random_move(position, rng)
        steps.append(Step(mover, position.play(move), position.board() != board))
    return steps


def sent_in(rules, steps, seat, rng):
    """For each message: the steps before it, how the game stands, and all the bytes so far.

    The opponent takes a random time. Before each of its moves, the game is also ended by a fault.
    """
    streams, sent = [Stream(), Stream()], []
    for stream in streams:
        stream.accept(BotMessage(hello={"lean": True}))
    state = new_state(rules, (), TERMS, streams)

    def encoded(message):
        return [message.SerializeToString(), *(codec.encode(message) for codec in CODECS)]

    def end():
        ending = state.ending
        told = ending if ending.losing_seat == seat else ending.for_others(TERMS[1 - seat].name)
        return (ending.result, ending.reason), (*sent, *encoded(state.end_for(seat, "id", told)))

    def answer(text, micros):
        state.turn_sent(0)
        for now in range(0, micros, 10_000):
            state.tick(now)
        state.reply("move", BotMessage(move={"text": text}), micros)

    for at, (mover, move, _) in enumerate(steps):
        if mover == CHANCE:
            state.put(move)
            continue
        turn, micros = state.next_turn(), 1000 if mover == seat else rng.randrange(9000)
        if mover == seat:
            sent += encoded(turn)
            yield steps[:at], "turn", tuple(sent)
        answer("card1" if mover == seat else f"not {move}", micros)
        yield steps[:at], *end()
        state.ending = None
        answer(move, micros)
    if state.ending:
        yield steps, *end()


def leaks_and_comparisons(rules, may_know, games):
    rng, sent, histories = random.Random(1), defaultdict(set), defaultdict(set)
    model = []
    for number in range(games):
        steps = line_like(rules, model if number % 10 else [], rng)
        model = model if number % 10 else steps
        for seat in (0, 1):
            for before, standing, data in sent_in(rules, steps, seat, rng):
                key = seat, standing, *may_know(before, seat)
                sent[key].add(data)
                histories[key].add(tuple(before))
    leaks = [(key, histories[key]) for key, found in sent.items() if len(found) > 1]
    return leaks, sum(len(found) - 1 for found in histories.values())


@pytest.mark.parametrize("games", [30, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("name", "options", "may_know"), CASES)
def test_what_a_seat_cannot_see_changes_no_byte(name, options, may_know, games):
    leaks, comparisons = leaks_and_comparisons(rules_named(name, options), may_know, games)
    assert not leaks[:1]
    assert comparisons


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options", "may_know"), CASES)
def test_a_view_that_shows_everything_would_be_found(name, options, may_know, monkeypatch):
    rules = rules_named(name, options)
    monkeypatch.setattr(type(rules.start()), "view", lambda position, _: position.board())
    assert leaks_and_comparisons(rules, may_know, 30)[0]


def test_every_hidden_game_that_is_accepted_has_a_case():
    hidden = {name for name in playable() if load_rules(f"openspiel:{name}").hides_information}
    assert hidden == {*VIEWS} == {name for name, _, _ in CASES} - {"secret_race"}


def test_a_late_opponents_time_is_not_told():
    state = new_state(SecretRace(), (), TERMS, [Stream(), Stream()], None, "key")
    state.next_turn()
    state.turn_sent(0)
    for now in range(0, 2_000_000, 10_000):
        state.tick(now)
    assert "ms used" in state.end_for(0, "id", state.ending).end.detail
    assert state.end_for(1, "id", state.ending.for_others("A")).end.detail == "A ran out of time"


def test_no_bot_is_given_its_opponents_seed():
    def seeds(rules, key):
        fixture, player = Fixture("race", rules, "id", 7, (), None, key), Player(PROGRAM, TERMS[0])
        return [fixture.start(player, seat, "B").start.seed for seat in (0, 1)]

    assert len({7, *seeds(SecretRace(), "one"), *seeds(SecretRace(), "other")}) == 5
    assert seeds(SecretRace({"open": True}), "one") == [7, 7]
