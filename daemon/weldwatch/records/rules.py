"""Puts the lab's naming patterns and acceptance tables in force. They are in the database, so all processes agree."""

from collections.abc import Collection
from functools import cache, lru_cache

from weldwatch.assessment.codes import Code, LabRules
from weldwatch.config import Settings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.errors import SettingsError
from weldwatch.records.table_files import load_codes
from weldwatch.store.assessments import hold_assessments, mark_all_stale
from weldwatch.store.database import Connection
from weldwatch.store.welds import add_rules, newest_rules

RULE_SETTINGS = frozenset({"name_patterns", "acceptance_code", "acceptance_tables", "shares", "relevant_pore_mm"})

Tables = tuple[Code, ...] | None
"""None leaves those in force."""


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
    return load_codes(settings.acceptance_tables) if "acceptance_tables" in given else None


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
        codes=tables or earlier.codes,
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


@lru_cache(maxsize=2)
def _parsed(definition: str) -> LabRules:
    return LabRules.model_validate_json(definition)


@cache
def _shipped() -> LabRules:
    return LabRules(codes=load_codes(), relevant_pore_mm=InspectionSettings().relevant_pore_mm)
