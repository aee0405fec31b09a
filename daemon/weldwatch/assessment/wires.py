"""The names and diameters of an IQI's wires."""

from typing import Annotated

from pydantic import AfterValidator

_ISO_MM = (3.2, 2.5, 2, 1.6, 1.25, 1, 0.8, 0.63, 0.5, 0.4, 0.32, 0.25, 0.2, 0.16, 0.125, 0.1, 0.08, 0.063, 0.05)
_ASTM_MM = (
    *(0.08, 0.1, 0.13, 0.16, 0.2, 0.25, 0.33, 0.41, 0.51, 0.64, 0.81),
    *(1.02, 1.27, 1.6, 2.03, 2.54, 3.2, 4.06, 5.08, 6.35, 8.13),
)
ISO_WIRES = {f"W{number}": mm for number, mm in enumerate(_ISO_MM, 1)}
ASTM_WIRES = {str(number): mm for number, mm in reversed(list(enumerate(_ASTM_MM, 1)))}
"""Each wire's diameter in mm, the thickest first."""
WIRES = ISO_WIRES | ASTM_WIRES


def _known_wire(name: str) -> str:
    if name not in WIRES:
        raise ValueError(f'there is no wire {name!r}: write "W1" to "W19", or "1" to "21" for ASTM')
    return name


Wire = Annotated[str, AfterValidator(_known_wire)]
