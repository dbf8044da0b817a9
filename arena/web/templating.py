"""The templates' environment, which escapes every value."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from arena.exercises import exercises_of
from arena.reports import tables
from arena.text import counted, printable
from arena.web import replay, wording
from arena.web.names import slug_of
from referee.core.reasons import FORFEITS
from referee.games.interface import as_text

STATIC = Path(__file__).with_name("static")


def content_policy(*, served: bool) -> str:
    """Allows no inline code and no other host. A report needs `file:` in some browsers."""
    own = "'self'" if served else "'self' file:"
    return (
        f"default-src 'none'; script-src {own}; style-src {own}; img-src {own}; "
        f"connect-src 'self'; form-action {own}; base-uri 'none'"
    )


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.web"),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for each in (wording.points, wording.number, wording.duration, wording.clock, counted, as_text):
        environment.filters[each.__name__] = each
    environment.filters |= {
        "option_value": wording.option_value,
        "ordinal": wording.ordinal,
        "slug_of": slug_of,
    }
    environment.globals |= {
        "tables": tables,
        "move_columns": replay.columns,
        "exercises_of": exercises_of,
        "SCORES": wording.SCORES,
        "FORMATS": wording.FORMATS,
        "REASONS": wording.REASONS,
        "FORFEITS": FORFEITS,
        "content_policy": content_policy,
    }
    return environment


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
