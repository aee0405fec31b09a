"""`python scripts/reference_pages.py` mends a failure here."""

import re
import tomllib
from pathlib import Path

import pytest
from typer.core import TyperGroup

from weldwatch.cli import build_command
from weldwatch.config import Settings, load_settings
from weldwatch.imaging.decode import FILM_SUFFIXES
from weldwatch.imaging.formats import page

DOCS = Path(__file__).parents[2] / "docs"


def commands(group, prefix="weldwatch"):
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def test_every_setting_is_documented():
    documented = re.findall(r"^\| `(\w+)` \|[^|]*\| \w", (DOCS / "settings.md").read_text(), re.MULTILINE)
    assert set(Settings.model_fields) - set(documented) == set()


def test_every_command_and_option_is_documented():
    parts = re.split(r"^## `(.*)`$", (DOCS / "commands.md").read_text(), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    offered = dict(commands(build_command()))
    assert set(sections) == set(offered)
    for name, command in offered.items():
        options = {option for each in command.params for option in each.opts if option.startswith("--")}
        assert command.help, name
        assert options - set(re.findall(r"--[\w-]+", parts[0] + sections[name])) == set(), name


def test_the_stated_formats_and_limits_are_the_real_ones():
    text = (DOCS / "films.md").read_text()
    assert set(re.findall(r"`(\.\w+)`", text)) == FILM_SUFFIXES
    assert f"| {page.MAX_MEGAPIXELS} megapixels" in text
    assert f"| {page.MAX_PAGES}, and {page.MAX_FILE_MEGAPIXELS:,} megapixels" in text
    assert f"| {page.MAX_FILE_BYTES // 2**30} GiB" in text


@pytest.mark.parametrize("name", ["settings", "deployment", "operations", "reports", "welds"])
def test_the_examples_of_settings_load(name, tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / f"{name}.md").read_text(), re.DOTALL)
    assert examples
    for example in examples:
        (tmp_path / "lab.toml").write_text(example)
        assert load_settings(tmp_path / "lab.toml").model_fields_set >= set(tomllib.loads(example))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for source in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
            target = source.parent / path if path else source
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{source.name}: {path}#{anchor}")
    assert broken == []
