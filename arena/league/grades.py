"""A league's grade sheet: a row for each invited entrant, under their own name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from arena.league.folder import LeagueFolder
from arena.league.register import Member, Register, Submission
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.reports.grades import Grade, grades_of, write_grades
from arena.standings.model import Standings
from arena.standings.of_event import stored_standings
from arena.storage.store import has_event, reading


def league_sheet(folder: LeagueFolder, results: Path, file: TextIO) -> bool:
    """Of the ladder or the final, as `results` says. Returns whether its places are settled."""
    ladder, final = standings_in(folder.path), standings_in(folder.final)
    amendments = Amendments(ladder.amendments if ladder else ())
    on_ladder, in_final = _by_first_name(ladder), _by_first_name(final)
    with Register.of(folder) as register:
        field = register.finalists
        entries = {each.entrant: each for each in field or ()}
        grades = []
        for member in register.members():
            own = register.submissions_of(member.name)
            names = [each.version.name for each in own]
            shown = next((name for name in names if name in on_ladder), None)
            grade = on_ladder[shown] if shown else _without_games(member, own)
            version = Version.named(shown or "")
            number = version.number if version else member.chosen
            entry = entries.get(member.name)
            last = in_final.get(entry.name) if entry else None
            if results == folder.final and entry and last:
                grade, number = last, entry.number
            elif results == folder.final and number:
                grade = Grade("", "no games" if entry else "not in the final")
            if why := amendments.disqualified.get(member.name):
                grade = replace(grade, place=None, status="disqualified", why=why)
            more = {"version": number}
            if final and results != folder.final:
                more["final_place"] = last.place if last else None
                if last and last.status == "disqualified":
                    grade = replace(grade, place=None, status=last.status, why=last.why)
            name = amendments.present_name(member.name)
            grades.append(replace(grade, name=name, cells=member.columns, more=more))
    write_grades(_placed_among_themselves(grades) if results != folder.final else grades, file)
    return field == [] or bool(final and final.state == "finished")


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
