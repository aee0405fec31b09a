"""What a comparison of two models found, whatever they were tried on."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from weldwatch.domain import Box, Kind, ModelStamp
from weldwatch.errors import InputError
from weldwatch.models.manifest import Model


@dataclass(frozen=True)
class PairedCount:
    name: str
    current: int
    candidate: int
    total: int | None = None
    more_is_better: bool | None = True
    """None where the labels cannot tell."""

    @property
    def change(self) -> str:
        if self.candidate == self.current:
            return "same"
        more = self.candidate > self.current
        if self.more_is_better is None:
            return "more" if more else "fewer"
        return "better" if more == self.more_is_better else "worse"


@dataclass(frozen=True)
class Crack:
    film: str
    page: int | None = None
    box: Box | None = None
    """Both are None for a tile."""
    note: str | None = None


@dataclass(frozen=True)
class LeftOut:
    film: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    current: ModelStamp
    candidate: ModelStamp
    tried_on: str
    left_out: list[LeftOut]
    measures: list[PairedCount]
    cracks_lost: list[Crack]
    """The current model finds them, and the candidate does not."""
    cracks_renamed: list[Crack]
    """The current model calls them cracks, and the candidate another flaw."""
    cracks_gained: list[Crack]
    unjudged_crack_calls: list[Crack] = field(default_factory=list)
    """Made by one model only, where no label says who is right."""
    cautions: list[str]

    @property
    def loses_a_crack(self) -> bool:
        """Whether the candidate misses a crack or renames one, which then sends no crack alert."""
        return bool(self.cracks_lost or self.cracks_renamed)

    def as_json(self) -> dict[str, Any]:
        measures = [asdict(measure) | {"change": measure.change} for measure in self.measures]
        return asdict(self) | {"measures": measures, "loses_a_crack": self.loses_a_crack}


def films_seen(current: Model, candidate: Model) -> dict[str, str]:
    """Why each film that made either model is no test, by its name or SHA-256."""
    seen = [{*each.manifest.training.films, *each.manifest.training.validation_films} for each in (current, candidate)]
    return (
        dict.fromkeys(seen[0], "the current model was made with it")
        | dict.fromkeys(seen[1], "the candidate was made with it")
        | dict.fromkeys(seen[0] & seen[1], "both models were made with it")
    )


def reasons(left_out: list[LeftOut]) -> list[str]:
    counts = Counter(each.why for each in left_out)
    return [f"{count} {'film' if count == 1 else 'films'}: {why}" for why, count in counts.items()]


def nothing_to_try(left_out: list[LeftOut]) -> InputError:
    return InputError(f"no held-out film is left to compare on ({'; '.join(reasons(left_out))})")


def crack_caution(cracks: int) -> list[str]:
    """Warns of too few cracks. By the rule of three, no loss among n cracks still allows a loss of 3 in n."""
    if not cracks:
        return [f"There is no labelled {Kind.CRACK} here, so this says nothing about finding cracks."]
    if cracks < 60:
        return [f"Labelled cracks: only {cracks}. It takes about 60, none lost, to rule out losing one in twenty."]
    return []
