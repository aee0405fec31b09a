"""`weldwatch report`: any shift or range of days, as the records stand now."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def report(
    shift: Annotated[
        str | None, typer.Option(metavar="NAME", help="A shift: that of --date, or the latest one.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(metavar="DAY", help="A day or a month: yesterday, 2026-03-25, 2026-03.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="First day: 2026-03-01, 7d.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DAY", help="Last day. Default: today.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="An .html or .pdf file. Default: under reports/."),
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Write a PDF. Needs the pdf extra.")] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a report on a shift or on days, and print its path. Default: the shift that is running."""
    from weldwatch.config import load_settings
    from weldwatch.reports.publishing import Publisher
    from weldwatch.reports.rendering import require_pdf
    from weldwatch.reports.request import export_report, requested_subject
    from weldwatch.store.database import opened

    suffixes = (".pdf",) if pdf else (".html", ".htm", ".pdf")
    if output and (output.suffix.lower() not in suffixes or output.is_dir()):
        raise InputError(f"--output {output}: give a file whose name ends in {' or '.join(suffixes)}")
    pdf = output.suffix.lower() == ".pdf" if output else pdf
    settings = load_settings(config, data=data, report_pdf=pdf)
    now = datetime.now(UTC)
    subject = requested_subject(settings, now, shift=shift, day=date, since=since, until=until)
    if pdf:
        require_pdf()
    with opened(settings, create=False) as database:
        if output:
            export_report(database, settings, subject, now, output)
        else:
            publisher = Publisher(database, settings)
            publisher.renderer.check_templates()
            output = publisher.publish_next(subject, now).with_suffix(".pdf" if pdf else ".html")
    print(output.absolute())
