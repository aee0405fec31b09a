"""Writes an examination report for the terminal, where nobody is signed in."""

from pathlib import Path

from weldwatch.archive.files import safe_name, write_whole
from weldwatch.archive.films import Archive
from weldwatch.config import Settings
from weldwatch.reports.joints.examination import Examination
from weldwatch.reports.joints.issuing import issued_file, render
from weldwatch.reports.joints.templates import document_templates
from weldwatch.reports.rendering import to_pdf


def export_examination(settings: Settings, examination: Examination, output: Path | None, ending: str) -> Path:
    """Copies the signed report if it still stands, and otherwise writes a draft."""
    if report := examination.standing_report:
        name, content = report.file_name(ending), issued_file(Archive(settings.archive_folder), report, ending)
    else:
        html = render(document_templates(settings), examination)
        name, content = (
            f"{safe_name(examination.title)} draft.{ending}",
            to_pdf(html) if ending == "pdf" else html.encode(),
        )
    output = output or settings.reports_folder / "examinations" / name.replace(" ", "-")
    write_whole(output, content)
    return output
