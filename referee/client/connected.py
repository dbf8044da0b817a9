"""A bot's side of the protocol."""

import os
import traceback

from referee.client.bot import (
    Bot,
    End,
    Following,
    Move,
    Param,
    Resign,
    ScoreScale,
    Start,
    wrong_answer,
)
from referee.games.interface import as_text
from referee.transports.bot_side import connect
from referee.v1 import referee_pb2 as wire


def play_games(bot: Bot) -> None:
    hello = wire.Hello(
        name=bot.name or type(bot).__name__,
        version=bot.version,
        games=[bot.games] if isinstance(bot.games, str) else bot.games,
        lean=bot.lean,
        instance=os.urandom(8).hex(),
        params=[_param(each) for each in bot.declared_params],
    )
    # A bot from before there were scales may use the attribute's name for something else.
    if isinstance(scale := bot.score_scale, ScoreScale):
        hello.score_scale.CopyFrom(wire.ScoreScale(even=scale.even, win=scale.win))
    send, send_move, messages = connect(wire.BotMessage(hello=hello))
    for kind, said in messages:
        if kind == "start":
            start = _start(said, hello)
            game = Following(start, hello.lean)
            bot.start(start)
            send(wire.BotMessage(ready=wire.Ready()))
        elif kind == "turn":
            try:
                answer = bot.move(game.turn(said))
            except Exception as error:
                if (line := game.failing_line(error)) is None:
                    raise
                traceback.print_exc()
                failure = wire.RulesFailure(moves=line)
                send(wire.BotMessage(resign=wire.Resign(id=said.id, rules_failure=failure)))
                continue
            if isinstance(answer, str):
                send_move(said.id, answer)
            else:
                send(_reply(said.id, answer))
        elif kind == "end":
            verdict = said.result, said.reason, said.detail
            bot.end(End(said.game_id, said.moves[:], *verdict, said.board[:]))


def _param(param: Param) -> wire.Param:
    return wire.Param(
        name=param.name,
        default_value=as_text(param.default),
        min=param.min,
        max=param.max,
        whole=all(isinstance(each, int) for each in (param.default, param.min, param.max)),
    )


def _start(start: wire.Start, hello: wire.Hello) -> Start:
    return Start(
        start.game_id,
        start.game,
        dict(start.options),
        start.seat,
        start.opponent,
        start.seed,
        start.time_control,
        {each.name: each.default_value for each in hello.params} | dict(start.params),
        start.position,
        start.opponent_time_control,
    )


def _reply(turn_id: int, answer: Move | Resign) -> wire.BotMessage:
    message = wire.BotMessage()
    if isinstance(answer, Move):
        message.move.CopyFrom(
            wire.Move(
                id=turn_id,
                text=answer.text,
                comment=answer.comment,
                score=answer.score,
                nodes=answer.nodes,
                depth=answer.depth,
                mate=answer.mate,
                policy=answer.policy,
            )
        )
    elif isinstance(answer, Resign):
        message.resign.id = turn_id
    else:
        raise wrong_answer(answer)
    return message
