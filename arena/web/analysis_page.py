"""An analysis as one HTML file that needs no other."""

from collections.abc import Sequence

from markupsafe import Markup

from arena.model.analysis import Analysis
from arena.reports import opinions as report
from arena.reports.swings import Judged
from arena.web.plot import Plot, Scale, Series
from arena.web.templating import STATIC, render
from referee.games.interface import SEATS


def page(title: str, analysis: Analysis, rows: Sequence[Judged]) -> str:
    styles = (STATIC.joinpath(name).read_text("utf-8") for name in ("site.css", "charts.css"))
    return render(
        "analysis.html",
        title=title,
        styles=Markup("".join(styles)),
        sided=bool(analysis.scale),
        plot=_plot(analysis, rows),
        marked=[row.opinion.number for row in rows if row.marked],
        lines=[
            *(line.text for line in report.summary(analysis, rows)),
            *report.warnings(analysis),
        ],
        table=report.table(analysis, rows, bars=False),
    )


def _plot(analysis: Analysis, rows: Sequence[Judged]) -> Plot | None:
    scored = [(row.opinion, row.height) for row in rows if row.height is not None]
    if not scored:
        return None
    across = Scale(rows[0].opinion.number, rows[-1].opinion.number, whole=True)
    if analysis.scale:
        lead = Series("line0", [(each.number, height) for each, height in scored])
        return Plot(across, Scale(-1, 1), [lead])
    series = [
        Series(f"seat{seat}", points, key=f"with {name} to move")
        for seat, name in enumerate(SEATS)
        if (points := [(each.number, height) for each, height in scored if each.seat == seat])
    ]
    return Plot(across, Scale(-1, 1), series)
