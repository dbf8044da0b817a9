"""The lines about results that fastchess and cutechess-cli print, and that scripts read."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import PurePath

from arena.config.event import Entrant, Event
from arena.model.record import Record, Result
from arena.reports.board import SCORES
from arena.stats import Z95
from arena.stats.match import Match, MatchTerms
from arena.stats.pairs import Pair
from arena.stats.pentanomial import SCORES as PAIR_SCORES
from arena.stats.pentanomial import strength
from referee.core.reasons import Reason

_RULE = "-" * 50
_DRAWS = {
    "stalemate": "stalemate",
    "the same position": "3-fold repetition",
    "fifty moves": "fifty moves rule",
    "neither side": "insufficient mating material",
}
"""Their words for each draw by the rules, by how the referee's words begin."""
_FAULTS: dict[str, str] = {
    Reason.TIME: "loses on time",
    Reason.ILLEGAL_MOVE: "makes an illegal move",
}


def ending(record: Record) -> str:
    result = record.result
    if (seat := result.faulty_seat) is not None:
        words = f"{('White', 'Black')[seat]} {_FAULTS.get(result.reason, 'disconnects')}"
        return f"{words}, but cannot be mated" if result.result == "draw" else words
    if result.result == "draw":
        found = (why for start, why in _DRAWS.items() if record.header["detail"].startswith(start))
        return f"Draw by {next(found, 'adjudication')}"
    winner = "White" if result.result == "first" else "Black"
    return f"{winner} {'mates' if result.reason == Reason.RULES else 'wins by adjudication'}"


class _Pairs(Counter[tuple[int, int]]):
    """One engine's pairs, by its half points in the two games, the lower first."""

    @property
    def pentanomial(self) -> list[int]:
        return [sum(n for games, n in self.items() if sum(games) == total) for total in range(5)]

    def games_with(self, half_points: int) -> int:
        return sum(games.count(half_points) * n for games, n in self.items())

    @property
    def points(self) -> float:
        return self.games_with(2) + self.games_with(1) / 2


class Scoreboard:
    """Pairs count in the schedule's order, as they do in the test."""

    def __init__(self, event: Event, on_pair: Callable[[], None]) -> None:
        self._event, self._on_pair = event, on_pair
        meet = combinations(event.names, 2)
        if challengers := event.plan.challengers:
            self._pairings = [bots for bots in meet if bots[0] in challengers]
        else:
            self._pairings = list(meet)
        self._matches = {
            frozenset(bots): Match(
                event.match or MatchTerms(*bots, None, None), event.seed, (), self._count
            )
            for bots in self._pairings
        }
        self._pairs = {name: _Pairs() for name in event.names}
        self._losers = {frozenset(bots): Counter[str | None]() for bots in self._pairings}
        self.pairs = 0

    def add(self, result: Result) -> None:
        bots = frozenset((result.first, result.second))
        self._matches[bots].add(result)

    def count_game(self, result: Result) -> None:
        self._losers[frozenset((result.first, result.second))][result.loser] += 1

    def _count(self, pair: Pair) -> None:
        for name in (pair[0].first, pair[0].second):
            low, high = sorted({name: 0, None: 1}.get(game.loser, 2) for game in pair)
            self._pairs[name][low, high] += 1
        self.pairs += 1
        self._on_pair()

    def pair_number(self, record: Record) -> int:
        """Counts through all of the pairings, from 1."""
        place = self._pairings.index(self._pairing_of(record.result))
        return (record.header["pair_number"] - 1) * len(self._pairings) + place + 1

    def finished(self, record: Record, is_reversed: bool) -> str:
        """In a pair's odd game, the engine that was named first has White."""
        result = record.result
        is_odd = (result.first == self._pairing_of(result)[0]) != is_reversed
        return (
            f"Finished game {2 * self.pair_number(record) - is_odd} ({result.first} vs "
            f"{result.second}): {SCORES[result.result]} {{{ending(record)}}}"
        )

    def score(self, result: Result) -> str:
        one, other = self._pairing_of(result)
        losers = self._losers[frozenset((one, other))]
        wins, losses, draws, games = losers[other], losers[one], losers[None], losers.total()
        return (
            f"Score of {one} vs {other}: {wins} - {losses} - {draws}  "
            f"[{(wins + draws / 2) / games:.3f}] {games}"
        )

    def ratings(self, as_cutechess: bool) -> Iterator[str]:
        names = self._event.names
        if not as_cutechess:
            yield _RULE
        if len(names) > 2:
            yield from self._table()
        elif as_cutechess:
            own, (elo, margin, _, _, los) = self._pairs[names[0]], _figures(self._rated(names[0]))
            yield (
                f"Elo difference: {elo:.2f} +/- {margin:.2f}, LOS: {100 * los:.2f} %, "
                f"DrawRatio: {50 * own.games_with(1) / own.total():.2f} %"
            )
        else:
            yield from self._head_to_head()
        if not as_cutechess:
            yield _RULE

    def verdict(self) -> str:
        """Empty unless a test has been decided."""
        match = next(iter(self._matches.values()))
        if not (test := match.terms.sprt) or (verdict := test.verdict(match.llr)) == "inconclusive":
            return ""
        accepted = "H1" if verdict == "pass" else "H0"
        return f"SPRT ([{test.elo0:.2f}, {test.elo1:.2f}]) completed - {accepted} was accepted"

    @property
    def repeated(self) -> int:
        return sum(match.repeated for match in self._matches.values())

    def _pairing_of(self, result: Result) -> tuple[str, str]:
        one, other = sorted((result.first, result.second), key=self._event.names.index)
        return one, other

    def _rated(self, name: str) -> list[int]:
        """The engine's pentanomial, without the pairs that repeated earlier ones."""
        matches = (match for bots, match in self._matches.items() if name in bots)
        counts = (each.counts[:: 1 if each.terms.new == name else -1] for each in matches)
        return [*map(sum, zip(*counts, strict=True))]

    def _head_to_head(self) -> Iterator[str]:
        one, other = self._event.entrants
        own, match = self._pairs[one.name], next(iter(self._matches.values()))
        counts, games = own.pentanomial, 2 * own.total()
        elo, margin, normalized, its_margin, los = _figures(self._rated(one.name))
        both = zip(_terms(one), _terms(other), strict=True)
        terms = [" - ".join(dict.fromkeys(each)) for each in both]
        if book := (self._event.flags or {}).get("openings"):
            terms.append(PurePath(book).name)
        yield f"Results of {one.name} vs {other.name} ({', '.join(terms)}):"
        yield f"Elo: {elo:.2f} +/- {margin:.2f}, nElo: {normalized:.2f} +/- {its_margin:.2f}"
        yield (
            f"LOS: {100 * los:.2f} %, DrawRatio: {200 * counts[2] / games:.2f} %, "
            f"PairsRatio: {_ratio(sum(counts[3:]), sum(counts[:2])):.2f}"
        )
        yield (
            f"Games: {games}, Wins: {own.games_with(2)}, Losses: {own.games_with(0)}, Draws: "
            f"{own.games_with(1)}, Points: {own.points:.1f} ({100 * own.points / games:.2f} %)"
        )
        yield f"Ptnml(0-2): {counts}, WL/DD Ratio: {_ratio(own[0, 2], own[1, 1]):.2f}"
        if test := match.terms.sprt:
            share = match.llr / (test.upper if match.llr >= 0 else -test.lower)
            yield (
                f"LLR: {match.llr:.2f} ({100 * share:.1f}%) ({test.lower:.2f}, {test.upper:.2f}) "
                f"[{test.elo0:.2f}, {test.elo1:.2f}]"
            )

    def _table(self) -> Iterator[str]:
        played = {name: pairs for name, pairs in self._pairs.items() if pairs}
        figures, width = {n: _figures(self._rated(n)) for n in played}, max(25, *map(len, played))
        headings = ("Elo", "+/-", "nElo", "+/-", "Games", "Score", "Draw")
        yield f"Rank {'Name':{width}} {' '.join(f'{e:>10}' for e in headings)} {'Ptnml(0-2)':>20}"
        for rank, name in enumerate(sorted(played, key=lambda name: -figures[name][0]), 1):
            own, games = played[name], 2 * played[name].total()
            yield (
                f"{rank:4} {name:{width}} {' '.join(f'{e:10.2f}' for e in figures[name][:4])} "
                f"{games:10} {own.points / games:10.1%} {2 * own.pentanomial[2] / games:10.1%} "
                f"{own.pentanomial!s:>20}"
            )


def _figures(counts: Sequence[int]) -> tuple[float, float, float, float, float]:
    """The Elo and the normalized Elo, each with half of its interval, and the LOS."""
    elo, low, high, los = strength(counts)
    pairs, scale = sum(counts), 800 / math.log(10)
    mean = sum(n * score for n, score in zip(counts, PAIR_SCORES, strict=True)) / pairs
    variance = sum(n * (e - mean) ** 2 for n, e in zip(counts, PAIR_SCORES, strict=True)) / pairs
    normalized = scale * _ratio(mean - 0.5, math.sqrt(2 * variance))
    return elo, (high - low) / 2, normalized, scale * Z95 / math.sqrt(2 * pairs), los


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.copysign(math.inf, above) if above else math.nan


def _terms(entrant: Entrant) -> tuple[str, str, str]:
    """Its limit, its threads and its hash. An option that is left to the engine is `NULL`."""
    terms, options = entrant.player.terms, {k.lower(): v for k, v in entrant.player.params.items()}
    searched = f"{terms.depth} plies" if terms.depth else f"{terms.nodes} nodes"
    return (
        terms.time.text if terms.time.base else searched,
        f"{options['threads']}t" if "threads" in options else "NULL",
        f"{options['hash']}MB" if "hash" in options else "NULL",
    )
