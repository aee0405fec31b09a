"""Turns reports, and the list of them, into self-contained HTML, and that into PDF."""

import mimetypes
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath

import jinja2
from markupsafe import Markup

from weldwatch import __version__
from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.errors import SettingsError
from weldwatch.records.simulated import is_simulated
from weldwatch.reports import charts, wording
from weldwatch.reports.compiled import COMPILED_TEMPLATES
from weldwatch.reports.content import Report
from weldwatch.reports.pictures import Gallery, choose_pictures, data_address
from weldwatch.reports.subject import Subject
from weldwatch.resources import resource_folder
from weldwatch.store.reports import ReportRow

# Mail makes an attachment 37% larger, and many servers stop at 10 MB.
_MAX_BYTES = 7_000_000
_MARKUP_PER_PICTURE = 300
# A notice brings its own style, since it goes into reports of any age and any site's layout.
_NOTICE = Markup(
    '<p id="overtaken" role="alert" style="position: sticky; top: 0; margin: 0; padding: .7rem 1rem; '
    'background: #ffe08a; color: #16202b; text-align: center"><b>{}</b> <a href="{}">{}</a></p>'
)
_NOTICES_PLACE = re.compile(rb'(<body[^>]*>)(?:<p id="overtaken".*?</p>)?')


class Renderer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.environment = _environment(settings)

    def check_templates(self) -> None:
        for path in (resource_folder("templates") / "reports").iterdir():
            try:
                self.environment.get_template(path.name)
            except (jinja2.TemplateError, UnicodeError) as error:
                raise _template_error(path.name, error) from error

    def report(
        self, report: Report, previous: ReportRow | None = None, notice: str | None = None, *, saved: bool = True
    ) -> str:
        """Renders a report. `previous` is the revision that this one replaces."""
        values = {"report": report, "previous": previous, "notice": notice, "saved": saved}
        text = self._render("report.html", gallery=Gallery(), **values)
        pictures = sum(len(card.flaws) + 1 for card in report.cards)
        budget = _MAX_BYTES - len(text.encode()) - pictures * _MARKUP_PER_PICTURE
        gallery = choose_pictures(report.cards, Archive(self.settings.archive_folder), budget)
        return self._render("report.html", gallery=gallery, **values) if pictures else text

    def index(self, reports: Sequence[ReportRow], now: datetime) -> str:
        return self._render("index.html", reports=reports, now=now, subject_of=Subject.of)

    def _render(self, name: str, **values: object) -> str:
        try:
            return self.environment.get_template(name).render(**values)
        except Exception as error:
            if self.settings.report_templates is None:
                raise
            raise _template_error(name, error) from error


def superseded_by(revision: ReportRow) -> Markup:
    name = PurePosixPath(revision.path).name
    return _NOTICE.format("This report has been superseded.", name, f"Open revision {revision.revision}")


def changed_since(address: str) -> Markup:
    return _NOTICE.format("Things have changed since this was written.", address, "See it as it stands now")


def with_notice(page: bytes, notice: Markup) -> bytes:
    """Puts a notice at the top of a report, in place of any that it has."""
    marked, count = _NOTICES_PLACE.subn(lambda found: found[1] + notice.encode(), page, count=1)
    return marked if count else page + notice.encode()


def links_to_viewer(settings: Settings) -> bool:
    """Whether the pages have an address that can be written down."""
    return bool(settings.web_url or (settings.web_port and settings.web_host not in ("0.0.0.0", "::")))


def require_pdf() -> None:
    try:
        import weasyprint  # noqa: F401
    except ImportError:
        raise SettingsError("PDF needs the pdf extra: pip install 'weldwatch[pdf]'") from None
    except OSError:
        raise SettingsError("PDF needs the Pango library: install libpango-1.0-0 and libpangoft2-1.0-0") from None


def to_pdf(html: str) -> bytes:
    require_pdf()
    from weasyprint import HTML, URLFetcher

    # An SVG logo or a site's template could otherwise pull in local files or call the network.
    pdf: bytes = HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).write_pdf()
    return pdf


def _environment(settings: Settings) -> jinja2.Environment:
    shipped = jinja2.FileSystemLoader(resource_folder("templates") / "reports")
    site = [settings.report_templates] if settings.report_templates else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.FileSystemLoader(site, "utf-8-sig"), shipped, jinja2.PrefixLoader({"shipped": shipped})]
        ),
        bytecode_cache=COMPILED_TEMPLATES,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.one_line(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    calendar, logo = settings.calendar, settings.report_logo

    def clock(moment: datetime, *, year: bool = False) -> str:
        local = calendar.local(moment)
        return f"{local.day} {local:%b %Y, %H:%M}" if year else f"{local.day} {local:%b %H:%M}"

    environment.filters |= {
        "belt_span": wording.belt_span,
        "cause": wording.cause_of,
        "clock": clock,
        "counted": wording.counted,
        "day_name": wording.day_name,
        "duration": wording.duration,
        "extent": wording.length,
        "film_name": wording.film_name,
        "number": "{:,}".format,
        "weld_name": wording.weld_name,
    }
    environment.globals |= {
        "calendar": calendar,
        "site_name": settings.site_name,
        "alert_gap": settings.alert_gap,
        "logo": logo and data_address(logo.read_bytes(), mimetypes.guess_type(logo.name)[0] or ""),
        "simulated": is_simulated(settings),
        "version": __version__,
        "viewer_url": settings.viewer_url if links_to_viewer(settings) else None,
        "pages_url": settings.base_url if links_to_viewer(settings) else None,
        "limits": {
            "joint": settings.repair_limit_percent,
            "welder_joint": settings.welder_repair_limit_percent,
            "welder_length": settings.welder_length_limit_percent,
        },
        "pareto_chart": charts.pareto_chart,
        "trend_chart": charts.trend_chart,
    }
    return environment


def _template_error(name: str, error: Exception) -> SettingsError:
    if isinstance(error, jinja2.TemplateSyntaxError):
        name = f"{error.name}, line {error.lineno}"
    return SettingsError(f"setting report_templates: {name}: {wording.one_line(str(error))}. Correct the file")
