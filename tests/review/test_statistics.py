from itertools import permutations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from skillqg.review.statistics import agreement, cohen_kappa, krippendorff_alpha, share, sign_test

LABELS = st.sampled_from("abc")


def test_two_raters_worked_by_hand():
    labels = [("y", "y")] * 4 + [("n", "n")] * 3 + [("y", "n")] * 2 + [("n", "y")]
    found = agreement([{"one": one, "two": two} for one, two in labels])
    assert (found.units, found.observed) == (10, approx(0.7))
    # Chance is 0.6 * 0.5 + 0.4 * 0.5.
    assert found.kappa == approx((0.7 - 0.5) / (1 - 0.5))
    # 20 labels, of which 11 are y and 9 are n, and 3 units that differ.
    assert found.alpha == approx(1 - (20 - 1) * 3 / (11 * 9))


def test_three_raters_with_gaps_worked_by_hand():
    units = [dict(p="a", q="a", r="b"), dict(p="b", q="b"), dict(q="a", r="a"), dict(p="c")]
    found = agreement(units)
    assert (found.units, found.observed) == (3, approx((1 / 3 + 1 + 1) / 3))
    # The lone c counts for nothing. 4 a and 3 b; the first unit's 2 unlike pairs weigh 1/2 each.
    assert found.alpha == approx(1 - (7 - 1) * 1 / (4 * 3))
    kappas = {pair.raters: (pair.units, pair.kappa) for pair in found.pairs}
    assert kappas == {("p", "q"): (2, 1), ("p", "r"): (1, 0), ("q", "r"): (2, 0)}
    assert found.kappa == approx(1 / 3)


def test_alpha_of_krippendorffs_worked_example():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units, gaps.
    observers = dict(a="123321412...", b="1233224125.3", c=".3332342251.", d="12332441251.")
    units = [{who: row[n] for who, row in observers.items() if row[n] != "."} for n in range(12)]
    assert krippendorff_alpha(units) == approx(0.743, abs=5e-4)


@pytest.mark.parametrize("units", [[], [dict(p="a"), dict(q="b")], [dict(p="a", q="a")] * 3])
def test_agreement_that_is_undefined_is_none(units):
    found = agreement(units)
    assert (found.alpha, found.kappa) == (None, None)


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1))
def test_kappa_is_scikit_learns(labels):
    assume(len({label for pair in labels for label in pair}) > 1)
    assert cohen_kappa(labels) == approx(cohen_kappa_score(*zip(*labels, strict=True)))


@given(st.lists(st.dictionaries(st.sampled_from("pqrs"), LABELS, min_size=1), min_size=2))
def test_alpha_follows_its_definition(units):
    shared = [list(unit.values()) for unit in units if len(unit) > 1]
    pooled = [label for unit in shared for label in unit]
    assume(len(set(pooled)) > 1)

    def unlike(labels):
        return sum(one != other for one, other in permutations(labels, 2)) / (len(labels) - 1)

    assert krippendorff_alpha(units) == approx(1 - sum(map(unlike, shared)) / unlike(pooled))


@given(st.integers(0, 200), st.integers(0, 200))
def test_interval_and_sign_test_are_scipys(wins, losses):
    assume(wins + losses)
    expected, found = binomtest(wins, wins + losses), share([1] * wins + [0] * losses)
    assert (found.low, found.high) == approx(expected.proportion_ci(method="wilson"), abs=1e-9)
    assert sign_test(wins, losses) == approx(expected.pvalue)


def test_sign_test_worked_by_hand():
    assert sign_test(5, 1) == 2 * (1 + 6) / 64
    assert sign_test(0, 0) == 1
