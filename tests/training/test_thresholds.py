import pytest

from weldwatch.training.thresholds import Margins, best_shift


def margins(found, false):
    return Margins(found=[("pore", each) for each in found], false=[("pore", each) for each in false])


OLD = margins([-0.5, *[1] * 10], [-0.2, 0.1, 0.3, 0.6, 2])


@pytest.mark.parametrize(
    ("found", "false", "shift"),
    [
        pytest.param([1.5] * 10, [0.1, 0.4, 0.9, 2], 1, id="a gain is shared"),
        pytest.param([0.25] * 10, [1.1] * 4, 0.25, id="no flaw is given up to halve the false calls"),
        pytest.param([-0.5] * 10, [], -0.5, id="a duller model gets lower thresholds"),
        pytest.param([1] * 10, [9] * 4, 1, id="false calls that no shift removes"),
    ],
)
def test_the_shift_finds_as_much_as_before(found, false, shift):
    assert best_shift("pore", OLD, margins(found, false)) == shift


def test_a_kind_with_few_flaws_keeps_its_threshold():
    assert best_shift("planar", OLD, margins([2] * 10, [])) == 0
    assert best_shift("pore", margins([1] * 3, [1]), margins([2] * 3, [1])) == 0
