import json
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.options import (
    DataOption,
    JsonOption,
    ModelOption,
    NamedConfigOption,
    ScaleOption,
    settings_with_model,
)
from weldwatch.domain import Polarity, ScaleSource

app = typer.Typer()


@app.command()
def inspect(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False, help="Films to inspect.")],
    as_json: JsonOption = False,
    mm_per_px: ScaleOption = None,
    film_width_mm: Annotated[float | None, typer.Option(metavar="X", help="The film's width, for a scale.")] = None,
    polarity: Annotated[Polarity | None, typer.Option(help="How the weld looks. Default: auto.")] = None,
    overlay: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a marked picture of each film.")] = None,
    model: ModelOption = None,
    data: DataOption = None,
    config: NamedConfigOption = None,
) -> None:
    """Inspect films and print what is found, with no database."""
    settings = settings_with_model(
        config, data=data, mm_per_px=mm_per_px, film_width_mm=film_width_mm, polarity=polarity, model=model
    )
    if overlay:
        overlay.mkdir(parents=True, exist_ok=True)

    from dataclasses import replace

    from weldwatch.cli.progress import second_interrupt_kills
    from weldwatch.cli.results import result_record, result_text
    from weldwatch.inspection.hints import film_hints
    from weldwatch.inspection.inspector import Inspector

    hints = film_hints(settings, ScaleSource.OPTION if mm_per_px else ScaleSource.SETTINGS)
    if film_width_mm and not mm_per_px:
        hints = replace(hints, scale=None)
    inspector = Inspector(settings)
    names: set[str] = set()
    with second_interrupt_kills():
        for path, inspection, pictures in inspector.inspect_each(files, hints):
            if overlay:
                for page, jpeg in pictures.overlays.items():
                    name = _unused(path.stem + f"-page{page}" * (len(inspection.pages) > 1), names)
                    (overlay / f"{name}-overlay.jpg").write_bytes(jpeg)
            print(json.dumps(result_record(path, inspection)) if as_json else result_text(path, inspection), flush=True)


def _unused(stem: str, taken: set[str]) -> str:
    """Films from different folders can share a name."""
    name = next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)
    taken.add(name)
    return name
