"""Takes the value out of a DICONDE sample, whose other bits may hold an overlay or anything else."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS_COMPARED = 256
_JUMPS_OF_NOISE = 0.1


def stored_values(samples: NDArray[Any], bits: int, *, signed: bool) -> NDArray[Any]:
    """Some writers misstate depth or sign. Obeying them would wrap the grey scale round, which shows as jumps."""
    if samples.dtype.kind == "f":
        return samples
    samples = samples.astype(samples.dtype.newbyteorder("="), copy=False)
    declared = samples.view(f"{'i' if signed else 'u'}{samples.itemsize}")
    spare_bits = max(8 * samples.itemsize - bits, 0)
    if spare_bits and not -(2 ** (bits - 1)) * signed <= declared.min() <= declared.max() < 2 ** (bits - signed):
        declared = (declared << spare_bits) >> spare_bits
    elif declared.dtype == samples.dtype:
        return samples
    as_declared, as_stored = (_share_of_jumps(reading, 2 ** (bits - 1)) for reading in (declared, samples))
    return declared if as_declared <= min(as_stored, _JUMPS_OF_NOISE) else samples


def _share_of_jumps(samples: NDArray[Any], height: int) -> float:
    """Between neighbours, across and down."""
    rows = np.arange(0, len(samples), max(len(samples) // _ROWS_COMPARED, 1))
    here = samples[rows].astype(np.int64)
    steps = here - np.roll(here, 1, axis=1), here - samples[rows - 1].astype(np.int64)
    return float(np.mean(np.abs(steps) > height))
