"""`weldwatch report`: any shift, range of days, joint or lot, as the records stand now."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

if TYPE_CHECKING:
    from weldwatch.config import Settings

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
    joint: Annotated[
        str | None, typer.Option(metavar="NAME", help="A joint's examination report: the signed one, or else a draft.")
    ] = None,
    lot: Annotated[str | None, typer.Option(metavar="NAME", help="The same for a lot.")] = None,
    line: Annotated[str | None, typer.Option(metavar="NAME", help="The joint's line.")] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="The joint's or the lot's project.")] = None,
    check: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Tell whether this is an issued report that still stands.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="An .html or .pdf file. Default: under reports/."),
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Write a PDF. Needs the pdf extra.")] = False,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a report on a shift, days, a joint or a lot, and print its path. Default: the running shift."""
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
    if sum(each is not None for each in (joint, lot, check, shift or date or since or until)) > 1:
        raise InputError("give one of --joint, --lot, --check and a period")
    if (line and joint is None) or (project and joint is None and lot is None):
        raise InputError("--line goes with --joint, and --project with --joint or --lot")
    if check:
        _check(settings, check)
        return
    if joint is not None or lot is not None:
        _examination(settings, joint, lot, line, project, output, "pdf" if pdf else "html")
        return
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


def _examination(
    settings: "Settings",
    joint: str | None,
    lot: str | None,
    line: str | None,
    project: str | None,
    output: Path | None,
    ending: str,
) -> None:
    from weldwatch.reports.joints.examination import joint_subject, lot_subject, read_examination
    from weldwatch.reports.joints.request import export_examination
    from weldwatch.store.database import opened

    with opened(settings, create=False) as database, database.snapshot() as connection:
        if joint is None:
            subject = lot_subject(connection, lot or "", project)
        else:
            subject = joint_subject(connection, joint, line, project)
        examination = read_examination(connection, subject)
    written = export_examination(settings, examination, output, ending)
    if not examination.standing_report:
        outdated = "".join(f"The records have changed since {each.name}. " for each in examination.issued[:1])
        print(f"{outdated}This is a draft. An interpreter signs it on its page.", file=sys.stderr)
    print(written.absolute())


def _check(settings: "Settings", file: Path) -> None:
    from weldwatch.archive.files import sha256_of
    from weldwatch.reports.joints.issuing import check_file
    from weldwatch.store.database import opened

    with opened(settings, create=False) as database, database.snapshot() as connection:
        stands, finding = check_file(connection, sha256_of(file))
    print(printable(finding))
    if not stands:
        raise typer.Exit(1)
