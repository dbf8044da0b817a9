"""The page that lists tests, for a queue, a folder of results or a report."""

import math
import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from arena.reports.wording import Wording
from arena.standings.listed import ACTIVE, ListedTest, matching
from arena.web.templating import render
from arena.web.wording import MINUS

_PAGE_SIZE = 25
STATUSES = (
    *("running", "waiting", "stopped", "finished", "broken"),
    *("pass", "fail", "inconclusive", "same", "different", "slower"),
)


def list_page(title: str, tests: Sequence[ListedTest], query: Mapping[str, str] | None) -> str:
    frame = {
        "root": "",
        "served": query is not None,
        "title": title.strip() or "Tests",
        "links": (),
    }
    return render("tests.html", **frame, **list_values(tests, query))


def list_values(tests: Sequence[ListedTest], query: Mapping[str, str] | None) -> dict[str, object]:
    """What templates/tests.html shows of tests that are in order. A report has no `query`."""
    chosen = {key: text[:200] for key in ("q", "status") if (text := (query or {}).get(key, ""))}
    found = matching(tests, chosen.get("q", ""), chosen.get("status", ""))
    size = max(1, len(found)) if query is None else _PAGE_SIZE
    pages, asked = max(1, math.ceil(len(found) / size)), (query or {}).get("page", "")
    number = min(max(1, int(asked)), pages) if re.fullmatch("[0-9]{1,9}", asked) else 1
    return {
        "tests": found[(number - 1) * size : number * size],
        "total": len(tests),
        "found": len(found),
        "active": next((n for n, each in enumerate(tests) if each.state not in ACTIVE), len(tests)),
        "chosen": chosen,
        "say": Wording(str, MINUS),
        "statuses": STATUSES,
        "page": number,
        "pages": pages,
        "link": lambda page: "?" + urlencode({**chosen, "page": page}),
    }
