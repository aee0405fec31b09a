"""The naming patterns and acceptance tables in force. They are in the database, so all processes agree."""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, insert, select, update

from weldwatch.acceptance.codes import Code, code_key, codes_by_key, load_codes
from weldwatch.config import Settings
from weldwatch.config.inspection import InspectionSettings
from weldwatch.errors import SettingsError
from weldwatch.store.tables.welds import assessments, practices
from weldwatch.store.welds.locks import hold_assessments

PRACTICE_SETTINGS = frozenset({"name_patterns", "acceptance_code", "acceptance_tables", "shares", "relevant_pore_mm"})

Tables = tuple[Code, ...] | None
"""None leaves those in force."""


class Practice(BaseModel):
    model_config = ConfigDict(frozen=True)

    patterns: tuple[str, ...] = ()
    share_patterns: dict[str, tuple[str, ...]] = {}
    default_code: str | None = None
    relevant_pore_mm: float = InspectionSettings().relevant_pore_mm
    codes: tuple[Code, ...]

    def patterns_for(self, source: str) -> tuple[str, ...]:
        return self.share_patterns.get(source, self.patterns)

    def code_called(self, name: str) -> Code | None:
        return self._by_key.get(code_key(name))

    @property
    def definition(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)

    @cached_property
    def _by_key(self) -> dict[str, Code]:
        return codes_by_key(self.codes)


def given_settings(settings: Settings) -> frozenset[str]:
    """A command that is run without the daemon's settings file must not undo its patterns and tables."""
    return PRACTICE_SETTINGS & settings.model_fields_set


def practice_in_force(connection: Connection) -> Practice:
    definition = _newest_definition(connection)
    return _parsed(definition) if definition else _shipped()


def has_practice(connection: Connection) -> bool:
    return _newest_definition(connection) is not None


def read_tables(settings: Settings, given: Collection[str] = PRACTICE_SETTINGS) -> Tables:
    """Never inside a transaction, since their folder may be on a mount that hangs."""
    return load_codes(settings.acceptance_tables) if "acceptance_tables" in given else None


def practice_from(
    settings: Settings, tables: Tables, earlier: Practice | None = None, given: Collection[str] = PRACTICE_SETTINGS
) -> Practice:
    """The earlier practice, changed by the tables and by the settings that are named in `given`."""
    earlier = earlier or _shipped()
    # A share that is no longer watched keeps its patterns, since its films stay on record.
    share_patterns = dict(earlier.share_patterns)
    for share in settings.watched if "shares" in given else ():
        share_patterns.pop(share.source, None)
        if share.name_patterns:
            share_patterns[share.source] = share.name_patterns
    practice = Practice(
        patterns=settings.name_patterns if "name_patterns" in given else earlier.patterns,
        share_patterns=dict(sorted(share_patterns.items())),
        default_code=settings.acceptance_code if "acceptance_code" in given else earlier.default_code,
        relevant_pore_mm=(settings if "relevant_pore_mm" in given else earlier).relevant_pore_mm,
        codes=tables or earlier.codes,
    )
    if practice.default_code and not practice.code_called(practice.default_code):
        raise SettingsError(
            f"setting acceptance_code: there is no table for {practice.default_code!r}: "
            f"choose from {', '.join(code.name for code in practice.codes)}"
        )
    return practice


def adopt_practice(connection: Connection, settings: Settings, tables: Tables, given: Collection[str]) -> None:
    """If that changes anything, every film waits for a refresh."""
    hold_assessments(connection)
    earlier = practice_in_force(connection)
    definition = practice_from(settings, tables, earlier, given).definition
    if definition != earlier.definition or not has_practice(connection):
        connection.execute(insert(practices).values(adopted_at=datetime.now(UTC), definition=definition))
        connection.execute(update(assessments).values(stale=True))


def _newest_definition(connection: Connection) -> str | None:
    definition: str | None = connection.scalar(select(practices.c.definition).order_by(practices.c.id.desc()).limit(1))
    return definition


@lru_cache(maxsize=2)
def _parsed(definition: str) -> Practice:
    return Practice.model_validate_json(definition)


@cache
def _shipped() -> Practice:
    return Practice(codes=load_codes())
