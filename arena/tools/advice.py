"""From what a bot did wrong in `arena check` to how its author can fix it."""

from collections.abc import Sequence

from arena.builds.pythons import packages_of
from arena.config.event import Python
from arena.tools.causes import Cause
from arena.tools.drills import Drill
from referee.core.protocol import Fault
from referee.core.reasons import Code, Reason
from referee.trace import Noted

RESET = (
    "It passes this in a new process, so something is left over from an earlier game. Reset "
    "everything at each start."
)
IDS = "Send one move for each turn, with that turn's id in move.id. Ids go on rising across games."
OPTIONS = (
    "Read start.options for each game, since events choose them. To check only yours, give "
    "--game and --option."
)
MOVE = "It resigned before the game's first move, so nothing can be checked. Answer with a move."
STAY = "One process plays many games. After end, send nothing, and wait for the next start."
HELLO = "Send hello once, when the stream opens, and not for each game."
READY = "Send ready once for each start, and never for any other message."
LEAVE = "Exit when the stream closes: at the end of standard input, or when the gRPC call ends."
BUILD = "Make its build work in a fresh checkout."
SOURCE = "Hand in a zip or a folder with the bot's files, and a bot.toml that has its command."
SEALED_BUILD = (
    "Mend what its output shows. A build has no network, and sees only the system's "
    "programs and the folders in sandbox_read."
)
ENGINE = (
    "If its command, --transport and --param are right, the engine departs from its protocol. "
    "`arena run --trace` logs every line that passes."
)
HURRY = "Keep within turn.budget_ms, however small it is. The margin on top has to be repaid."
EXITED = "It must stay running until its stream closes. Its error output may say why it did not."


def for_cause(cause: Cause, python: Python | None) -> str:
    """`python` is the bot's, if a league made that."""
    if not cause.missing:
        return "Mend that. Its output has the whole message."
    if python is None and cause.missing.partition(".")[0] == "referee":
        return "Start the bot with the Python that Quarena is installed in, which has the SDK."
    if python is None:
        return "If that is a file of yours, put it with the bot. If it is a package, install it."
    if cause.missing.partition(".")[0] in python.borrowed:
        return "The league has it. To install it here: pip install -r kit/requirements.txt"
    has = ", ".join(list(packages_of(python))[:40])
    return (
        "If that is a file of yours, add it to the zip. If it is a package that the bot does not "
        "use, stop requiring it. Otherwise ask for it to be added to the league. "
        f"Whom to ask: {python.contact or 'the organiser'}. The league has {has}."
    )


def for_start_up(fault: Fault, transport: str, output: bytes) -> str:
    in_sandbox = b"prlimit: failed to execute" in output or b"bwrap: execvp" in output
    if fault.code == Code.NOT_STARTED or in_sandbox:
        more = " A sandbox shows no other but the system's." if in_sandbox else ""
        return (
            "Check the command: the program must exist and be executable. Write ./bot for one"
            f" in this folder.{more}"
        )
    if fault.transport:
        return "Give it that transport."
    if fault.code == Code.WRONG_GAME:
        return "List the game in hello.games, or leave that empty."
    if fault.code == Code.REFUSED_SETTING:
        return "Give it only the params that it declares in hello, each within its range."
    if fault.code == Code.BEFORE_HELLO:
        return "The first message must be hello."
    if transport == "grpc" and b'"hello"' in output:
        return "It speaks JSON on standard output. Add --transport json."
    if fault.code in (Code.GARBAGE, Code.UNFINISHED):
        return _for_garbage(transport)
    if fault.code != Code.NO_ANSWER:
        return EXITED
    if transport == "grpc":
        return (
            "Connect to ARENA_ADDRESS with the metadata 'authorization: Bearer ' and ARENA_TOKEN, "
            "and send hello. If it speaks on standard streams, add --transport json or pipe."
        )
    return "The bot speaks first: write hello before reading, and flush after every message."


def for_forfeit(drill: Drill, fault: Fault, transport: str, exchange: Sequence[Noted]) -> str:
    """`exchange` is the referee's last message, and all that came back."""
    messages = [each.content["message"] for each in exchange if "message" in each.content]
    asked, *answers = messages or [{}]
    turn_id = asked.get("turn", {}).get("id")
    ids = [each["move"]["id"] for each in answers if "move" in each]
    if fault.code == Code.OUT_OF_TURN:
        return HELLO if fault.kind == "hello" else READY
    if fault.code == Code.OWN_RULES_FAILED:
        return "Its output shows where the game's rules failed. Tell whoever wrote those rules."
    if fault.code == Code.UNREADABLE_MOVE:
        return "Put one move, as text, in move.text: any item of turn.legal."
    if fault.code == Code.ILLEGAL_MOVE:
        return drill.advice or (
            "Choose from turn.legal. If the bot keeps its own position, play each of turn.moves on "
            "it, with any fills. Its own moves come back there too, so do not play them twice."
        )
    if fault.code == Code.WRONG_ID or (ids and turn_id not in ids):
        return IDS
    if fault.reason == Reason.PROTOCOL_ERROR or fault.code == Code.UNFINISHED:
        return _for_garbage(transport)
    if fault.reason == Reason.TIME and {} in answers:
        return "The referee did not know that kind of message. Send ready, move or resign."
    if fault.code == Code.NO_ANSWER:
        return "Answer each start with ready, and flush it."
    if drill.advice:
        return drill.advice
    if fault.code == Code.LATE_MOVE:
        return "Answer each turn with a move within turn.budget_ms, and flush it."
    return EXITED


def _for_garbage(transport: str) -> str:
    if transport == "grpc":
        return "Send BotMessage, generated from the file that `arena proto` prints."
    form = "one JSON object a line" if transport == "json" else "each after its length as a varint"
    return f"Standard output is only for messages, {form}. Print anything else to standard error."
