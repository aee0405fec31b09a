"""PDF copies of reports, through the `pdf` extra."""

from weldwatch.errors import SettingsError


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
