"""The study of Carvalho et al.: which shape features go with which class, and how few of them a network needs."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from weldwatch.domain import SHAPE_FEATURES, Kind
from weldwatch.errors import InputError
from weldwatch.imaging.arrays import Floats, Mask
from weldwatch.inspection.shape import feature_rows, network_inputs
from weldwatch.training.backpropagation import fit_perceptron
from weldwatch.training.shape_samples import CLASSES, SYMBOLS, NamedBy, Sample, Samples
from weldwatch.training.stages import Report

# Each subset of features, with the accuracy that the paper gives for it on its training set.
SUBSETS = {
    ("AB", "Ang"): 0.875,
    ("AB", "Ang", "R"): 0.9333,
    ("AB", "Ang", "R", "R/r"): 0.975,
    ("AB", "Ang", "R", "R/r", "As"): 0.975,
    ("As", "AB", "Ang", "R"): 0.9916,
    tuple(SYMBOLS.values()): 1.0,
}
FOLDS = 5
_SIGMAS = 3
# The paper's network has no penalty on its weights. This one only keeps them finite.
_RIDGE = 0.01
_NAMES = {
    NamedBy.INSPECTOR: "by an inspector",
    NamedBy.MACHINE: "only by the machine",
    NamedBy.FILE: "by whoever made the file",
    NamedBy.SIMULATOR: "by the simulator",
}


@dataclass(frozen=True, kw_only=True)
class SubsetScore:
    features: tuple[str, ...]
    training: float
    cross_validated: float
    paper: float


class ShapeStudy:
    def __init__(self, samples: Samples, report: Report, *, per_class: int) -> None:
        """Runs the study. The correlations use every sample, and the network at most `per_class` of a class."""
        self.left_out = samples.left_out.copy()
        by_kind = self._usable(samples.kept)
        kept = [sample for members in by_kind.values() for sample in members]
        self.counts = {kind: len(members) for kind, members in by_kind.items()}
        self.named_by = Counter(sample.named_by for sample in kept)
        self.threshold = 2 / len(kept) ** 0.5
        self.class_thresholds = {kind: 2 / count**0.5 for kind, count in self.counts.items()}
        self.symbols = [*SYMBOLS.values(), *map(CLASSES.__getitem__, by_kind)]
        memberships = [[sample.kind is kind for kind in by_kind] for sample in kept]
        scores = _standardised(np.column_stack([feature_rows([sample.shape for sample in kept]), memberships]))
        self.correlation: Floats = scores.T @ scores / len(scores)

        rng = np.random.default_rng(0)
        drawn = [members[i] for members in by_kind.values() for i in rng.permutation(len(members))[:per_class]]
        self.drawn = Counter(sample.kind for sample in drawn)
        self.by_film = len({sample.film for sample in drawn}) >= FOLDS
        self.trials = _trials(drawn, _folds(drawn, by_film=self.by_film), report)

    @property
    def guessing(self) -> float:
        """The accuracy of always naming the commonest class."""
        return max(self.drawn.values()) / self.drawn.total()

    @property
    def summary(self) -> list[str]:
        lines = [
            f"{self.named_by.total():,} indications: {_tally({k.label: n for k, n in self.counts.items()})}.",
            f"Named: {', '.join(f'{count:,} {_NAMES[by]}' for by, count in self.named_by.most_common())}.",
        ]
        return lines + [f"Left out: {_tally(self.left_out)}."] * bool(self.left_out)

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if NamedBy.SIMULATOR in self.named_by:
            warnings.append("These flaws are simulated.")
        if count := self.named_by[NamedBy.MACHINE]:
            share = "All names" if count == self.named_by.total() else f"{count:,} of the names"
            warnings.append(
                f"{share} are only the machine's: there, accuracy is agreement with it, not with the truth."
            )
        if absent := [kind.label for kind in CLASSES if kind not in self.counts]:
            warnings.append(f"With no {' and no '.join(absent)}, the task is easier than the paper's.")
        if not self.by_film:
            warnings.append(f"With under {FOLDS} films, the folds share films, which flatters the network.")
        return warnings

    @property
    def correlation_note(self) -> str:
        by_class = ", ".join(f"{CLASSES[kind]} {value:.2f}" for kind, value in self.class_thresholds.items())
        return f"* marks what is beyond 2/sqrt(N) = {self.threshold:.2f}. With each class's own N that is {by_class}."

    @property
    def trials_note(self) -> str:
        return (
            f"On {self.drawn.total():,} indications, at most {max(self.drawn.values())} a class, in {FOLDS} folds"
            f"{' by film' * self.by_film}. Always naming the commonest class scores {self.guessing:.1%}."
        )

    @property
    def meanings(self) -> dict[str, str]:
        return dict(zip(self.symbols, [*SHAPE_FEATURES, *self.counts], strict=True))

    def as_json(self) -> dict[str, Any]:
        return {
            "indications": self.counts,
            "named_by": self.named_by,
            "left_out": self.left_out,
            "warnings": self.warnings,
            "symbols": self.meanings,
            "correlation": {
                symbol: dict(zip(self.symbols, row, strict=True))
                for symbol, row in zip(self.symbols, self.correlation.round(4).tolist(), strict=True)
            },
            "threshold": self.threshold,
            "class_thresholds": self.class_thresholds,
            "network_indications": self.drawn,
            "folds_by_film": self.by_film,
            "commonest_class": self.guessing,
            "subsets": [asdict(trial) for trial in self.trials],
        }

    def _usable(self, samples: list[Sample]) -> dict[Kind, list[Sample]]:
        """Drops small classes, and outliers as judged within their class in one pass."""
        by_kind = {}
        for kind in CLASSES:
            members = [sample for sample in samples if sample.kind is kind]
            if len(members) < FOLDS:
                self.left_out += {f"too few of {kind.label}": len(members)}
                continue
            typical = np.abs(_standardised(feature_rows([each.shape for each in members]))).max(axis=1) <= _SIGMAS
            by_kind[kind] = [each for each, stays in zip(members, typical, strict=True) if stays]
            self.left_out += {f"beyond {_SIGMAS} sigma": len(members) - len(by_kind[kind])}
        if len(by_kind) < 2:
            found = _tally(Counter(sample.kind.label for sample in samples)) or "none"
            raise InputError(
                f"the study needs {FOLDS} or more indications in each of two of its classes "
                f"({', '.join(kind.label for kind in CLASSES)}), and found {found}"
            )
        return by_kind


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _standardised(rows: Floats) -> Floats:
    """Scales each column to unit spread. One that never varies becomes 0, and so correlates with nothing."""
    varies = np.ptp(rows, axis=0) > 0
    scores: Floats = (rows - rows.mean(axis=0)) * varies / np.where(varies, rows.std(axis=0), 1)
    return scores


def _folds(samples: list[Sample], *, by_film: bool) -> list[Mask]:
    """Divides the samples into folds with a like mix of classes. Flaws of one film are alike, so they stay together."""
    indices = np.arange(len(samples))
    films = [sample.film for sample in samples] if by_film else indices
    splits = StratifiedGroupKFold(FOLDS).split(indices, [sample.kind.value for sample in samples], films)
    return [np.isin(indices, test) for _, test in splits]


def _trials(samples: list[Sample], folds: list[Mask], report: Report) -> list[SubsetScore]:
    inputs = network_inputs(feature_rows([sample.shape for sample in samples]))
    labels = np.array([sample.kind for sample in samples], object)
    everything = np.ones(len(samples), bool)
    trials = []
    for features, paper in SUBSETS.items():
        chosen = inputs[:, np.isin(list(SYMBOLS.values()), features)]
        training = _hits(chosen, labels, everything, everything) / len(samples)
        held_out = sum(_hits(chosen, labels, ~fold, fold) for fold in folds) / len(samples)
        trials.append(SubsetScore(features=features, training=training, cross_validated=held_out, paper=paper))
        report("subsets", len(trials), len(SUBSETS), None)
    return trials


def _hits(inputs: Floats, labels: Floats, training: Mask, test: Mask) -> int:
    network = fit_perceptron(inputs[training], list(labels[training]), ridge=_RIDGE)
    answers = np.array(network.kinds, object)[network.chances(inputs[test]).argmax(axis=1)]
    return int(np.sum(answers == labels[test]))
