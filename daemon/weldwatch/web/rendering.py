"""Templates to pages."""

import re
from datetime import datetime
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from weldwatch import __version__
from weldwatch.config import Settings
from weldwatch.domain import NAMES_TO_GIVE, Disposition, Kind
from weldwatch.records.simulated import is_simulated
from weldwatch.records.users import csrf_token
from weldwatch.reports.compiled import COMPILED_TEMPLATES
from weldwatch.reports.wording import belt_span, cause_of
from weldwatch.resources import resource_folder
from weldwatch.web.static_files import STATIC


def make_templates(settings: Settings) -> Environment:
    calendar = settings.calendar

    def when(moment: datetime | None) -> str:
        return f"{calendar.local(moment):%Y-%m-%d %H:%M}" if moment else "never"

    templates = Environment(
        loader=FileSystemLoader(resource_folder("templates") / "web"),
        bytecode_cache=COMPILED_TEMPLATES,
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(when=when, share=_share, thousands="{:,}".format, sentence=_sentence)
    templates.filters.update(belt_span=belt_span, cause=cause_of, with_code=_with_code)
    templates.globals.update(
        link=link,
        static=STATIC,
        Kind=Kind,
        NAMES_TO_GIVE=NAMES_TO_GIVE,
        Disposition=Disposition,
        site_name=settings.site_name,
        simulated=is_simulated(settings),
        version=__version__,
    )
    return templates


def render(request: Request, template: str, **values: object) -> HTMLResponse:
    session = getattr(request.state, "session", None)
    shared = {
        "request": request,
        "user": getattr(request.state, "user", None),
        "csrf_token": csrf_token(session) if session else "",
    }
    return HTMLResponse(request.app.state.site.templates.get_template(template).render(shared | values))


def link(path: str, /, **query: object) -> str:
    """An address with its query. Leaves out what is empty. A list repeats its name."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{given}" if given else path


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "\N{EN DASH}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _with_code(text: str) -> Markup:
    """Sets what a message has between backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))
