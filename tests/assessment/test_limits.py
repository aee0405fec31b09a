"""Each shipped limit, on both sides of its edge."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldwatch.assessment.advice import Advice, Flaw, ShownWeld
from weldwatch.assessment.codes import Code
from weldwatch.assessment.judge import judge, pore_limit
from weldwatch.assessment.windows import aligned, worst_sums
from weldwatch.domain import FLAW_NAMES, Kind
from weldwatch.records.rules import load_codes

CODES = {code.name: code for code in load_codes()}
B, C, D, ASME, API = "ISO 5817 B", "ISO 5817 C", "ISO 5817 D", "ASME VIII UW-51", "API 1104"
PIPING = "ASME B31.3"
FUSION, PENETRATION = Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION


def flaw(kind, length, width=0.2, along=0.0, **more):
    return Flaw(
        **{"kind": kind, "iso_6520": kind.iso_6520, "area": 0.1} | more, length=length, width=width, along=along
    )


def pore(size, along=0.0, **more):
    return flaw(Kind.PORE, size, size, along, **more)


def cluster(size, along=0.0, largest_pore=0.3, iso_6520="2013"):
    return flaw(Kind.PORE, size, 2, along, iso_6520=iso_6520, largest_pore=largest_pore)


def spread(kind, total, count, step):
    return [flaw(kind, total / count, along=index * step) for index in range(count)]


def rulings(code, flaws, thickness=10, exact=False, **seam):
    table = CODES[code].model_copy(update={"near_limit_percent": 0}) if exact else CODES[code]
    usual = ShownWeld(
        thickness=thickness, pixel=0 if exact else 0.02, length_shown=400, weld_length=1000, weld_width=20
    )
    return judge(table, flaws, replace(usual, **seam))


def advice(code, flaws, thickness=10, **seam):
    return rulings(code, flaws, thickness, **seam)[0].advice


SHAPES = {
    "pore": lambda x: [pore(x)],
    "crowded pore": lambda x: [pore(x), pore(0.1, x + 5)],
    "largest in cluster": lambda x: [cluster(6, largest_pore=x)],
    "pore area": lambda x: [pore(0.1, 20 * i, area=x * 20 / 4) for i in range(4)],
    "tungsten": lambda x: [flaw(Kind.TUNGSTEN, x, x)],
    "long tungsten": lambda x: [flaw(Kind.TUNGSTEN, x)],
    "slag width": lambda x: [flaw(Kind.SLAG, 3.5 * x, x)],
    "round slag width": lambda x: [flaw(Kind.SLAG, x, x)],
    "slag length": lambda x: [flaw(Kind.SLAG, x)],
    "cavity length": lambda x: [flaw(Kind.PORE, x, iso_6520="2015")],
    "slag sum": lambda x: spread(Kind.SLAG, x, 3, x / 3 + 5),
    "spread slag": lambda x: spread(Kind.SLAG, x, 4, x / 4 + 1),
    "round slag sum": lambda x: [flaw(Kind.SLAG, x / 6, x / 6, 20 * i) for i in range(6)],
    "aligned pores": lambda x: [pore(x / 8, 6 * i) for i in range(8)],
    "burn-through": lambda x: [flaw(Kind.BURN_THROUGH, x)],
    "burn-through sum": lambda x: spread(Kind.BURN_THROUGH, x, 3, 50),
    "all flaws": lambda x: [flaw(Kind.SLAG, x - 30), flaw(FUSION, 15, along=60), flaw(PENETRATION, 15, along=90)],
    "fusion": lambda x: [flaw(FUSION, x)],
    "penetration": lambda x: [flaw(PENETRATION, x)],
    "fusion sum": lambda x: spread(FUSION, x, 3, 30),
    "penetration sum": lambda x: spread(PENETRATION, x, 3, 30),
    "cluster": lambda x: [cluster(x)],
    "cluster sum": lambda x: [cluster(x / 2), cluster(x / 2, 100)],
}
EDGES = [
    *((code, "pore", 5, limit) for code, limit in ((B, 1), (C, 1.5), (D, 2), (API, 1.25))),
    *((code, "pore", 40, limit) for code, limit in ((B, 3), (C, 4), (D, 5), (API, 3), (ASME, 6.4))),
    (API, "largest in cluster", 10, 2.5),
    *((code, "pore area", 10, limit) for code, limit in ((B, 1), (C, 1.5), (D, 2.5))),
    *((code, "round slag width", 5, limit) for code, limit in ((B, 1), (C, 1.5), (D, 2))),
    *((code, "round slag width", 40, limit) for code, limit in ((B, 2), (C, 3), (D, 4))),
    *((code, "slag length", 12, 12) for code in (B, C, D)),
    *((code, "slag length", 90, limit) for code, limit in ((B, 25), (C, 50), (D, 75), (API, 50), (ASME, 19))),
    (B, "cavity length", 12, 12),
    *(
        (code, shape, 10, 25)
        for code in (D, API)
        for shape in ("fusion", "penetration", "fusion sum", "penetration sum")
    ),
    *((ASME, "slag length", t, limit) for t, limit in ((8, 6), (19, 6), (19.2, 6.4), (30, 10), (57, 19), (57.6, 19))),
    (ASME, "slag sum", 10, 10),
    (ASME, "pore", 12, 4),
    (ASME, "tungsten", 12, 4),
    (ASME, "long tungsten", 12, 6),
    (ASME, "crowded pore", 12, 3),
    (ASME, "crowded pore", 40, 4),
    (API, "slag sum", 10, 50),
    (API, "slag width", 10, 1.6),
    (API, "cluster", 10, 13),
    (API, "round slag width", 10, 3),
    (API, "round slag sum", 10, 13),
    (API, "cavity length", 10, 13),
    (API, "burn-through", 4, 4),
    (API, "burn-through", 10, 6),
    (API, "burn-through sum", 10, 13),
    (API, "all flaws", 10, 50),
    *(
        (code, "spread slag", t, limit)
        for code, most in ((B, 25), (C, 50), (D, 75))
        for t, limit in ((10, 10), (90, most))
    ),
    (ASME, "pore", 60, 10),
    (ASME, "aligned pores", 10, 10),
    *((PIPING, "pore", t, limit) for t, limit in ((6, 2), (10, 5), (40, 9.6), (60, 15))),
    *((PIPING, "crowded pore", t, limit) for t, limit in ((6, 1.5), (8, 3), (40, 6))),
    *((PIPING, "aligned pores", t, limit) for t, limit in ((6, 6), (10, 15))),
    *((PIPING, "round slag width", t, limit) for t, limit in ((4, 2), (10, 3))),
    (PIPING, "slag length", 10, 20),
    (PIPING, "long tungsten", 10, 20),
    (PIPING, "spread slag", 10, 40),
    (API, "cluster sum", 10, 13),
]


@pytest.mark.parametrize(("code", "shape", "thickness", "limit"), EDGES)
def test_both_sides_of_the_edge(code, shape, thickness, limit):
    def at(size, **options):
        return rulings(code, SHAPES[shape](size), thickness, **options)[0]

    assert at(limit, exact=True).advice is Advice.WITHIN
    over = at(limit + 0.01, exact=True)
    assert (over.advice, over.measured, over.limit) == (Advice.EXCEEDS, round(limit + 0.01, 2), limit)
    assert [at(limit * factor).advice for factor in (0.88, 0.93, 1.07, 1.12)] == [
        Advice.WITHIN,
        Advice.NEEDS_PERSON,
        Advice.NEEDS_PERSON,
        Advice.EXCEEDS,
    ]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (D, Kind.CRACK),
        (PIPING, Kind.CRACK),
        (PIPING, FUSION),
        *((code, kind) for code in (B, C, ASME) for kind in (Kind.CRACK, FUSION, PENETRATION)),
    ],
)
def test_none_is_permitted_however_small(code, kind):
    ruling = rulings(code, [flaw(kind, 0.01)])[0]
    assert ruling.advice is Advice.EXCEEDS
    assert ruling.summary.endswith("0.01 mm, none permitted")


def test_a_short_crack_under_api_1104_is_never_within():
    assert "crater" in rulings(API, [flaw(Kind.CRACK, 4)], exact=True)[0].note
    assert advice(API, [flaw(Kind.CRACK, 1)]) is Advice.NEEDS_PERSON
    assert advice(API, [flaw(Kind.CRACK, 4.01)], exact=True) is Advice.EXCEEDS


@pytest.mark.parametrize("code", CODES)
def test_undercut_goes_to_a_person_and_tables_ship_unverified(code):
    assert advice(code, [flaw(Kind.UNDERCUT, 1)]) is Advice.NEEDS_PERSON
    assert not CODES[code].verified


@pytest.mark.parametrize("kind", [FUSION, PENETRATION])
def test_eight_percent_of_a_short_weld(kind):
    assert advice(API, [flaw(kind, 16)], weld_length=200, exact=True) is Advice.WITHIN
    assert advice(API, [flaw(kind, 16.01)], weld_length=200, exact=True) is Advice.EXCEEDS
    assert advice(API, [flaw(kind, 24.5)], weld_length=299, exact=True) is Advice.EXCEEDS
    assert advice(API, [flaw(kind, 24.5)], weld_length=307, exact=True) is Advice.WITHIN


def test_what_is_not_logged_can_clear_a_flaw_but_not_condemn_it():
    assert advice(API, [flaw(FUSION, 20)], weld_length=None, length_shown=300) is Advice.WITHIN
    assert advice(API, [flaw(FUSION, 5)], weld_length=None, length_shown=100) is Advice.WITHIN
    assert advice(API, [flaw(FUSION, 20)], weld_length=None, length_shown=100) is Advice.NEEDS_PERSON
    assert advice(B, [pore(1, area=5)], weld_width=None) is Advice.WITHIN
    assert advice(B, [pore(1, area=50)], weld_width=None) is Advice.NEEDS_PERSON


@pytest.mark.parametrize(("code", "window"), [(D, 100), (API, 300)])
def test_a_sum_counts_only_what_one_window_holds(code, window):
    def pair(span):
        return [flaw(FUSION, 15), flaw(FUSION, 15, along=span - 15)]

    assert advice(code, pair(window + 5), exact=True) is Advice.WITHIN
    assert advice(code, pair(window + 4.9), exact=True) is Advice.EXCEEDS


def test_a_flaw_far_from_the_worst_window_is_not_blamed_for_it():
    flaws = [flaw(FUSION, 20), flaw(FUSION, 20, along=30), flaw(FUSION, 5, along=350)]
    assert [each.advice for each in rulings(D, flaws)] == [Advice.EXCEEDS, Advice.EXCEEDS, Advice.WITHIN]


def test_asme_gaps_shapes_and_isolation():
    assert advice(ASME, spread(Kind.SLAG, 12, 3, 4 + 24), exact=True) is Advice.EXCEEDS
    assert advice(ASME, spread(Kind.SLAG, 12, 3, 4 + 24.1), exact=True) is Advice.WITHIN
    assert rulings(ASME, spread(Kind.SLAG, 40, 10, 26))[0].measured == 20
    assert advice(ASME, [flaw(Kind.SLAG, 4.5, 1.5)]) is Advice.EXCEEDS
    assert advice(ASME, [flaw(Kind.SLAG, 4.5, 1.49)]) is Advice.WITHIN
    assert advice(ASME, [pore(3), pore(1, 28)], exact=True) is Advice.WITHIN
    assert advice(ASME, [pore(3), pore(1, 27.9)], exact=True) is Advice.EXCEEDS
    assert advice(ASME, [cluster(5)]) is Advice.NEEDS_PERSON
    assert advice(ASME, [cluster(9, largest_pore=4)]) is Advice.EXCEEDS


def test_nothing_is_within_that_was_not_measured():
    assert advice(B, [pore(1.7)], pixel=0.4) is Advice.NEEDS_PERSON
    assert advice(B, [cluster(5, largest_pore=None)]) is Advice.NEEDS_PERSON
    assert rulings(B, [flaw(Kind.TUNGSTEN, 1, 1)])[0].summary == "No rule (ISO 5817 B has none for this flaw)"


def test_the_pore_limit_is_the_strictest_that_may_apply():
    assert [pore_limit(CODES[code], 3) for code in (B, C, D, ASME, API)] == [0.6, 0.9, 1.2, 0.75, 0.75]


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(1, 40)), min_size=1, max_size=8), st.integers(1, 60))
def test_the_worst_window_is_the_worst_of_all(spans, window):
    flaws = [flaw(Kind.SLAG, length, along=start) for start, length in spans]
    totals = (
        sum(max(0, min(start + length, left + window) - max(start, left)) for start, length in spans)
        for left in range(-60, 160)
    )
    assert max(worst_sums(flaws, [each.length for each in flaws], window)) == pytest.approx(max(totals))


def test_thick_plate_does_not_clear_pores_by_a_width_that_nobody_logged():
    pores = [pore(2, 9 * index, area=3) for index in range(10)]
    found = [advice(B, pores, 60, weld_width=width) for width in (20, None, 60)]
    assert found == [Advice.EXCEEDS, Advice.NEEDS_PERSON, Advice.WITHIN]


@pytest.mark.parametrize(
    ("code", "more"),
    [
        (B, ""),
        (C, ""),
        (D, "lack_of_fusion lack_of_penetration"),
        (ASME, "tungsten"),
        (PIPING, "tungsten"),
        (API, "lack_of_fusion lack_of_penetration burn_through root_concavity pore_cluster"),
    ],
)
def test_only_a_flaw_whose_rules_are_all_in_the_table_can_be_within(code, more):
    tiny = {word: flaw(kind, 0.3, 0.3, iso_6520=iso, largest_pore=0.1) for word, (kind, iso) in FLAW_NAMES.items()}
    cleared = {word for word, each in tiny.items() if advice(code, [each]) is Advice.WITHIN}
    assert cleared == {"pore", "elongated_cavity", "slag", *more.split()}


@pytest.mark.parametrize(
    ("code", "flaws", "weld_length", "summary"),
    [
        (
            API,
            [flaw(FUSION, 18), flaw(PENETRATION, 18, along=80), flaw(Kind.SLAG, 36, along=160)],
            3000,
            "All flaws in any 300 mm: 72 mm, limit 50 mm",
        ),
        (API, [flaw(Kind.SLAG, 40)], 189.4, "All slag in the weld: 40 mm, limit 15.15 mm"),
        (API, [flaw(Kind.SLAG, 40)], 359.1, "All slag in the weld: 40 mm, limit 28.73 mm"),
        (API, [flaw(Kind.SLAG, 11, 5.5)], 3000, "Isolated slag width: 5.5 mm, limit 3 mm"),
        (API, [flaw(Kind.UNDERCUT, 40)], 189.4, "Undercut in the weld: 40 mm, limit 31.57 mm"),
        (ASME, [pore(2, 6 * i) for i in range(8)], 3000, "Aligned rounded indications in any 12 t: 16 mm, limit 10 mm"),
        (B, spread(Kind.SLAG, 48, 6, 16), 3000, "Slag and cavities in any 100 mm: 48 mm, limit 10 mm"),
        (PIPING, [flaw(PENETRATION, 45)], 3000, "Lack of penetration in any 150 mm: 45 mm, limit 38 mm"),
        (PIPING, [flaw(PENETRATION, 30)], 100, "Lack of penetration in the weld: 30 mm, limit 25 mm"),
    ],
)
def test_rejectable_welds_exceed(code, flaws, weld_length, summary):
    found = rulings(code, flaws, weld_length=weld_length)
    assert {(each.advice, each.summary) for each in found} == {(Advice.EXCEEDS, summary)}
    assert Advice.WITHIN not in {each.advice for each in rulings(code, flaws, weld_length=None, length_shown=240)}


@pytest.mark.parametrize("iso_6520", ["2011", "2015"])
@pytest.mark.parametrize("code", [API, B, PIPING])
def test_a_cavity_s_length_is_no_diameter(code, iso_6520):
    assert advice(code, [flaw(Kind.PORE, 8, 1, iso_6520=iso_6520)]) is Advice.WITHIN


def test_small_pipe_under_api_1104():
    assert advice(API, [flaw(Kind.SLAG, 11)], 3, weld_length=152) is Advice.EXCEEDS
    assert advice(API, [flaw(Kind.SLAG, 11)], 3, weld_length=189.4) is Advice.WITHIN
    assert advice(API, [flaw(Kind.BURN_THROUGH, 2)], weld_length=152) is Advice.NEEDS_PERSON


def test_what_may_count_towards_a_total_cannot_condemn_or_be_cleared():
    flaws = [flaw(Kind.SLAG, 30), flaw(Kind.ROOT_CONCAVITY, 40, along=100)]
    assert {each.advice for each in rulings(API, flaws)} == {Advice.NEEDS_PERSON}
    assert advice(API, [flaw(Kind.SLAG, 30), flaw(Kind.UNDERCUT, 40, along=100)]) is Advice.WITHIN


def test_rounded_indications_that_are_not_plainly_aligned_need_a_person():
    def scattered(count):
        return [pore(2, 6 * index, across=3 * (index % 3)) for index in range(count)]

    assert advice(ASME, scattered(4)) is Advice.WITHIN
    assert {(each.advice, each.measured) for each in rulings(ASME, scattered(8))} == {(Advice.NEEDS_PERSON, 16)}


@given(st.lists(st.tuples(st.integers(-6, 6), st.integers(1, 3)), max_size=9))
def test_aligned_groups_are_the_largest_that_one_line_touches(spots):
    flaws = [pore(2 * radius, across=across) for across, radius in spots]
    lines = [{i for i, (across, radius) in enumerate(spots) if abs(across - y) <= radius} for y in range(-9, 10)]
    largest = {frozenset(each) for each in lines if len(each) >= 3 and not any(each < other for other in lines)}
    assert set(map(frozenset, aligned(flaws, 3))) == largest


def test_no_table_can_clear_what_has_no_name():
    rule = {"name": "Any", "flaws": ["other", "slag"], "measure": "length", "limit": 10}
    lenient = Code.model_validate({"name": "Lenient", "version": "1", "rule": [rule]})
    flaws = [flaw(Kind.OTHER, 1), flaw(Kind.SLAG, 1, other_kind=Kind.OTHER), flaw(Kind.SLAG, 1), flaw(Kind.OTHER, 20)]
    found = [each.advice for each in judge(lenient, flaws, ShownWeld(thickness=10, pixel=0.1))]
    assert found == [Advice.NEEDS_PERSON, Advice.NEEDS_PERSON, Advice.WITHIN, Advice.EXCEEDS]


def test_ranks_follow_the_order_of_the_kinds():
    ranks = [kind.rank for kind in Kind]
    assert ranks == sorted(set(ranks))
