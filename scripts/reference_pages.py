"""Rewrites docs/commands.md and the tables of docs/settings.md from the program's own declarations."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from typer.core import TyperGroup

from weldwatch.cli import build_command
from weldwatch.config.settings import GROUPS
from weldwatch.config.sources import form_of
from weldwatch.config.template import as_toml, describe, has_default

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- scripts/reference_pages.py writes the rest of this page. -->"
SHARED_OPTIONS = {"--data", "--config"}


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def settings_table(model: type[BaseModel]) -> Iterator[str]:
    yield "| Setting | Default | Meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        default = f"`{as_toml(field.default)}`" if has_default(field) else ""
        example = f" Example: `{as_toml(field.examples[0])}`" if field.examples else ""
        yield row(f"`{name}`", default, describe(field) + example)


def settings_sections() -> Iterator[str]:
    for title, group in GROUPS.items():
        yield f"\n## {title}\n"
        yield from settings_table(group)
        for name, field in group.model_fields.items():
            table = form_of(field).table
            if table and all(each.description for each in table.model_fields.values()):
                yield f"\nEach entry of `{name}` takes:\n"
                yield from settings_table(table)


def command_sections(group: TyperGroup, prefix: str) -> Iterator[str]:
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from command_sections(command, f"{prefix} {name}")
            continue
        yield f"\n## `{prefix} {name}`\n\n{' '.join((command.help or '').split())}"
        own = [each for each in command.params if not SHARED_OPTIONS & set(each.opts)]
        if own:
            yield "\n| Takes | Meaning |\n|---|---|"
        for each in own:
            is_option = each.param_type_name == "option"
            words = [", ".join(each.opts), each.metavar] if is_option else [each.metavar or each.opts[0].upper()]
            yield row(f"`{' '.join(filter(None, words))}`", getattr(each, "help", None) or "")


def rewrite(page: Path, lines: Iterator[str]) -> None:
    introduction = page.read_text(encoding="utf-8").partition(MARK)[0]
    page.write_text("\n".join([introduction + MARK, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    rewrite(DOCS / "settings.md", settings_sections())
    rewrite(DOCS / "commands.md", command_sections(build_command(), "weldwatch"))
