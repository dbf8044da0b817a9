"""The front page of several events, each of which has its own site in a folder below it."""

from collections.abc import Sequence
from itertools import count

from arena.formats import FORMATS
from arena.reports.wording import Wording
from arena.standings.season import SeasonEvent, season
from arena.text import look_alikes
from arena.web import wording
from arena.web.follower import Snapshot
from arena.web.names import slug_of
from arena.web.templating import render


def event_folders(snapshots: Sequence[Snapshot]) -> dict[str, str]:
    """In order, each event's folder and its title. Events of one name are numbered."""
    titles: dict[str, str] = {}
    for snapshot in snapshots:
        title = name = snapshot.event["name"]
        numbers = count(2)
        while title in titles.values():
            title = f"{name} ({next(numbers)})"
        titles[snapshot.address or f"events/{slug_of(title)}/"] = title
    return titles


def front_page(
    title: str, folders: dict[str, str], snapshots: Sequence[Snapshot], *, served: bool
) -> str:
    events = [
        SeasonEvent(each.standings, FORMATS[each.event["format"]].endless) for each in snapshots
    ]
    table = season(events)

    def label(name: str) -> str:
        labels = (each.names.label(name) for each in snapshots)
        return next((each for each in labels if each != name), name)

    labels: list[dict[str, str]] = [{} for _ in events]
    """For each event, what this page calls its bots."""
    for row in table.rows:
        for at, finish in row.finishes.items():
            labels[at][finish.standing.name] = label(row.name)
    return render(
        "season.html",
        root="",
        served=served,
        title=title.strip() or "Season",
        season=table,
        say=Wording(label, wording.MINUS),
        look_alikes=list(look_alikes(label(row.name) for row in table.rows)),
        finished=sum(each.standings.state == "finished" for each in events),
        running=any(each.standings.state == "running" for each in events),
        events=[
            {
                "folder": folder,
                "title": name,
                "counts": event.counts,
                "standings": event.standings,
                "names": snapshot.names,
                "say": Wording(called.__getitem__, wording.MINUS),
                "game": wording.game_title(snapshot.event["game"]),
                "format": snapshot.event["format"],
            }
            for (folder, name), snapshot, event, called in zip(
                folders.items(), snapshots, events, labels, strict=True
            )
        ],
    )
