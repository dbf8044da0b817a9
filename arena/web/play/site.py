"""The routes of play. Every address is relative, so the routes can be mounted anywhere."""

import random
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from arena.exercises import Attempt
from arena.web import wording
from arena.web.drawing import by_artist
from arena.web.forms import Body, read_form
from arena.web.guards import RateLimit, client_of
from arena.web.lessons import lessons_of
from arena.web.play import exercises, view
from arena.web.play.game import BrowserGame, ListedBot, allows_undo
from arena.web.play.games import Games, NoRoom, PlayLimits, Table
from arena.web.templating import render
from referee.core.game import MAX_MOVE_TEXT
from referee.games import MoveError, Position, Rules
from referee.games.interface import SEATS

_COOKIE = "quarena-visitor"
_COOKIE_SECONDS = 30 * 24 * 3600
_FINISHED_LISTED = 20
_FORM = Body(4 << 10)
_HOLD = 1
"""Seconds that a request may wait for the bot's move. A server that is stopping waits as long."""
_UNCACHED = {"Cache-Control": "private, no-store"}
_NO_GAME = "There is no such game. Only the latest are kept, and only until the site stops."


class PlaySite:
    def __init__(
        self,
        game: str,
        rules: Rules,
        opponents: Callable[[], Sequence[ListedBot]],
        *,
        limits: PlayLimits | None = None,
        cores: Sequence[int | None] = (None,),
        title: str = "Quarena",
        links: Sequence[tuple[str, str]] = (),
        seat: int = 0,
        seed: int | None = None,
    ) -> None:
        """One bot thinks at a time on each of `cores`; None is any core.

        `opponents` is called in the event loop. `links` are the header's, each with its title.
        `seat` is the seat that is offered first. Without a `seed`, each game has its own.
        """
        limits = limits or PlayLimits()
        self._game, self._rules, self._opponents = game, rules, opponents
        self._title, self._links = title, links
        self._seat, self._seed = seat, seed
        self._games = Games(game, rules, limits, cores)
        self._rate = RateLimit(limits.requests_a_minute, 60, "requests")
        self.routes = [
            Route("/", self._show_lobby),
            Route("/", self._begin, methods=["POST"]),
            Route("/rules.html", self._show_rules),
            Route("/exercises.html", self._list_exercises),
            Route("/exercise-{name}", self._show_exercise),
            Route("/{game}", self._show_game),
            Route("/{game}", self._act, methods=["POST"]),
        ]

    def close(self) -> None:
        """Ends the bots."""
        self._games.close()

    def _admit(self, request: Request) -> None:
        request.state.back = "./", "To your games"
        self._rate.check(client_of(request))

    async def _show_lobby(self, request: Request) -> Response:
        self._admit(request)
        return await self._lobby(request, request.query_params.get("opponent", ""), self._seat)

    async def _lobby(
        self, request: Request, chosen: str, seat: int, refusal: HTTPException | None = None
    ) -> Response:
        games = self._games.of_visitor(_visitor(request))
        finished = [game for game in games if game.ending][:_FINISHED_LISTED]
        return await self._page(
            "play/lobby.html",
            refusal,
            opponents=list(self._opponents()),
            levels=self._levels(),
            chosen=chosen,
            seat=seat,
            games=[game for game in games if not game.ending] + finished,
        )

    def _levels(self) -> list[ListedBot]:
        names = {each.name for each in self._opponents()}
        return [level for level in self._games.samples.levels if level.name not in names]

    async def _begin(self, request: Request) -> Response:
        self._admit(request)
        form = await _form(request)
        name = form.get("opponent", "")
        if form.get("seat") not in SEATS:
            raise HTTPException(400, "The seat must be first or second.")
        seat = SEATS.index(form["seat"])
        listed = [*self._opponents(), *self._levels()]
        opponent = next((each for each in listed if each.name == name), None)
        if opponent is None:
            refusal = HTTPException(404, "That opponent is not here now. Choose another.")
            return await self._lobby(request, name, seat, refusal)
        # A double click sends one form twice, perhaps before the browser has its cookie.
        ticket = f"{form.get('ticket') or secrets.token_hex(16)} {seat} {name}"
        table = self._games.begun_by(ticket)
        if (
            not table
            or table.game.last_own_move
            or table.game.ending
            or _is_strange(table, request)
        ):
            visitor = _visitor(request) or secrets.token_hex(16)
            seed = random.getrandbits(31) if self._seed is None else self._seed
            try:
                table = self._games.begin(visitor, client_of(request), opponent, seat, seed)
            except NoRoom as full:
                return await self._lobby(request, name, seat, _no_room(full))
            table.ticket = ticket
        response = RedirectResponse(table.game.id, 303)
        _set_cookie(request, response, _COOKIE, table.game.visitor)
        return response

    async def _show_rules(self, request: Request) -> Response:
        self._admit(request)
        return await self._page(
            "rules.html",
            None,
            layout="play/base.html",
            lessons=await run_in_threadpool(lessons_of, self._rules),
            way_back=self._way_back(request),
        )

    def _way_back(self, request: Request) -> str:
        """The game whose page had the link, or else the visitor's latest unfinished game."""
        table = self._games.find(request.query_params.get("game", ""))
        table = table or self._games.last_played_by(_visitor(request))
        return table.game.id if table else ""

    async def _list_exercises(self, request: Request) -> Response:
        self._admit(request)
        values = exercises.listing(self._game, self._rules, request)
        return await self._page(
            "play/exercises.html", None, way_back=self._way_back(request), **values
        )

    async def _show_exercise(self, request: Request) -> Response:
        """Its address holds the answers so far, and the site keeps nothing."""
        self._admit(request)
        request.state.back = "exercises.html", "To the exercises"
        attempt, query = exercises.attempt_in(self._game, request), request.query_params
        if "picks" in query:
            return await self._explanation(request, attempt.exercise.rules, attempt.position)
        if "move" not in query:
            return await self._exercise_page(request, attempt)
        try:
            return RedirectResponse(exercises.address_of(attempt.after(query["move"])), 303)
        except MoveError as error:
            refusal = HTTPException(422, view.not_played(error))
            return await self._exercise_page(request, attempt, refusal)

    async def _exercise_page(
        self, request: Request, attempt: Attempt, refusal: HTTPException | None = None
    ) -> Response:
        is_shown = "solution" in request.query_params
        template, values = await run_in_threadpool(exercises.page, attempt, is_shown)
        response = await self._page(template, refusal, **values)
        if attempt.solved:
            _set_cookie(request, response, *exercises.solved_cookie(attempt.exercise, request))
        return response

    async def _explanation(
        self, request: Request, rules: Rules, position: Callable[[], Position]
    ) -> Response:
        """Says why the clicks in `?picks=` make no move."""
        picks = request.query_params["picks"][:MAX_MOVE_TEXT].split()
        if not picks:
            raise HTTPException(400, "Say which cells or buttons were chosen.")
        why = await run_in_threadpool(lambda: view.why_not(rules, position(), picks))
        return PlainTextResponse(why, headers=_UNCACHED)

    async def _show_game(self, request: Request) -> Response:
        """With `?after=VERSION`, the answer is empty unless the game has changed since then."""
        table = self._table(request)
        if "picks" in request.query_params:
            game = table.game
            may_move = game.awaits_person and _is_theirs(game, request)
            if game.rules.hides_information and not may_move:
                raise HTTPException(409, "It is not your turn.")
            return await self._explanation(request, game.rules, game.position)
        if (seen := request.query_params.get("after")) == str(table.version):
            if table.game.is_busy:
                await table.wait_for_change(_HOLD)
            if seen == str(table.version):
                return Response(status_code=204)
        return await self._game_page(request, table)

    async def _act(self, request: Request) -> Response:
        table = self._table(request)
        if not _is_theirs(table.game, request):
            raise HTTPException(403, "Only the browser that began this game may play in it.")
        form = await _form(request)
        try:
            if (game := self._outcome_of(form, table)) is not table.game:
                self._games.change(table, game, client_of(request))
        except NoRoom as full:
            return await self._game_page(request, table, _no_room(full))
        except HTTPException as refusal:
            return await self._game_page(request, table, refusal)
        return RedirectResponse(table.game.id, 303)

    def _outcome_of(self, form: dict[str, str], table: Table) -> BrowserGame:
        game, action = table.game, form.get("action", "move")
        seen = form.get("version", "")
        version = int(seen) if re.fullmatch("[0-9]{1,9}", seen) else None
        if action == "undo":
            if version is not None and version < table.acted_at:  # a double click
                return game
            if not allows_undo(game.rules):
                raise HTTPException(409, "In a game with chance or secrets, no move is taken back.")
            if not game.can_undo:
                raise HTTPException(409, "You have made no move to take back.")
            return game.undone()
        if action in ("hint", "review"):
            return self._advised(game, is_review=action == "review")
        if game.ending:
            raise HTTPException(409, "This game is over.")
        if action == "resign":
            return game.resigned()
        if action == "retry":
            return replace(game, stuck=False) if game.stuck else game
        if action != "move":
            raise HTTPException(
                400, "The action must be move, undo, hint, review, resign or retry."
            )
        if not game.awaits_person:
            raise HTTPException(409, "It is not your turn.")
        if not table.moved_at <= (version or 0) <= table.version:  # a double click, or a second tab
            raise HTTPException(409, "The game had gone on, so that move was not played.")
        if len(text := form.get("move", "")) > MAX_MOVE_TEXT:
            raise HTTPException(400, f"A move has at most {MAX_MOVE_TEXT} characters.")
        try:
            return game.after_move(text, self._games.seconds_since_change(table))
        except MoveError as error:
            raise HTTPException(422, view.not_played(error)) from None

    def _advised(self, game: BrowserGame, *, is_review: bool) -> BrowserGame:
        if not self._games.samples.can_advise:
            raise HTTPException(409, "The champion cannot play this game on this site.")
        if is_review and not game.ending:
            raise HTTPException(409, "A game is reviewed only when it is over.")
        if not is_review and not game.awaits_person:
            raise HTTPException(409, "A hint is given only on your turn.")
        return game.wanting_advice()

    def _table(self, request: Request) -> Table:
        self._admit(request)
        if table := self._games.find(request.path_params["game"]):
            return table
        raise HTTPException(404, _NO_GAME)

    async def _game_page(
        self, request: Request, table: Table, refusal: HTTPException | None = None
    ) -> Response:
        game, version, theirs = table.game, table.version, _is_theirs(table.game, request)
        if game.ending:
            values = await run_in_threadpool(view.finished, game)
        else:
            values = await run_in_threadpool(view.in_progress, game, theirs)
        template = "play/replay.html" if game.ending else "play/game.html"
        response = await self._page(
            template, refusal, game=game, version=version, theirs=theirs, **values
        )
        response.headers["ETag"] = f'"{version}"'  # by which live.js follows a review
        return response

    async def _page(
        self, template: str, refusal: HTTPException | None, **values: object
    ) -> Response:
        common = {
            "root": "",
            "served": True,
            "site_title": self._title,
            "links": self._links,
            "event": {"game": self._game, "options": self._rules.options},
            "game_title": wording.game_title(self._game),
            "rules": self._rules,
            "artist": by_artist(self._rules, lambda artist: artist),
            "allows_undo": allows_undo(self._rules),
            "refusal": refusal,
            "samples": self._games.samples,
            "ticket": secrets.token_hex(16),
        }
        html = await run_in_threadpool(lambda: render(template, **(common | values)))
        status, headers = (refusal.status_code, refusal.headers) if refusal else (200, None)
        return HTMLResponse(html, status, {**_UNCACHED, **(headers or {})})


async def _form(request: Request) -> dict[str, str]:
    async with read_form(request, _FORM) as form:
        return {key: str(value) for key, value in form.items()}


def _visitor(request: Request) -> str:
    cookie = request.cookies.get(_COOKIE, "")
    return cookie if re.fullmatch("[0-9a-f]{32}", cookie) else ""


def _is_theirs(game: BrowserGame, request: Request) -> bool:
    return secrets.compare_digest(game.visitor, _visitor(request))


def _is_strange(table: Table, request: Request) -> bool:
    """Whether the request has the cookie of another visitor than the table's."""
    return bool(_visitor(request)) and not _is_theirs(table.game, request)


def _set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """With no path, a cookie goes only to the pages beside this one."""
    secure = request.url.scheme == "https"
    response.set_cookie(name, value, _COOKIE_SECONDS, path=None, secure=secure, httponly=True)


def _no_room(full: NoRoom) -> HTTPException:
    return HTTPException(429 if full.own_doing else 503, str(full), {"Retry-After": "60"})
