"""The kit, and what the site says of the machine on which the bots run."""

import io
import platform
import threading
import time

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from arena.league import packages
from arena.league.kit.project import kit_zip
from arena.league.kit.terms import Terms
from arena.league.large_zips import too_large
from arena.league.settings import Settings
from arena.league.site.visit import Visit
from arena.league.toolchains import toolchains
from arena.service.visit import attachment
from arena.tools.starters import LANGUAGES

_LOOK_AGAIN = 600
"""Seconds after which the toolchains are asked for their versions again."""


class _Toolchains:
    """Asking takes a second or two, so all visitors share one answer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: dict[str, str] = {}
        self._due_at = 0.0

    def of(self, settings: Settings) -> dict[str, str]:
        with self._lock:
            if time.monotonic() >= self._due_at:
                self._found, self._due_at = toolchains(settings), time.monotonic() + _LOOK_AGAIN
            return self._found


_toolchains = _Toolchains()


def download(visit: Visit) -> Response:
    if (language := visit.text("language").lower() or "python") not in LANGUAGES:
        raise HTTPException(404, f"There are kits for {', '.join(LANGUAGES)}.")
    data = kit_zip(_terms(visit), language)
    return Response(data, media_type="application/zip", headers=attachment(f"{language}-bot.zip"))


def limits(visit: Visit) -> Response:
    settings = visit.settings
    installed = packages.present(settings.folder).asked
    return visit.page(
        "limits",
        terms=_terms(visit),
        awaited=[each for each in settings.league.python_packages if each not in installed],
        python=platform.python_version(),
        system=f"{platform.system()} on {platform.machine()}",
        toolchains=_toolchains.of(settings),
        ponders=settings.ladder.ponder,
    )


def explain_size(visit: Visit) -> Response:
    """static/upload.js sends only the end of a zip that is too large, which lists its files."""
    end = visit.file.file if visit.file else io.BytesIO()
    size = visit.number("kib") << 10
    return PlainTextResponse(too_large(end, size, visit.settings.league.max_upload_mb))


def _terms(visit: Visit) -> Terms:
    return Terms.of(visit.settings, visit.settings.league.url or str(visit.request.base_url))
