"""The hand-over file of a line or a project: one ZIP file, written as a stream."""

import hashlib
import pickle
import tempfile
import zipfile
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import quote

from weldwatch.archive.files import safe_name
from weldwatch.archive.films import Archive
from weldwatch.assessment.verdict import JointVerdict
from weldwatch.config import Settings
from weldwatch.errors import InputError
from weldwatch.history import FilmRow, HistoryFilter, search_caveats
from weldwatch.history.export import export_chunks
from weldwatch.history.flat import Record
from weldwatch.history.joints import JointFilter, find_joint_keys, find_samples
from weldwatch.reports.joints.content import ExaminedJoint, examine
from weldwatch.reports.joints.examination import examination_of
from weldwatch.reports.joints.issuing import render
from weldwatch.reports.joints.templates import document_templates
from weldwatch.store.database import Database, batches
from weldwatch.store.examinations import IssuedReport, reports_naming
from weldwatch.store.joint_lists import count_films_without_joint
from weldwatch.welds.names import name_key, repair_of
from weldwatch.welds.weld import WeldKey, key_text

_JOINTS_AT_ONCE = 50
_CHUNK_BYTES = 2**20
_WELD_COLUMNS = ("welders", "welded_on", "diameter", "thickness_mm", "material", "process", "wps", "code", "lot")
_REGISTER = ("project", "line", "joint", *_WELD_COLUMNS, "rt_percent", "films", "repairs", "verdict", "owed", "report")
_ITEMS = ("concerns", "open_item")


@dataclass(frozen=True, kw_only=True)
class _Entry:
    """A joint's line in the index."""

    joint: ExaminedJoint
    films: list[tuple[FilmRow, str | None]]
    """Each with the address of its original, if that is here."""
    report: IssuedReport | None
    """The signed report that is true of it now."""
    address: str | None
    """Of that report, or else of a draft."""


class _Spool:
    """Records that wait on disk until they are needed, so that memory does not grow with them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0

    def add(self, value: Any) -> None:
        pickle.dump(value, self._file)
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self.count))


class _Sink:
    """Takes what ZipFile writes. It cannot seek, so ZipFile never goes back."""

    def __init__(self) -> None:
        self._held: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._held.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> Iterator[bytes]:
        if self._held:
            data, self._held = b"".join(self._held), []
            yield data


class Dossier:
    """Raises InputError at once if nothing matches. `open_items` counts them once `chunks` has run out."""

    def __init__(self, database: Database, settings: Settings, *, line: str | None, project: str | None) -> None:
        if not name_key(line) and not name_key(project):
            raise InputError("name a line, a project or both")
        self._database, self._settings = database, settings
        self._archive, self._templates = Archive(settings.archive_folder), document_templates(settings)
        self._films = HistoryFilter(lines=(line,) if line else (), projects=(project,) if project else ())
        with database.snapshot() as connection:
            self._keys = find_joint_keys(connection, JointFilter(line=line, project=project))
            if not self._keys:
                raise InputError(" ".join(search_caveats(connection, self._films)) or "no joint is on that line there")
        self.title = ", ".join(filter(None, (project and f"project {project}", line and f"line {line}")))
        self.file_name = f"{safe_name(' '.join(filter(None, (project, line))))}-dossier.zip"
        self.joints, self.open_items = len(self._keys), 0
        self._sink, self._made_at = _Sink(), datetime.now(UTC)
        self._zip = zipfile.ZipFile(self._sink, "w")  # type: ignore[call-overload]
        self._sums: dict[str, str] = {}
        self._taken: set[str] = set()

    def chunks(self) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as one, tempfile.TemporaryFile() as two, tempfile.TemporaryFile() as three:
            rows, register, self._items = _Spool(one), _Spool(two), _Spool(three)
            verdicts, lots = Counter[JointVerdict](), set[str | None]()
            row_of = self._templates.get_template("dossier_row.html")
            for keys in batches(self._keys, _JOINTS_AT_ONCE):
                for joint, reports in self._read(keys):
                    entry = yield from self._add_joint(joint, reports)
                    rows.add(row_of.render(entry=entry))
                    register.add(_register_row(entry))
                    verdicts[joint.history.verdict] += 1
                    lots.add(joint.history.weld.lot_key if joint.history.weld else None)
            with self._database.snapshot() as connection:
                samples = [
                    row for keys in batches(filter(None, lots)) for row in find_samples(connection, lot_keys=keys)
                ]
                nameless = count_films_without_joint(connection)
            for sample in (each for each in samples if each.owed):
                self._note(sample.title, f"{sample.welder or 'no welder'}: {sample.owed} more to be radiographed")
            self.open_items = self._items.count
            for name, columns, records in (("weld-register", _REGISTER, register), ("open-items", _ITEMS, self._items)):
                for ending in ("csv", "xlsx"):
                    yield from self._add(f"{name}.{ending}", export_chunks(ending, columns, records))
            page = self._templates.get_template("dossier.html").generate(
                title=self.title,
                now=self._made_at,
                verdicts=verdicts,
                rows=rows,
                items=self._items,
                samples=samples,
                nameless=nameless,
            )
            yield from self._add("index.html", ("".join(texts).encode() for texts in batches(page)))
        lines = (f"{sha256}  {name}\n".encode() for name, sha256 in list(self._sums.items()))
        yield from self._add("SHA256SUMS", map(b"".join, batches(lines)))
        self._zip.close()
        yield from self._sink.take()

    def _read(self, keys: list[WeldKey]) -> list[tuple[ExaminedJoint, list[tuple[IssuedReport, str]]]]:
        """One batch at a time, so that no transaction lasts while gigabytes are copied."""
        with self._database.snapshot() as connection:
            reports = reports_naming(connection, map(key_text, keys))
            return [(joint, reports[joint.key]) for joint in examine(connection, keys)]

    def _add_joint(
        self, joint: ExaminedJoint, reports: list[tuple[IssuedReport, str]]
    ) -> Generator[bytes, None, _Entry]:
        history, films = joint.history, []
        if history.owed:
            self._note(joint.label, history.owed)
        for film in joint.films:
            films.append((film.row, (yield from self._add_original(joint, film.row))))
        standing = address = None
        for report, stated in reports:
            is_true = not report.is_superseded and stated == joint.fingerprint
            if not (is_true or report.is_superseded):
                self._note(joint.label, f"{report.name} is out of date")
            for ending, sha256 in report.files.items():
                name = f"reports/{'superseded/' * report.is_superseded}{report.file_name(ending)}"
                if name not in self._sums and (content := self._archive.document(sha256)):
                    yield from self._add(name, [content])
                if name not in self._sums:
                    self._note(joint.label, f"{report.file_name(ending)} is missing from the archive, or damaged")
                elif is_true and not standing:
                    standing, address = report, name
        if joint.films and not standing:
            self._note(joint.label, "no signed report" + " that is up to date" * bool(reports))
            address = self._free_name(f"drafts/{safe_name(joint.label)}.html")
            yield from self._add(address, [render(self._templates, examination_of(joint)).encode()])
        return _Entry(joint=joint, films=films, report=standing, address=address and quote(address))

    def _add_original(self, joint: ExaminedJoint, film: FilmRow) -> Generator[bytes, None, str | None]:
        name = self._free_name(f"films/{safe_name(joint.label)}/{safe_name(PurePosixPath(film.relative_path).name)}")
        try:
            file = self._archive.original(film.sha256 or "-").open("rb")
        except FileNotFoundError:
            self._note(joint.label, f"the original of {film.relative_path} is not in the archive")
            return None
        with file:
            yield from self._add(name, iter(partial(file.read, _CHUNK_BYTES), b""), zipfile.ZIP_STORED)
        if self._sums[name] != film.sha256:
            self._note(joint.label, f"the archived original of {film.relative_path} is damaged")
            # So that checking the sums shows it too.
            self._sums[name] = film.sha256 or ""
        return quote(name)

    def _add(self, name: str, chunks: Iterable[bytes], packing: int = zipfile.ZIP_DEFLATED) -> Iterator[bytes]:
        entry = zipfile.ZipInfo(name, self._settings.calendar.local(self._made_at).timetuple()[:6])
        entry.compress_type, entry.external_attr = packing, 0o100644 << 16
        digest = hashlib.sha256()
        with self._zip.open(entry, "w", force_zip64=packing == zipfile.ZIP_STORED) as out:
            for chunk in chunks:
                digest.update(chunk)
                out.write(chunk)
                yield from self._sink.take()
        self._sums[name] = digest.hexdigest()

    def _free_name(self, wanted: str) -> str:
        """Windows takes names that differ only in case for one."""
        path, name, count = PurePosixPath(wanted), wanted, 1
        while name.casefold() in self._taken:
            count += 1
            name = str(path.with_stem(f"{path.stem} ({count})"))
        self._taken.add(name.casefold())
        return name

    def _note(self, concerns: str, item: str) -> None:
        self._items.add(dict(zip(_ITEMS, (concerns, item), strict=True)))


def _register_row(entry: _Entry) -> Record:
    history = entry.joint.history
    row = {name: getattr(history, name) for name in ("project", "line", "joint", "verdict", "owed")}
    row |= {name: history.weld and getattr(history.weld, name) for name in (*_WELD_COLUMNS, "rt_percent")}
    repairs = tuple(dict.fromkeys(filter(None, (repair_of(film.exposure) for film, _ in entry.films))))
    return row | {"films": len(entry.films), "repairs": repairs, "report": entry.report and entry.report.name}
