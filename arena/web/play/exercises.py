"""What the pages of exercises show. A cookie holds which ones a visitor has solved."""

from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request

from arena.exercises import GRADES, Attempt, Exercise, exercises_of
from arena.web import replay
from arena.web.play import view
from referee.games import MoveError, Rules


def listing(game: str, rules: Rules, request: Request) -> dict[str, object]:
    if not exercises_of(game):
        raise HTTPException(404, "This game has no exercises.")
    grades: dict[str, dict[str, list[tuple[int, Exercise]]]] = {}
    for number, each in enumerate(exercises_of(game), 1):
        grades.setdefault(GRADES[each.grade], {}).setdefault(each.title, []).append((number, each))
    # An exercise names the options that its position needs, and has the defaults of the others.
    first = exercises_of(game)[0]
    is_alike = type(rules)(rules.options | first.options).options == first.rules.options
    return {"grades": grades, "solved": _solved(game, request), "has_own_options": is_alike}


def attempt_in(game: str, request: Request) -> Attempt:
    """The attempt that the request's address describes. Raises HTTPException."""
    name = request.path_params["name"]
    exercise = next((each for each in exercises_of(game) if each.name == name), None)
    if exercise is None:
        raise HTTPException(404, "There is no such exercise.")
    attempt = Attempt(exercise)
    try:
        for answer in request.query_params.get("answers", "").split():
            attempt = attempt.after(answer)
    except MoveError as error:
        raise HTTPException(400, f"This address has a move that cannot be: {error}.") from None
    return attempt


def address_of(attempt: Attempt) -> str:
    query = f"?{urlencode({'answers': ' '.join(attempt.answers)})}" if attempt.answers else ""
    return f"exercise-{attempt.exercise.name}{query}"


def page(attempt: Attempt, shows_solution: bool) -> tuple[str, dict[str, object]]:
    """The template and its values."""
    exercise = attempt.exercise
    lead_up, everyone = exercise.moves.split(), exercises_of(exercise.game)
    attempt = Attempt(exercise).solution() if shows_solution else attempt
    number = everyone.index(exercise) + 1
    values: dict[str, object] = {
        "attempt": attempt,
        "number": number,
        "grade": GRADES[exercise.grade],
        "seat": exercise.seat,
        "address": address_of(Attempt(exercise)),
    }
    if attempt.step:
        moves = [*lead_up, *attempt.played]
        shown = view.to_play(exercise.rules, moves, exercise.seat, may_move=True)
        # The usual example of a move is a legal one, and so might be the answer.
        return "play/exercise.html", values | shown | {"example": lead_up[0]}
    position, moves = exercise.position(), [*attempt.played, *(attempt.refutation or ())]
    return "play/exercise_end.html", values | {
        "line": [(position.to_move, position.play(move)) for move in moves],
        "outcome": position.outcome,
        "board": replay.draw(exercise.rules, [*lead_up, *moves], len(lead_up)),
        "is_shown": shows_solution,
        "before": address_of(Attempt(exercise, attempt.answers[:-1])),
        "following": address_of(Attempt(everyone[number])) if everyone[number:] else "",
    }


def solved_cookie(exercise: Exercise, request: Request) -> tuple[str, str]:
    """The name and the value of the cookie, with this exercise added."""
    names = _solved(exercise.game, request) | {exercise.name}
    return _cookie_of(exercise.game), ".".join(sorted(names))


def _cookie_of(game: str) -> str:
    return f"quarena-solved-{game}"


def _solved(game: str, request: Request) -> set[str]:
    listed = request.cookies.get(_cookie_of(game), "").split(".")
    return {each.name for each in exercises_of(game) if each.name in listed}
