"""The instant bot for `pipe` without the SDK, as bare as the engine that fastchess is given.

It plays 19x19 Quadrex with no opening, where seats take turns, and reads only a turn's id.
"""

import os

from benchmarks.instant_bot import SCRIPTS, scripts
from referee.transports.codec import PipeCodec
from referee.v1.referee_pb2 import BotMessage, Hello, Move, Ready, RefereeMessage

_TURN = RefereeMessage(turn={}).SerializeToString()[0]
_MOVE = BotMessage(move={}).SerializeToString()[0]


def main() -> None:
    games = [
        [Move(text=text).SerializeToString() for text in script]
        for script in scripts("quadrex", frozenset())
    ]
    codec, answers = PipeCodec(RefereeMessage), iter(games[0])
    os.write(1, codec.encode(BotMessage(hello=Hello(name="bare", lean=True))))
    while data := os.read(0, 65536):
        if data[1] == _TURN:  # a length, the tag, a length, and then the id's tag and its varint
            end = 4
            while data[end] > 0x7F:
                end += 1
            move = data[3 : end + 1] + next(answers)
            os.write(1, bytes((len(move) + 2, _MOVE, len(move))) + move)
            continue
        for message in codec.feed(data):
            if message.HasField("start"):
                answers = iter(games[message.start.seed % SCRIPTS][message.start.seat :: 2])
                os.write(1, codec.encode(BotMessage(ready=Ready())))


if __name__ == "__main__":
    main()
