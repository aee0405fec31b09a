"""Places in a picture."""

from typing import NamedTuple

Point = tuple[int, int]
Polygon = tuple[Point, ...]


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + (self.width - 1) / 2, self.y + (self.height - 1) / 2
