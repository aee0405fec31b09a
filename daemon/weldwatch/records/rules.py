"""Reads the lab's naming patterns and acceptance tables, and puts them in force for all processes, in the database."""

import tomllib
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from weldwatch import assessment
from weldwatch.assessment.codes import Code, LabRules, code_key, codes_by_key
from weldwatch.assessment.wire_tables import WireTable
from weldwatch.config import Settings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.errors import SettingsError
from weldwatch.store.assessments import hold_assessments, mark_all_stale
from weldwatch.store.database import Connection
from weldwatch.store.welds import add_rules, newest_rules

RULE_SETTINGS = frozenset({"name_patterns", "acceptance_code", "acceptance_tables", "shares", "relevant_pore_mm"})
_WIRE_TABLE_PREFIX = "wires-"
_Table = TypeVar("_Table", bound=BaseModel)


class LabTables(NamedTuple):
    codes: tuple[Code, ...]
    wire_tables: tuple[WireTable, ...]


Tables = LabTables | None
"""None leaves those in force."""
SHIPPED_TABLES = Path(assessment.__file__).with_name("tables")


def given_settings(settings: Settings) -> frozenset[str]:
    """Which of the rules' settings were really given.

    A command that is run without the daemon's settings file must not undo its patterns and tables.
    """
    return RULE_SETTINGS & settings.model_fields_set


def rules_in_force(connection: Connection) -> LabRules:
    definition = newest_rules(connection)
    return _parsed(definition) if definition else _shipped()


def has_rules(connection: Connection) -> bool:
    return newest_rules(connection) is not None


def read_tables(settings: Settings, given: Collection[str] = RULE_SETTINGS) -> Tables:
    """Reads the tables' files. Never call it in a transaction, since their folder may be on a mount that hangs."""
    folder = settings.acceptance_tables
    return LabTables(load_codes(folder), load_wire_tables(folder)) if "acceptance_tables" in given else None


def rules_from(
    settings: Settings, tables: Tables, earlier: LabRules | None = None, given: Collection[str] = RULE_SETTINGS
) -> LabRules:
    """The earlier rules, changed by the tables and by the settings that are named in `given`."""
    earlier = earlier or _shipped()
    # A share that is no longer watched keeps its patterns, since its films stay on record.
    share_patterns = dict(earlier.share_patterns)
    for share in settings.watched if "shares" in given else ():
        share_patterns.pop(share.source, None)
        if share.name_patterns:
            share_patterns[share.source] = share.name_patterns
    rules = LabRules(
        patterns=settings.name_patterns if "name_patterns" in given else earlier.patterns,
        share_patterns=dict(sorted(share_patterns.items())),
        default_code=settings.acceptance_code if "acceptance_code" in given else earlier.default_code,
        relevant_pore_mm=(settings if "relevant_pore_mm" in given else earlier).relevant_pore_mm,
        codes=(tables or earlier).codes,
        # Rules that version 0.1.0 stored have none.
        wire_tables=(tables or earlier).wire_tables or _shipped().wire_tables,
    )
    if rules.default_code and not rules.code_called(rules.default_code):
        raise SettingsError(
            f"setting acceptance_code: there is no table for {rules.default_code!r}: "
            f"choose from {', '.join(code.name for code in rules.codes)}"
        )
    return rules


def adopt_rules(connection: Connection, settings: Settings, tables: Tables, given: Collection[str]) -> None:
    """Puts the settings' rules in force. If that changes anything, every film is assessed again."""
    hold_assessments(connection)
    earlier = rules_in_force(connection)
    definition = rules_from(settings, tables, earlier, given).definition
    if definition != earlier.definition or not has_rules(connection):
        add_rules(connection, definition)
        mark_all_stale(connection)


def load_codes(lab_folder: Path | None = None) -> tuple[Code, ...]:
    """The shipped tables, and the lab's, which replace those whose name they have as a name or an alias."""
    own = _read_folder(lab_folder) if lab_folder is not None else {}
    taken = codes_by_key(own.values())
    shipped = {key: code for key, code in _read_folder(SHIPPED_TABLES).items() if key in own or key not in taken}
    return tuple((shipped | own).values())


def load_wire_tables(lab_folder: Path | None = None) -> tuple[WireTable, ...]:
    """The lab's wire tables, and the shipped ones for the other standards."""
    tables: dict[str, WireTable] = {}
    for folder in filter(None, (lab_folder, SHIPPED_TABLES)):
        for path, table in _tables_in(folder, WireTable).items():
            if tables.setdefault(table.standard, table) is not table and folder is lab_folder:
                raise SettingsError(f"{path}: another table there is also for {table.standard}: remove one")
    return tuple(tables.values())


def _read_folder(folder: Path) -> dict[str, Code]:
    codes: dict[str, Code] = {}
    for path, code in _tables_in(folder, Code).items():
        if codes.setdefault(code_key(code.name), code) is not code:
            raise SettingsError(f"{path}: another table there is also called {code.name}: rename one")
    return codes


def _tables_in(folder: Path, kind: type[_Table]) -> dict[Path, _Table]:
    try:
        return {
            path: _read_table(path, kind)
            for path in sorted(folder.iterdir())
            if path.suffix.lower() == ".toml" and not path.name.startswith(".")
            if path.name.lower().startswith(_WIRE_TABLE_PREFIX) == (kind is WireTable)
        }
    except OSError as error:
        raise SettingsError(f"setting acceptance_tables: {error.filename}: {error.strerror}") from None


def _read_table(path: Path, kind: type[_Table]) -> _Table:
    try:
        return kind.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(step + 1) if isinstance(step, int) else step for step in first["loc"])
        raise SettingsError(f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None


@lru_cache(maxsize=2)
def _parsed(definition: str) -> LabRules:
    return LabRules.model_validate_json(definition)


@cache
def _shipped() -> LabRules:
    return LabRules(
        codes=load_codes(), wire_tables=load_wire_tables(), relevant_pore_mm=InspectionSettings().relevant_pore_mm
    )
