import math
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from weldwatch.cli.listing import printable
from weldwatch.cli.options import ConfigAsCallerOption, become_owner_of
from weldwatch.errors import InputError

app = typer.Typer()

# A click is good to about two pixels, so this keeps the scale within 2%.
_LEAST_DISTANCE_PX = 100


@app.command()
def calibrate(
    first: Annotated[
        str, typer.Argument(metavar="X1,Y1", help="A point on a film, in pixels from its top left corner.")
    ],
    second: Annotated[str, typer.Argument(metavar="X2,Y2", help="Another, such as the next position marker.")],
    mm: Annotated[float, typer.Option("--mm", metavar="DISTANCE", help="The true distance between them.")],
    save: Annotated[bool, typer.Option("--save", help="Write the scale into the settings file.")] = False,
    config: ConfigAsCallerOption = None,
) -> None:
    """Work out the scale from two points on a film and the distance between them."""
    from weldwatch.config import load_settings

    pixels = math.dist(_point(first), _point(second))
    if pixels < _LEAST_DISTANCE_PX:
        raise InputError(f"the points are {pixels:.0f} px apart: choose two at least {_LEAST_DISTANCE_PX} px apart")
    scale = round(mm / pixels, 6)
    load_settings(config, calibrated_mm_per_px=scale)
    if save and not config:
        raise InputError("--save needs the settings file: add --config FILE, or use sudo for the installed one")
    print(f"calibrated_mm_per_px = {scale}")
    if save and config:
        try:
            _save(config, scale)
        except PermissionError as error:
            words = ["calibrate", first, second, "--mm", str(mm), "--save", "--config", str(config)]
            raise InputError(
                f"cannot write {config}: {error.strerror}. Run `sudo weldwatch {shlex.join(words)}`"
            ) from None
        print(f"Saved in {config}. If the daemon is running, restart it.", file=sys.stderr)
        _tell_of_earlier_films(config)


def _point(text: str) -> tuple[int, int]:
    try:
        x, y = map(int, text.split(","))
    except ValueError:
        raise InputError(f"{text!r} is not a point: give whole pixels as X,Y, such as 1200,3400") from None
    return x, y


def _tell_of_earlier_films(config: Path) -> None:
    from weldwatch.admin.reinspection import rescaling_advice
    from weldwatch.config import load_settings

    settings = load_settings(config)
    become_owner_of(settings.data)
    if advice := rescaling_advice(settings, config):
        print(f"weldwatch: {printable(advice)}", file=sys.stderr)


def _save(config: Path, scale: float) -> None:
    import tomlkit

    document = tomlkit.parse(config.read_text(encoding="utf-8-sig"))
    # It would go before the calibration.
    document.pop("mm_per_px", None)
    document["calibrated_mm_per_px"] = scale
    config.write_text(tomlkit.dumps(document), encoding="utf-8")
