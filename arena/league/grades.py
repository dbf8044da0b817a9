"""A league's grade sheet: a row for each invited entrant, under their own name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from arena.league.folder import LeagueFolder
from arena.league.register import Member, Register, Submission
from arena.league.seasons import refuse_store_of_an_earlier_season
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.reports.grades import Grade, grades_of, write_grades
from arena.standings.levels import LevelTable
from arena.standings.model import Standings
from arena.standings.of_event import stored_standings
from arena.storage.folder import FINAL, earlier_seasons
from arena.storage.store import has_event, reading, stored_amendments


def league_sheet(folder: LeagueFolder, results: Path, file: TextIO) -> bool:
    """Of any season's ladder or final, as `results` says. Returns whether its places are settled.

    The present ladder's sheet also has the main figures of each earlier season.
    """
    refuse_store_of_an_earlier_season(folder)
    of_final = results != folder.path and results.name == FINAL
    with Register.of(folder) as register:
        season = _Season(folder, register, results.parent if of_final else results)
        grades = season.grades(of_final)
        for ladder in earlier_seasons(folder.path) if results == folder.path else ():
            earlier = _Season(folder, register, ladder).grades(of_final=False)
            grades = [_with(*both, ladder.name) for both in zip(grades, earlier, strict=False)]
    write_grades(grades, file)
    return season.is_settled


class _Season:
    def __init__(self, folder: LeagueFolder, register: Register, ladder: Path) -> None:
        self._register, self._is_present = register, ladder == folder.path
        self._names, self._rulings = stored_amendments(folder.path), stored_amendments(ladder)
        standings, self._final = standings_in(ladder), standings_in(ladder / FINAL)
        self._on_ladder, self._in_final = _by_first_name(standings), _by_first_name(self._final)
        has_levels = standings and any(standings.house.values())
        self._levels = LevelTable(standings) if standings and has_levels else None
        field = register.finalists_of(folder, ladder)
        self._entries = {each.entrant: each for each in field or ()}
        is_decided = field == [] or bool(self._final and self._final.state == "finished")
        self.is_settled = is_decided or not self._is_present

    def grades(self, of_final: bool) -> list[Grade]:
        """In the order of the invitations."""
        grades = [self._grade(member, of_final) for member in self._register.members()]
        return grades if of_final else list(_placed_among_themselves(grades))

    def _grade(self, member: Member, of_final: bool) -> Grade:
        own = self._register.submissions_of(member.name)
        shown = next((each for each in own if each.version.name in self._on_ladder), None)
        grade, number = Grade("", "no games"), None
        if shown:
            grade, number = self._on_ladder[shown.version.name], shown.number
        elif self._is_present or not own:
            grade, number = _without_games(member, own), member.chosen
        entry = self._entries.get(member.name)
        last = self._in_final.get(entry.name) if entry else None
        if of_final and entry and last:
            grade, number = last, entry.number
        elif of_final and number:
            grade = Grade("", "no games" if entry else "not in the final")
        if member.name in self._register.erased:
            grade = replace(grade, status="erased")
        out = self._rulings.disqualified
        if why := out.get(member.name) or (number and out.get(Version(member.name, number).name)):
            grade = replace(grade, place=None, status="disqualified", why=why)
        name = self._rulings.present_name(member.name)
        level = self._levels.of(name).level if self._levels else None
        more: dict[str, float | None] = {"version": number, "level": level}
        if self._final and not of_final:
            more["final_place"] = last.place if last else None
            if last and last.status == "disqualified":
                grade = replace(grade, place=None, status=last.status, why=last.why)
        name = self._names.present_name(member.name)
        return replace(grade, name=name, cells=member.columns, more=more)


def _with(grade: Grade, earlier: Grade, season: str) -> Grade:
    elo = earlier.row.elo if earlier.row else None
    figures = {"place": earlier.place, "elo": elo, **earlier.more}
    more = {f"season_{season}_{key}": value for key, value in figures.items()}
    return replace(grade, more={**grade.more, **more})


def standings_in(results: Path) -> Standings | None:
    if not has_event(results):
        return None
    with reading(results) as store:
        return stored_standings(store)


def _by_first_name(standings: Standings | None) -> Mapping[str, Grade]:
    if standings is None:
        return {}
    amendments = Amendments(standings.amendments)
    return {amendments.first_name(each.name): each for each in grades_of(standings, {})}


def _without_games(member: Member, own: list[Submission]) -> Grade:
    """`own` is newest first."""
    if not own:
        return Grade("", "no submission")
    last = next((each for each in own if each.number == member.chosen), own[0])
    if last.problem and not last.is_held:
        return Grade("", "broken", why=last.problem.splitlines()[0])
    return Grade("", "no games" if last.state == "passed" else "waiting", why=last.problem)


def _placed_among_themselves(grades: list[Grade]) -> Iterable[Grade]:
    """House bots take no place. Entrants who were level stay level."""
    places = sorted(each.place for each in grades if each.place)
    return (replace(each, place=each.place and places.index(each.place) + 1) for each in grades)
