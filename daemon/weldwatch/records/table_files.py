"""Reads acceptance tables from their TOML files."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from weldwatch import assessment
from weldwatch.assessment.codes import Code, code_key, codes_by_key
from weldwatch.errors import SettingsError

SHIPPED_TABLES = Path(assessment.__file__).with_name("tables")


def load_codes(lab_folder: Path | None = None) -> tuple[Code, ...]:
    """The shipped tables, and the lab's, which replace those whose name they have as a name or an alias."""
    own = _read_folder(lab_folder) if lab_folder is not None else {}
    taken = codes_by_key(own.values())
    shipped = {key: code for key, code in _read_folder(SHIPPED_TABLES).items() if key in own or key not in taken}
    return tuple((shipped | own).values())


def _read_folder(folder: Path) -> dict[str, Code]:
    codes: dict[str, Code] = {}
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                code = _read_table(path)
                if codes.setdefault(code_key(code.name), code) is not code:
                    raise SettingsError(f"{path}: another table there is also called {code.name}: rename one")
    except OSError as error:
        raise SettingsError(f"setting acceptance_tables: {error.filename}: {error.strerror}") from None
    return codes


def _read_table(path: Path) -> Code:
    try:
        return Code.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(step + 1) if isinstance(step, int) else step for step in first["loc"])
        raise SettingsError(f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None
