from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BotMessage(_message.Message):
    __slots__ = ("hello", "ready", "move", "resign")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    RESIGN_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    ready: Ready
    move: Move
    resign: Resign
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., ready: _Optional[_Union[Ready, _Mapping]] = ..., move: _Optional[_Union[Move, _Mapping]] = ..., resign: _Optional[_Union[Resign, _Mapping]] = ...) -> None: ...

class RefereeMessage(_message.Message):
    __slots__ = ("start", "turn", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: Start
    turn: Turn
    end: End
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., turn: _Optional[_Union[Turn, _Mapping]] = ..., end: _Optional[_Union[End, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("name", "version", "games", "lean", "instance", "score_scale", "params")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    LEAN_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    SCORE_SCALE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: str
    games: _containers.RepeatedScalarFieldContainer[str]
    lean: bool
    instance: str
    score_scale: ScoreScale
    params: _containers.RepeatedCompositeFieldContainer[Param]
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., games: _Optional[_Iterable[str]] = ..., lean: _Optional[bool] = ..., instance: _Optional[str] = ..., score_scale: _Optional[_Union[ScoreScale, _Mapping]] = ..., params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ...) -> None: ...

class Param(_message.Message):
    __slots__ = ("name", "default_value", "min", "max", "whole")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    default_value: str
    min: float
    max: float
    whole: bool
    def __init__(self, name: _Optional[str] = ..., default_value: _Optional[str] = ..., min: _Optional[float] = ..., max: _Optional[float] = ..., whole: _Optional[bool] = ...) -> None: ...

class ScoreScale(_message.Message):
    __slots__ = ("even", "win")
    EVEN_FIELD_NUMBER: _ClassVar[int]
    WIN_FIELD_NUMBER: _ClassVar[int]
    even: float
    win: float
    def __init__(self, even: _Optional[float] = ..., win: _Optional[float] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Move(_message.Message):
    __slots__ = ("id", "text", "comment", "score", "nodes", "depth", "mate", "policy")
    class PolicyEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    MATE_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    id: int
    text: str
    comment: str
    score: float
    nodes: float
    depth: int
    mate: int
    policy: _containers.ScalarMap[str, float]
    def __init__(self, id: _Optional[int] = ..., text: _Optional[str] = ..., comment: _Optional[str] = ..., score: _Optional[float] = ..., nodes: _Optional[float] = ..., depth: _Optional[int] = ..., mate: _Optional[int] = ..., policy: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Resign(_message.Message):
    __slots__ = ("id", "rules_failure")
    ID_FIELD_NUMBER: _ClassVar[int]
    RULES_FAILURE_FIELD_NUMBER: _ClassVar[int]
    id: int
    rules_failure: RulesFailure
    def __init__(self, id: _Optional[int] = ..., rules_failure: _Optional[_Union[RulesFailure, _Mapping]] = ...) -> None: ...

class RulesFailure(_message.Message):
    __slots__ = ("moves",)
    MOVES_FIELD_NUMBER: _ClassVar[int]
    moves: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, moves: _Optional[_Iterable[str]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("game_id", "game", "options", "seat", "opponent", "seed", "time_control", "params", "position", "opponent_time_control")
    class OptionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TIME_CONTROL_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_TIME_CONTROL_FIELD_NUMBER: _ClassVar[int]
    game_id: str
    game: str
    options: _containers.ScalarMap[str, str]
    seat: int
    opponent: str
    seed: int
    time_control: str
    params: _containers.ScalarMap[str, str]
    position: str
    opponent_time_control: str
    def __init__(self, game_id: _Optional[str] = ..., game: _Optional[str] = ..., options: _Optional[_Mapping[str, str]] = ..., seat: _Optional[int] = ..., opponent: _Optional[str] = ..., seed: _Optional[int] = ..., time_control: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., position: _Optional[str] = ..., opponent_time_control: _Optional[str] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("id", "moves", "budget_ms", "clock_ms", "opponent_clock_ms", "increment_ms", "delay_ms", "moves_to_go", "nodes", "board", "legal", "depth")
    ID_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    BUDGET_MS_FIELD_NUMBER: _ClassVar[int]
    CLOCK_MS_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_CLOCK_MS_FIELD_NUMBER: _ClassVar[int]
    INCREMENT_MS_FIELD_NUMBER: _ClassVar[int]
    DELAY_MS_FIELD_NUMBER: _ClassVar[int]
    MOVES_TO_GO_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    LEGAL_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    id: int
    moves: _containers.RepeatedScalarFieldContainer[str]
    budget_ms: int
    clock_ms: int
    opponent_clock_ms: int
    increment_ms: int
    delay_ms: int
    moves_to_go: int
    nodes: int
    board: _containers.RepeatedScalarFieldContainer[str]
    legal: _containers.RepeatedScalarFieldContainer[str]
    depth: int
    def __init__(self, id: _Optional[int] = ..., moves: _Optional[_Iterable[str]] = ..., budget_ms: _Optional[int] = ..., clock_ms: _Optional[int] = ..., opponent_clock_ms: _Optional[int] = ..., increment_ms: _Optional[int] = ..., delay_ms: _Optional[int] = ..., moves_to_go: _Optional[int] = ..., nodes: _Optional[int] = ..., board: _Optional[_Iterable[str]] = ..., legal: _Optional[_Iterable[str]] = ..., depth: _Optional[int] = ...) -> None: ...

class End(_message.Message):
    __slots__ = ("game_id", "moves", "result", "reason", "detail", "board")
    GAME_ID_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    game_id: str
    moves: _containers.RepeatedScalarFieldContainer[str]
    result: str
    reason: str
    detail: str
    board: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, game_id: _Optional[str] = ..., moves: _Optional[_Iterable[str]] = ..., result: _Optional[str] = ..., reason: _Optional[str] = ..., detail: _Optional[str] = ..., board: _Optional[_Iterable[str]] = ...) -> None: ...
