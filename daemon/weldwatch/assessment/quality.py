"""Whether the radiograph itself is acceptable, whatever it shows of the weld."""

import math
from dataclasses import dataclass

from weldwatch.assessment.technique import Technique


@dataclass(frozen=True, kw_only=True, slots=True)
class Quality:
    """What a film must show to count. None means that neither the machine nor a person has said."""

    identification: bool | None = None
    position_marks: bool | None = None
    sensitivity: bool | None = None
    """The required wire is seen."""
    wire: str | None = None
    """The thinnest that is seen, such as W11, or "none"."""
    required_wire: str | None = None
    density: float | None = None
    """As a person measured it on the film. No picture gives it."""

    def missing(self, technique: Technique | None) -> list[str]:
        """What stands in the way of an acceptance, in words. The job's technique says if density does."""
        return [what for what, is_shown in self._shown(technique).items() if not is_shown]

    def denied(self, technique: Technique | None) -> list[str]:
        """Of that, what is known to be lacking."""
        return [what for what, is_shown in self._shown(technique).items() if is_shown is False]

    def _shown(self, technique: Technique | None) -> dict[str, bool | None]:
        shown = {
            "its identification": self.identification,
            "its position marks": self.position_marks,
            f"the wire {self.required_wire}" if self.required_wire else "the required wire": self.sensitivity,
        }
        if technique and technique.asks_for_density:
            least, most = technique.density_min or 0, technique.density_max or math.inf
            asked = "a density" + f" from {least:g}" * (least > 0) + f" up to {most:g}" * (most < math.inf)
            shown[asked] = None if self.density is None else least <= self.density <= most
        return shown

    @property
    def summary(self) -> str:
        marks = {"identification": self.identification, "position marks": self.position_marks}
        marks["required wire"] = self.sensitivity
        told = [what if is_shown else f"no {what}" for what, is_shown in marks.items() if is_shown is not None]
        told += [f"thinnest wire {self.wire}"] if self.wire else []
        told += [f"density {self.density:g}"] if self.density else []
        return ", ".join(told)
